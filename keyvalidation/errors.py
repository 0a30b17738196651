"""The errors that users see."""

from collections.abc import Collection, Mapping
from types import MappingProxyType

from pydantic import ValidationError

from keyvalidation.wording import listed, quoted, suggestion


class AnswerkeyError(Exception):
    """Bad input. The message says where, what, and what to do next."""

    exit_code = 2
    details: Mapping[str, object] = MappingProxyType({})  # further fields for --json


class Refused(AnswerkeyError):
    """The input was understood, but a gate or a verification said no."""

    exit_code = 1


class Denied(AnswerkeyError):
    """The person has no valid link, or their role does not allow the action."""


def require_known(flag: str, given: str | None, known: Collection[str]) -> None:
    if given is not None and not known:
        raise AnswerkeyError(
            f"{flag}: {quoted(given)} is unknown, and there is nothing to choose from yet."
        )
    if given is not None and given not in known:
        raise AnswerkeyError(
            f"{flag}: {quoted(given)} is not one of {listed(known, 12)}.{suggestion(given, known)}"
        )


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    where = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"{quoted(where)} is not a known field. Correct or remove it."
    what = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{where}: {what}." if where else f"{what}."

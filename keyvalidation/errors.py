"""The errors that users see."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from keyvalidation.wording import listed, quoted, suggestion

if TYPE_CHECKING:
    from pydantic import ValidationError


class AnswerkeyError(Exception):
    """Bad input. The message says where and what, in words that suit a page and a terminal alike.

    `code` names the sort of fault. Where the fix differs between the two, `reports/errors.py`
    words it from the code and the `facts`. The fact `option` names the setting that was wrong.
    """

    exit_code = 2
    code = "bad_input"

    def __init__(self, *message: object, code: str | None = None, **facts: Any) -> None:
        super().__init__(*message)
        self.code, self.facts = code or self.code, facts


class Refused(AnswerkeyError):
    """The input was understood, but a gate or a verification said no."""

    exit_code = 1


class Denied(AnswerkeyError):
    """The person has no valid link, or their role does not allow the action."""


def require_known(option: str | None, given: str | None, known: Collection[str]) -> None:
    if given is None or given in known:
        return
    problem = "is unknown, and there is nothing to choose from yet."
    if known:
        problem = f"is not one of {listed(known, 12)}.{suggestion(given, known)}"
    raise AnswerkeyError(
        f"{quoted(given)} {problem}", code="unknown_value", option=option, given=given
    )


def first_problem(error: "ValidationError") -> str:
    problem = error.errors()[0]
    where = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"{quoted(where)} is not a known field. Correct or remove it."
    what = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{where}: {what}." if where else f"{what}."

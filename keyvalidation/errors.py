"""The errors that users see."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from keyvalidation.wording import listed, quoted, shorten, suggestion

if TYPE_CHECKING:
    from pydantic import ValidationError

_NOT_ALLOWED = "is not allowed as it stands. Correct it"
_UNION_MEMBER = re.compile(r"str|int|float|bool|decimal|constrained-\w+|.+\[.*\]")
# What a value should have been, by Pydantic's type of error.
_WANTED = {
    r"string_(type|sub_type|unicode)": "text",
    r"int_(type|parsing|from_float)": "a whole number",
    r"(float|decimal)_(type|parsing)|finite_number": "a number",
    r"bool_(type|parsing)": "true or false",
    r"(list|tuple|set|frozen_set|iterable)_type": "a list",
    r"(dict|mapping|model|model_attributes|dataclass)_type": "a set of named fields",
    r"date(time)?_(type|parsing|from_\w+)": "a date, such as 2025-03-31",
    r"json_(type|invalid)": "valid JSON",
}
_RULES = {
    "missing": "is missing. Add it",
    "greater_than": "should be more than {gt}",
    "greater_than_equal": "should be {ge} or more",
    "less_than": "should be less than {lt}",
    "less_than_equal": "should be {le} or less",
    "multiple_of": "should be a multiple of {multiple_of}",
    "int_parsing_size": "is too large a number",
    "too_short": "needs at least {min_length} entries",
    "too_long": "has too many entries. The most is {max_length}",
    "string_too_short": "needs at least {min_length} characters",
    "string_too_long": "is too long. The most is {max_length} characters",
    "string_pattern_mismatch": "is not written in the way that is expected",
    "literal_error": "should be {expected}",
    "enum": "should be {expected}",
    "union_tag_invalid": "should have one of {expected_tags} as its {discriminator}",
    "union_tag_not_found": "needs the field {discriminator}",
    "invalid_key": "should be named by text",
    "recursion_loop": "is nested too deeply",
}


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


def first_problem(error: "ValidationError", skip: int = 0) -> str:
    """Word a failed validation, since Pydantic's own messages speak of tuples and instances.

    `skip` leaves out the first steps of the place, where the caller names those itself. The value
    is never quoted, since it may be a secret that was pasted into the wrong field.
    """
    problem, *others = error.errors()
    place, kind, facts = problem["loc"], problem["type"], problem.get("ctx", {})
    # Each member of a union reports on its own, under its name.
    siblings = [each for each in others if each["loc"][:-1] == place[:-1] and each["loc"] != place]
    is_union = bool(place and siblings and _UNION_MEMBER.fullmatch(str(place[-1])))
    where = _place_of(place[skip : -1 if is_union else None])
    if kind == "extra_forbidden":
        return f"{quoted(where)} is not a known field. Correct or remove it."
    if kind in ("value_error", "assertion_error"):  # whose words are our own
        said = str(facts.get("error", "")).rstrip(".") or _NOT_ALLOWED
        joint = " " if said.startswith(("should ", "cannot ", "is ")) else ": "
        return f"{where}{joint}{said}." if where else f"{said}."
    if _wanted(kind):
        kinds = [kind, *(each["type"] for each in siblings if is_union)]
        wanted = " or ".join(dict.fromkeys(filter(None, map(_wanted, kinds))))
        return f"{where or 'It'} should be {wanted}."
    return f"{where or 'It'} {_rule_broken(kind, facts)}."


def _place_of(steps: Sequence[int | str]) -> str:
    """Name a place as in "calls, entry 2, name", without the steps that are Pydantic's own."""
    own = (each for each in steps if not str(each).endswith("]"))
    named = (f", entry {each + 1}, " if isinstance(each, int) else f".{each}" for each in own)
    return shorten("".join(named).replace(", .", ", ").replace(", , ", ", ").strip("., "), 120)


def _wanted(kind: str) -> str | None:
    return next((words for pattern, words in _WANTED.items() if re.fullmatch(pattern, kind)), None)


def _rule_broken(kind: str, facts: Mapping[str, Any]) -> str:
    if kind.endswith("too_short") and facts["min_length"] == 1:
        return "cannot be empty"
    shown = {
        name: f"{value:,.15g}" if isinstance(value, int | float) else str(value).replace("'", '"')
        for name, value in facts.items()
    }
    return _RULES.get(kind, _NOT_ALLOWED).format_map(shown)

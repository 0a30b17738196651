"""When two JSON values are the same answer."""

from typing import Any

from keyvalidation.checks.numbers.numerals import spell
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.types.number import written_number
from keyvalidation.hashing import canonical


def same_value(expected: Any, got: Any) -> bool:
    """Text is compared as by the text check and numbers by value. Objects may have more fields."""
    if isinstance(expected, dict):
        return isinstance(got, dict) and all(
            name in got and same_value(value, got[name]) for name, value in expected.items()
        )
    if isinstance(expected, list):
        is_as_long = isinstance(got, list) and len(got) == len(expected)
        return is_as_long and all(map(same_value, expected, got))
    if isinstance(expected, bool) or expected is None or isinstance(got, bool):
        return got is expected
    if isinstance(expected, str):
        return isinstance(got, str) and fold(got) == fold(expected)
    if isinstance(got, str):
        number = written_number(got)
        return number is not None and number == written_number(repr(expected))
    return bool(got == expected)


def normal_value(value: Any, ordered: bool = True) -> Any:
    """A form in which two JSON values are equal if they differ only in how they are written."""
    if isinstance(value, dict):
        return {name: normal_value(each, ordered) for name, each in value.items()}
    if isinstance(value, list):
        members = [normal_value(each, ordered) for each in value]
        return members if ordered else sorted(members, key=canonical)
    if isinstance(value, str):
        return fold(value)
    number = None if isinstance(value, bool) or value is None else written_number(repr(value))
    return value if number is None else [spell(number), "number"]

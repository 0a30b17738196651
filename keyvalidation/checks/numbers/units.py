"""Whether a figure is in another unit than its question asks for. Nothing here converts one."""

import re
from functools import lru_cache

from keyvalidation.checks.numbers.quantities import Quantity, scale_at
from keyvalidation.checks.numbers.tokens import Tokens
from keyvalidation.checks.reading.unreadable import Unreadable

# Each line is a dimension. Commas part its units, and spaces their spellings.
_DIMENSIONS = [
    "ms millisecond, sec second, min minute, hr hour, day, week, fortnight, month, yr year",
    "byte, kb kilobyte, mb megabyte, gb gigabyte, tb terabyte",
    "mm millimeter millimetre, cm centimeter centimetre, meter metre, km kilometer kilometre, "
    "inch inche, ft foot feet, yard, mile",
    "mg milligram, gram, kg kilogram, ton tonne, oz ounce, lb pound",
    "ml milliliter millilitre, liter litre, gallon",
    "$ usd dollar, € eur euro, £ gbp pound, ¥ jpy yen",
]
_UNITS = [[frozenset(unit.split()) for unit in each.split(",")] for each in _DIMENSIONS]
_NEVER_IMPLIED = frozenset("cent pence basi bp".split())  # as in "5 cents" and "45 basis points"
_COUNTS = re.compile(r"\bhow many\b(?!.*(?:%|percent))", re.IGNORECASE | re.DOTALL)


def is_in_another_unit(given: Quantity, question: str) -> bool:
    if not (given.units and question):
        return False
    own, asked = {each.removesuffix("s") for each in given.units}, _words(question)
    if own & _NEVER_IMPLIED:
        return asked.isdisjoint(_NEVER_IMPLIED)
    return any(
        (mine := [unit for unit in units if unit & own])
        and any(unit & asked for unit in units)
        and not any(unit & asked for unit in mine)
        for units in _UNITS
    )


def may_drop_its_scale(given: Quantity, question: str) -> bool:
    """Whether "5 million" may stand for the key 5: the question speaks of millions, or is not known."""
    if given.scale < 1:
        return not _COUNTS.search(question)
    return not question or given.scale in _scales(question)


@lru_cache(maxsize=256)
def _words(question: str) -> frozenset[str]:
    return frozenset(
        each.removesuffix("s") for each in re.findall(r"[a-z]+|[$€£¥]", question.lower())
    )


@lru_cache(maxsize=256)
def _scales(question: str) -> frozenset[object]:
    try:
        tokens = Tokens(question)
    except Unreadable:
        return frozenset()
    return frozenset(scale_at(tokens, at, money=True)[0] for at in range(len(tokens)))

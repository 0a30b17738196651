"""How close a figure is to a number key, through units, percentages and rounding.

A near miss is within 1.5% of the key, off by one in its last decimal place, the key rounded
further, or the key with the other sign. A count below 100 has none, and nor does a key with a
tolerance.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from math import floor

from keyvalidation.checks.numbers.numerals import HANZI_SCALES, SCALES
from keyvalidation.checks.numbers.quantities import Quantity

_UNIT = re.compile(
    r"\b(?:in|how many|nearest)\W+(?:(?:units of|us|usd|eur|gbp|dollars|euros)\W+){0,2}"
    r"(thousand|million|billion|trillion)s?\b|(?:多少|单位\W?|以)([万亿])",
    re.IGNORECASE,
)
_PERCENT = Fraction(1, 100)
_ROUNDING = Fraction(1, 100)  # the most that rounding to a whole number may change a figure
_NEAR = Fraction(15, 1000)


class Closeness(IntEnum):
    FAR = 0
    NEAR = 1  # people might accept it
    MEETS = 2


def unit_asked_for(question: str) -> int | None:
    """A million, for a question that says "in USD millions"."""
    found = _UNIT.findall(question)
    return (SCALES | HANZI_SCALES)["".join(found[-1]).lower()] if found else None


@dataclass(frozen=True)
class NumberKey:
    value: Fraction
    places: int
    is_percent: bool
    tolerance: Fraction | None
    unit: int | None

    def is_met_exactly(self, given: Quantity) -> bool:
        tolerance = self.tolerance or 0
        return any(abs(value - self.value) <= tolerance for value, _ in self._readings(given))

    def closeness(self, given: Quantity) -> Closeness:
        if self.is_met_exactly(given):
            return Closeness.MEETS
        if self.tolerance is not None:
            return Closeness.FAR
        readings = list(self._readings(given))
        if any(self._rounds_to_it(value) for value, _ in readings):
            return Closeness.MEETS
        if self.unit is None:  # the question may have asked for any of these
            amount = given.written * given.scale
            units = [each for each in SCALES.values() if given.scale > 1 or abs(amount) >= 10**6]
            readings += [(amount / each, Fraction(0)) for each in units]
        is_near = any(
            self._is_near(one, step) for value, step in readings for one in (value, -value)
        )
        return Closeness.NEAR if is_near else Closeness.FAR

    def _readings(self, given: Quantity) -> Iterator[tuple[Fraction, Fraction]]:
        """Each value that the figure can have in the key's unit, with that of its last digit."""
        factors = [given.scale]
        if given.scale <= 1 or self.unit is None:
            factors.append(Fraction(1))
        if self.unit and given.scale >= 1:
            factors.append(given.scale / self.unit)
        if self.is_percent and given.scale == 1:
            factors.append(1 / _PERCENT)
        written, last_place = given.written, 10**given.places
        return ((written * each, each / last_place) for each in dict.fromkeys(factors))

    def _rounds_to_it(self, value: Fraction) -> bool:
        """Whether a value rounds to the key: at its places, or at its last digit that is not zero.

        The second counts only where it changes little.
        """
        gap = abs(value - self.value)
        if self.places and _rounded(value, self.places) == self.value:
            return True
        return gap < self._last_digit / 2 and gap <= abs(self.value) * _ROUNDING

    def _is_near(self, value: Fraction, step: Fraction) -> bool:
        """Whether a value is off by little or in the last place, or is the key rounded further."""
        gap, size = abs(value - self.value), abs(self.value)
        is_a_count = self.value.denominator == value.denominator == 1 and size < 100
        if gap > size + 1 or (gap and is_a_count and not self.is_percent):
            return False
        slip = self._last_digit if self._last_digit < 1 else Fraction(1, 2)
        return gap <= max(size * _NEAR, slip, min(step / 2, size / 10))

    @cached_property
    def _last_digit(self) -> Fraction:
        exact = (n for n in range(self.places) if (self.value * 10**n).denominator == 1)
        return Fraction(1, 10 ** next(exact, self.places))


def _rounded(value: Fraction, places: int) -> Fraction:
    """A half goes away from zero, as people round."""
    whole = floor(abs(value) * 10**places + Fraction(1, 2))
    return Fraction(whole if value >= 0 else -whole, 10**places)

"""Invented names and numbers for one row. None is drawn twice, so that no fact can contradict another."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from random import Random
from typing import TypeVar

from keyvalidation.grounding.facts import Fact, Measure, Period
from keyvalidation.grounding.language import ACTIONS, EVENTS, GOODS, Language

_T = TypeVar("_T")
_YEARS = range(2031, 2060)
_FACTORS = "2.5 4 5 8 12.5 16 20 25 40".split()  # dividing by any of them ends


class World:
    def __init__(self, language: Language, random: Random) -> None:
        self.language, self.random = language, random
        self._used: set[object] = set(range(_YEARS.start - 5, _YEARS.stop + 5))
        self._goods = random.sample(range(GOODS), GOODS)
        self._events = random.sample(range(EVENTS), EVENTS)

    def _fresh(self, draw: Callable[[], _T]) -> _T:
        while (found := draw()) in self._used:
            pass
        self._used.add(found)
        return found

    def _word(self, parts: Sequence[Sequence[str]]) -> str:
        return "".join(map(self.random.choice, parts))

    def site(self) -> str:
        *stem, ending = self.language.site_parts
        return self._fresh(lambda: self._word(stem)) + self.random.choice(ending)

    def any_site(self) -> str:
        """A site's name for padding. Its stem is none of the puzzle's, but may come again."""
        *stem, ending = self.language.site_parts
        while (name := self._word(stem)) in self._used:
            pass
        return name + self.random.choice(ending)

    def unit(self) -> str:
        return self._fresh(lambda: self._word(self.language.unit_parts))

    def period(self) -> Period:
        return Period(self.random.choice(_YEARS))

    def amount(self) -> Measure:
        return Measure("amount", self._goods.pop(), self.random.randrange(ACTIONS), self.unit())

    def count(self) -> Measure:
        return Measure("count", self._events.pop())

    def price(self) -> Measure:
        unit, money = self.unit(), self._word(self.language.money_parts)
        return Measure("price", self._goods.pop(), unit=unit, money=money)

    def factor(self) -> Decimal:
        return self._fresh(lambda: Decimal(self.random.choice(_FACTORS)))

    def quantity(self) -> Decimal:
        return self._fresh(lambda: Decimal(self.random.randrange(20, 130, 5)).scaleb(-1))

    def any_value(self, measure: Measure) -> Decimal:
        low, high, places = {
            "amount": (120, 9800, 0),
            "count": (42, 190, 0),
            "price": (600, 4800, 2),
            "fee": (55, 495, 2),
        }[measure.sort]
        return Decimal(self.random.randint(low, high)).scaleb(-places)

    def fact(self, site: str, measure: Measure, period: Period) -> Fact:
        return Fact(site, measure, period, self._fresh(lambda: self.any_value(measure)))

    def near(self, value: Decimal) -> Decimal:
        """Within a fifth of it, with as many decimals."""
        return self._fresh(lambda: (value * self.random.randint(800, 1200) / 1000).quantize(value))

"""What a row says and asks, apart from its wording."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

Status = Literal["actual", "planned", "first correction", "second correction"]
Sort = Literal["amount", "count", "price", "fee"]


@dataclass(frozen=True)
class Measure:
    """`subject` indexes a language's goods or, for a count, its events. `action` indexes its verbs."""

    sort: Sort
    subject: int
    action: int = 0
    unit: str = ""
    money: str = ""


@dataclass(frozen=True)
class Period:
    year: int
    basis: Literal["", "fiscal", "calendar"] = ""


@dataclass(frozen=True)
class Fact:
    """A count of zero is put in words: none occurred."""

    site: str
    measure: Measure
    period: Period
    value: Decimal
    status: Status = "actual"


@dataclass(frozen=True)
class Note:
    """`unit`: one `first` is `factor` of `second`. `separate`: two sites. `fiscal`: two kinds of year."""

    sort: Literal["unit", "separate", "fiscal"]
    first: str = ""
    second: str = ""
    factor: Decimal = Decimal(0)


@dataclass(frozen=True)
class Question:
    """A question about `fact`, whose value is hidden. `other` is the second of a sum or difference."""

    sort: Literal["read", "sum", "difference", "cost", "convert"]
    fact: Fact
    other: Fact | None = None
    quantity: Decimal = Decimal(0)
    unit: str = ""


@dataclass
class Puzzle:
    """`formula` gives the key, and None means that there is none. `traps` have formulas too."""

    question: Question
    facts: list[Fact]
    formula: str | None
    traps: Mapping[str, str | None]
    notes: list[Note] = field(default_factory=list)

"""A long table of (item, annotator, label), held as integer codes so that millions of labels fit."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

LabelTriple = tuple[Hashable, str, str]
Codes = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class LabelTable:
    """`item`, `annotator` and `value` have an entry for each label, and index the three lists.

    `cluster` has one for each item. Items of one cluster are not independent.
    """

    item: Codes
    annotator: Codes
    value: Codes
    items: Sequence[Hashable]
    annotators: Sequence[str]
    values: Sequence[str]
    cluster: Codes

    @classmethod
    def of(cls, judgements: Iterable[LabelTriple]) -> Self:
        items: dict[Hashable, int] = {}
        annotators: dict[str, int] = {}
        values: dict[str, int] = {}
        codes = array("q")
        for item, annotator, value in judgements:
            codes.append(items.setdefault(item, len(items)))
            codes.append(annotators.setdefault(annotator, len(annotators)))
            codes.append(values.setdefault(value, len(values)))
        first, second, third = np.asarray(codes).reshape(-1, 3).T
        names = list(items), list(annotators), list(values)
        return cls(first, second, third, *names, np.arange(len(items)))

    def clustered(self, groups: Iterable[Hashable]) -> Self:
        """`groups` gives each item's group, in the order of `items`."""
        return replace(self, cluster=coded(groups))

    def where(self, keep: NDArray[np.bool_] | Codes) -> Self:
        return replace(
            self, item=self.item[keep], annotator=self.annotator[keep], value=self.value[keep]
        )

    def overlapping(self) -> Self:
        """The table without the items that have one label, which say nothing about agreement."""
        shared = np.bincount(self.item)[self.item] > 1
        return self if shared.all() else self.where(shared)

    def as_yes_or_no(self, is_yes: Sequence[bool]) -> Self:
        """`is_yes` has an entry for each of `values`."""
        return replace(self, value=np.array(is_yes, dtype=int)[self.value], values=("no", "yes"))


def coded(names: Iterable[Hashable]) -> Codes:
    """Number the names from 0, in the order in which they first occur."""
    codes: dict[Hashable, int] = {}
    return np.fromiter((codes.setdefault(name, len(codes)) for name in names), dtype=np.int64)


def renumbered(codes: Codes) -> Codes:
    """The codes numbered from 0, with no gaps, and in the same order."""
    places: Codes = np.cumsum(np.bincount(codes) > 0) - 1
    return places[codes]


def in_use(codes: Codes) -> Codes:
    """Return the codes that occur, in order."""
    return np.flatnonzero(np.bincount(codes))

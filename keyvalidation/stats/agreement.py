"""The agreement figures for a long table of (item, annotator, label)."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from keyvalidation.stats.coefficients import Tally, distance_table
from keyvalidation.stats.cohen import PairAgreement, each_pair
from keyvalidation.stats.estimate import Z95, Estimate
from keyvalidation.stats.scales import NOMINAL, Scale
from keyvalidation.stats.table import LabelTable, in_use, renumbered

# The krippendorff package needs memory in items × values².
_MAX_CELLS_FOR_KRIPPENDORFF = 5_000_000


@dataclass(frozen=True)
class Agreement:
    """`items` counts those with at least two labels; the others say nothing about agreement."""

    items: int
    annotators: int
    level: str
    percent: Estimate
    fleiss: Estimate
    ac1: Estimate
    alpha: Estimate
    cohen: tuple[PairAgreement, ...] = ()
    pairs_left_out: int = 0
    commonest: str | None = None  # if it is more than half of all labels
    commonest_share: float = 0
    effective_items: float = 0

    def more_items_to_clear(self, gate: float) -> int | None:
        """About how many more items would put the interval on one side, at the same agreement."""
        value, low, high = self.percent.value, self.percent.low, self.percent.high
        if value is None or low is None or high is None or not low < gate < high:
            return 0
        if abs(value - gate) < 0.002:
            return None
        needed = Z95**2 * gate * (1 - gate) / (value - gate) ** 2  # Wilson's test, solved for n
        return max(math.ceil(self.items * (needed / self.effective_items - 1)), 1)


def measure_agreement(
    table: LabelTable, scale: Scale = NOMINAL, pairs: bool = True, categories: int = 0
) -> Agreement:
    """Each annotator may have one label for an item. `pairs=False` leaves out Cohen's kappas.

    `categories` is the number of labels on offer, where that is more than were used.
    """
    annotators, table = len(in_use(table.annotator)), table.overlapping()
    if not len(table.item):
        reason = "there is only one annotator" if annotators == 1 else "no item has two labels yet"
        nothing = Estimate.undefined(reason)
        return Agreement(0, annotators, scale.level, nothing, nothing, nothing, nothing)
    table = _in_order(table, scale)
    counts, items = _counts(table), in_use(table.item)
    totals = counts.sum(axis=1)
    tally = Tally.of(counts, table.cluster[items], distance_table(table.values, totals, scale))
    percent, worth = tally.percent(scale.partial_credit)
    reason = "only one label was used, so chance agreement is 100%"
    fleiss = ac1 = alpha = Estimate.undefined(reason)
    if len(totals) > 1:
        known = _library_alpha(counts, table, scale)
        fleiss, ac1, alpha = tally.chance_corrected(max(categories, len(totals)), known)
    places = np.array([scale.position(each) for each in table.values]) if scale.ordered else None
    cohen, left_out = each_pair(table, places) if pairs else ([], 0)
    return Agreement(
        *(len(items), annotators, scale.level, percent, fleiss, ac1, alpha),
        cohen=tuple(cohen),
        pairs_left_out=left_out,
        commonest=table.values[totals.argmax()] if 2 * totals.max() > totals.sum() else None,
        commonest_share=float(totals.max() / totals.sum()),
        effective_items=float(worth),
    )


def confusion_matrix(
    table: LabelTable, scale: Scale, most: int
) -> tuple[list[str], list[list[int]]]:
    """The items given both of two labels, and on the diagonal only one.

    Of more than `most` labels, it has those of the pairs confused most, and then the commonest.
    """
    table = _in_order(table.overlapping(), scale)
    if not len(table.item):
        return [], []
    counts = _counts(table)
    given = counts.sign().tocsr()
    shown = np.argsort(-counts.sum(axis=1), kind="stable")
    if len(shown) > most:  # as with written answers: one that was given once, by all, says nothing
        pairs = sparse.triu(given @ given.T, k=1).tocoo()
        worst = np.lexsort((pairs.col, pairs.row, -pairs.data))
        confused = np.column_stack([pairs.row, pairs.col])[worst].ravel()
        repeated = shown[given.sum(axis=1)[shown] > 1]
        shown = np.array(list(dict.fromkeys([*confused, *repeated])), int)
    shown = np.sort(shown[:most])
    both = (given[shown] @ given[shown].T).toarray()
    np.fill_diagonal(both, given[shown] @ (given.sum(axis=0) == 1))
    return [table.values[each] for each in shown], both.astype(int).tolist()


def _counts(table: LabelTable) -> sparse.csc_array:
    columns = renumbered(table.item)
    return sparse.csc_array((np.ones(len(columns)), (table.value, columns)))


def _in_order(table: LabelTable, scale: Scale) -> LabelTable:
    """The table with only the values in use, by position or commonest first, whatever their names."""
    totals = np.bincount(table.value, minlength=len(table.values)).tolist()

    def place(code: int) -> tuple[float, str]:
        value = table.values[code]
        return scale.position(value) if scale.ordered else -totals[code], value

    used = sorted((code for code, total in enumerate(totals) if total), key=place)
    codes = np.zeros(len(totals), dtype=np.int64)
    codes[used] = np.arange(len(used))
    return replace(table, value=codes[table.value], values=[table.values[each] for each in used])


def _library_alpha(counts: sparse.csc_array, table: LabelTable, scale: Scale) -> float | None:
    values, items = counts.shape
    if scale.distance or items * max(values, 10) ** 2 > _MAX_CELLS_FOR_KRIPPENDORFF:
        return None
    import krippendorff

    dense = counts.T.toarray().astype(int)
    domain = map(scale.position, table.values) if scale.ordered else range(len(table.values))
    level: Any = scale.level
    return krippendorff.alpha(
        value_counts=dense[np.lexsort(dense.T)],  # so that the rows' order cannot move a last digit
        value_domain=np.array(list(domain)),
        level_of_measurement=level,
    )

"""The held-out split: stratified, by group, and the same in every later version."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from keyvalidation.hashing import stable_hash
from keyvalidation.splits import DEV, HELDOUT


class RowToSplit(NamedTuple):
    name: str
    stratum: str
    group: str
    item_id: int = 0


def split_groups(
    rows: Iterable[RowToSplit], fixed: Mapping[str, str], share: float, seed: int
) -> dict[str, str]:
    """A split for each group. Those in `fixed` keep theirs; the rest make up the share."""
    sizes: dict[str, int] = defaultdict(int)
    strata: dict[str, list[str]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.name):
        if row.group not in sizes:  # a group that spans strata goes with its first row
            strata[row.stratum].append(row.group)
        sizes[row.group] += 1
    splits = {group: fixed.get(group, DEV) for group in sizes}
    carried = 0.0
    for stratum in sorted(strata):
        groups = strata[stratum]
        owed = carried + sum(sizes[each] * (share - (splits[each] == HELDOUT)) for each in groups)
        free = sorted(set(groups) - fixed.keys(), key=lambda each: stable_hash("split", seed, each))
        for group in free if share else ():
            if sizes[group] <= 2 * owed + 1e-9:  # taking it comes no further from the share
                splits[group] = HELDOUT
                owed -= sizes[group]
        # Only rounding passes to the next stratum, so that many small ones still add up.
        carried = max(min(owed, 0.5), -0.5)
    return splits

"""How much traffic each sampled row stands for."""

from collections import defaultdict
from collections.abc import Iterable

from keyvalidation.intake.strata import Census, Strata
from keyvalidation.store.tables import Sample


class Weights:
    """The weights of some rows of a sample, given as each one's stratum and its own traffic."""

    def __init__(self, sample: Sample, rows: Iterable[tuple[str, int]]) -> None:
        census, taken = Census(**sample.census), defaultdict(list)
        for stratum, traffic in rows:
            taken[stratum].append(traffic)
        self._by_traffic = Strata(**sample.strata).by_traffic
        self._factors = {name: (census.items[name], len(own)) for name, own in taken.items()}
        self._least = {name: _least_weight(taken[name], census.traffic[name]) for name in taken}

    def of(self, stratum: str, traffic: int) -> float:
        if self._by_traffic:
            return max(traffic, self._least[stratum])
        items, rows = self._factors[stratum]
        return traffic * items / rows  # Horvitz and Thompson, 1952


def _least_weight(traffics: list[int], total: int) -> float:
    """In a draw by traffic, a common input is sure to be drawn, and stands for itself. The other
    rows share the rest of the traffic equally (Duffield, Lund and Thorup, 2007)."""
    left, rows = total, len(traffics)
    for traffic in sorted(traffics, reverse=True):
        if traffic * rows <= left:
            return left / rows
        left, rows = left - traffic, rows - 1
    return 0

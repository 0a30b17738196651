"""Turning what was found in reviewed rows into rates of traffic: all of it, a stratum's or a period's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from keyvalidation.analysis.reviews.periods import Periods
from keyvalidation.intake.weights import Weights
from keyvalidation.stats.estimate import Estimate, with_unseen
from keyvalidation.stats.rates import weighted_rate
from keyvalidation.stats.table import Codes, Floats
from keyvalidation.tasks.rows import RowWithLabels


@dataclass(frozen=True)
class TrafficPart:
    name: str
    weights: Floats  # for each reviewed row, the part's traffic that it stands for
    unseen: float  # the share of the part's traffic that no row stands for

    def rate(self, shares: Floats, groups: Codes) -> Estimate:
        own = self.weights > 0
        return with_unseen(weighted_rate(shares[own], groups[own], self.weights[own]), self.unseen)


def all_traffic(rows: Sequence[RowWithLabels], weights: Weights) -> TrafficPart:
    return TrafficPart("", np.array([weights.of[each.item.id] for each in rows]), weights.unseen())


def by_stratum(rows: Sequence[RowWithLabels], weights: Weights) -> Iterator[TrafficPart]:
    whole, strata = all_traffic(rows, weights), [each.row.stratum for each in rows]
    for name in sorted(set(strata)):
        own = np.array([each == name for each in strata])
        yield TrafficPart(name, whole.weights * own, weights.unseen(name))


def by_period(
    rows: Sequence[RowWithLabels], weights: Weights, periods: Periods
) -> Iterator[TrafficPart]:
    """A row's weight is shared among the periods as its requests are.

    Repeats with no date could be in any period, and so could unseen traffic, as far as the period's
    known traffic leaves room for it.
    """
    whole, traffic = all_traffic(rows, weights), sum(weights.traffic.values())
    per_request = whole.weights / [each.item.traffic for each in rows]
    requests = [periods.requests.get(each.item.id, Counter()) for each in rows]
    repeats = [
        each.item.traffic - sum(own.values()) if own else 0
        for each, own in zip(rows, requests, strict=True)
    ]
    undated_repeats, undated = float(per_request @ repeats), traffic - periods.traffic.total()
    for name in sorted({name for own in requests for name in own}):
        own = per_request * [each.get(name, 0) for each in requests]
        seen = float(own.sum())
        room = max(periods.traffic[name] + undated - seen, 0)
        missing = min(whole.unseen * traffic, room) + undated_repeats
        yield TrafficPart(name, own, round(missing / (seen + missing), 4))

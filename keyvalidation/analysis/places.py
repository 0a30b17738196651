"""The runs' ranks on the board."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import inf

from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.analysis.gaps import gap_between
from keyvalidation.analysis.run_scores import RunScores
from keyvalidation.stats.estimate import ALPHA
from keyvalidation.stats.paired import holm
from keyvalidation.stats.table import Mask


def ranked(
    entries: Sequence[BoardEntry], rows: Mask, run_scores: Mapping[str, RunScores]
) -> list[BoardEntry]:
    """Rank the runs. Those that fail the gate follow those that pass, and incomplete ones get no rank."""
    ordered = sorted(entries, key=lambda each: (-each.standing, each.model))
    whole = [each for each in ordered if each.complete and run_scores[each.model].asked.all()]
    passing = [each for each in whole if each.gate is not False]
    failing = [each for each in whole if each.gate is False]
    is_gate_open = any(each.gate for each in whole) and any(each.gate is None for each in whole)
    placed = []
    for each in _placed(passing, rows, run_scores, 0):
        is_open = each.rank_is_open or is_gate_open
        placed.append(replace(each, on_frontier=_on_frontier(each, passing), rank_is_open=is_open))
    placed += _placed(failing, rows, run_scores, len(passing))
    return placed + [each for each in ordered if each not in whole]


def _placed(
    whole: Sequence[BoardEntry], rows: Mask, run_scores: Mapping[str, RunScores], after: int
) -> list[BoardEntry]:
    """Going down by score, a model shares the place above unless one there is significantly better.

    That must hold however the open replies are decided, and none below may be able to overtake.
    A place is open if deciding replies could part the models that share it.
    """
    runs = [run_scores[each.model] for each in whole]
    pairs = list(combinations(range(len(whole)), 2))
    gaps = {(a, b): gap_between(runs[a], runs[b], rows) for a, b in pairs}
    ps = holm([gap.firm_p for gap in gaps.values()])
    apart = {pair for pair, p in zip(pairs, ps, strict=True) if p < ALPHA}
    reversible = [pair for pair, gap in gaps.items() if gap.is_open and gap.is_behind]
    places: list[int] = []
    unsettled = set()
    for at in range(len(whole)):
        start = places[-1] - 1 if places else 0
        is_beaten = any((above, at) in apart for above in range(start, at))
        is_blocked = any(a < at <= b for a, b in reversible)
        places.append(at + 1 if is_beaten and not is_blocked else start + 1)
        if is_beaten and is_blocked:
            unsettled.add(start + 1)
    for (a, b), gap in gaps.items():
        if places[a] == places[b] and gap.is_open and gap.best_p < ALPHA:
            unsettled.add(places[a])
    placed = [
        replace(entry, place=after + place, rank_is_open=place in unsettled or entry.has_no_score)
        for entry, place in zip(whole, places, strict=True)
    ]
    return sorted(placed, key=lambda each: (each.place, 0 if each.rank_is_open else _price(each)))


def _price(entry: BoardEntry) -> float:
    return inf if entry.cost_of_a_pass is None else entry.cost_of_a_pass


def _on_frontier(entry: BoardEntry, others: Sequence[BoardEntry]) -> bool:
    """No other model could score as well for less, or better for the same."""
    if (cost := entry.cost_of_a_pass) is None or (score := entry.ranked_score.value) is None:
        return False
    rivals = {(each.cost_of_a_pass, _at_most(each)) for each in others} - {(cost, score)}
    return not any(price is not None and price <= cost and most >= score for price, most in rivals)


def _at_most(entry: BoardEntry) -> float:
    score = entry.ranked_score
    return (score.high or 0) if score.value is None else score.value

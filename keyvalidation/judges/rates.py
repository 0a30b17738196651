"""Each model's win rate or pass rate: by the judges, and corrected by a sample of people's labels."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sqlmodel import Session

from keyvalidation.intake.strata import Strata, latest_sample
from keyvalidation.intake.weights import task_weights
from keyvalidation.judges.judged_items import JudgedItem, JudgedTask
from keyvalidation.stats.bradley_terry import fit_strengths
from keyvalidation.stats.estimate import Estimate, with_unseen
from keyvalidation.stats.prediction import corrected_rate
from keyvalidation.stats.rates import weighted_rate
from keyvalidation.stats.table import coded

_Sides = list[tuple[JudgedItem, bool]]  # a model's items, with True where it is side b


@dataclass(frozen=True)
class ModelRate:
    """A win rate counts a tie as half. `length_controlled` is the judges' at equal length."""

    model: str
    items: int
    judged: Estimate
    length_controlled: Estimate | None
    labelled: int
    people: Estimate
    corrected: Estimate
    labels_saved: int | None


@dataclass(frozen=True)
class JudgedTraffic:
    """By item, the traffic that each judged item stands for, and each labelled row."""

    judged: dict[int, float]
    labelled: dict[int, float]
    unlabelled: set[int]  # items that came for a draw of which nobody has labelled a row
    unseen: float  # the share of all traffic that the labelled rows do not stand for


def model_rates(judged_task: JudgedTask, traffic: JudgedTraffic) -> list[ModelRate]:
    judging = judged_task.judging
    subjects = defaultdict[str, _Sides](list)
    for each in judged_task.items:
        authors = judging.authors(each.item.meta)
        for side, name in enumerate(authors):
            if name and authors.count(name) == 1:
                subjects[name].append((each, side == 1))
    rates = [_rate(judged_task, name, own, traffic) for name, own in sorted(subjects.items())]
    rates.sort(key=lambda each: -(each.judged.value or 0))
    everything = [(each, False) for each in judged_task.items]
    if everything and everything not in subjects.values():  # which would be that model's rate again
        rates.append(_rate(judged_task, judging.everything, everything, traffic))
    return rates


def judged_traffic(session: Session, judged_task: JudgedTask) -> JudgedTraffic:
    """Among the items that came for one draw, the judges saw either all, or only the sampled rows."""
    items = judged_task.items
    if not (sample := latest_sample(session, judged_task.task.id)):
        return JudgedTraffic({each.item.id: each.item.traffic for each in items}, {}, set(), 0)
    ends = Strata(**sample.strata).wave_ends
    draw = {each.item.id: bisect_left(ends, each.item.id) for each in items}
    whole = {draw[each.item.id] for each in items if each.stratum is None}
    sampled = task_weights(session, sample, draw.keys()).of
    judged = {
        item.id: item.traffic if draw[item.id] in whole else sampled[item.id]
        for item in (each.item for each in items)
    }
    labelled = task_weights(
        session, sample, {one.item.id for one in items if one.outcome is not None}
    )
    seen = {draw[item_id] for item_id in labelled.of}
    unlabelled = {item_id for item_id, own in draw.items() if own not in seen}
    return JudgedTraffic(judged, labelled.of, unlabelled, labelled.unseen())


def _rate(judged_task: JudgedTask, name: str, own: _Sides, traffic: JudgedTraffic) -> ModelRate:
    items, is_second = [each for each, _ in own], [is_b for _, is_b in own]

    def scores(outcomes: list[float | None]) -> np.ndarray:
        found = np.array(outcomes, dtype=float)
        return np.where(is_second, 1 - found, found)

    judged = scores([judged_task.mean_outcome(each) for each in items])
    people = scores([each.outcome for each in items])
    known, sample = ~np.isnan(judged), np.flatnonzero(~np.isnan(people))
    groups = coded(each.group for each in items)
    mass = np.array([traffic.judged[each.item.id] for each in items], dtype=float)
    controlled, rate = None, weighted_rate(judged[known], groups[known], mass[known])
    if (preferences := judged_task.task.kind.preferences) and known.any():
        gaps = np.array([preferences.length_gap(each.item.content) for each in items])
        sides = np.zeros(known.sum(), dtype=int)
        fit = partial(fit_strengths, sides, sides + 1, judged[known], groups[known])
        controlled = fit(np.where(is_second, -gaps, gaps)[known]).chance_of_beating(0, 1)
        # The ranking's interval, which allows for ties. It takes no weights, and with no win or
        # no loss it would need a prior.
        if np.allclose(mass, mass[0]) and not any((plain := fit()).shrunk):
            rate = replace(plain.chance_of_beating(0, 1), value=rate.value)
    # Any guess keeps the correction valid, so an item without a verdict gets an even one.
    guesses = np.nan_to_num(judged, nan=0.5)
    stands_for = np.array([traffic.labelled[items[place].item.id] for place in sample])
    covered = mass * [each.item.id not in traffic.unlabelled for each in items]
    found = corrected_rate(guesses, groups, sample, people[sample], stands_for, covered)
    unseen = max(traffic.unseen, round(1 - covered.sum() / mass.sum(), 4))
    by_people, corrected = (with_unseen(each, unseen) for each in (found.people, found.corrected))
    counts = int(known.sum()), rate, controlled, len(sample)
    return ModelRate(name, *counts, by_people, corrected, found.labels_saved)

"""Each model's win rate or pass rate: by the judges, and corrected by a sample of people's labels."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from keyvalidation.intake.weights import Weights
from keyvalidation.judges.judged_items import JudgedItem, JudgedTask
from keyvalidation.stats.bradley_terry import fit_strengths
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.prediction import corrected_rate
from keyvalidation.stats.rates import mean_rate
from keyvalidation.stats.table import coded
from keyvalidation.store.tables import Sample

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


def model_rates(judged_task: JudgedTask, weights: Mapping[int, float]) -> list[ModelRate]:
    judging = judged_task.judging
    subjects = defaultdict[str, _Sides](list)
    for each in judged_task.items:
        authors = judging.authors(each.item.meta)
        for side, name in enumerate(authors):
            if name and authors.count(name) == 1:
                subjects[name].append((each, side == 1))
    rates = [_rate(judged_task, name, own, weights) for name, own in sorted(subjects.items())]
    rates.sort(key=lambda each: -(each.judged.value or 0))
    everything = [(each, False) for each in judged_task.items]
    if everything and everything not in subjects.values():  # which would be that model's rate again
        rates.append(_rate(judged_task, judging.everything, everything, weights))
    return rates


def label_weights(judged_task: JudgedTask, sample: Sample | None) -> dict[int, float]:
    """Return, by item, how many judged items each labelled row stands for."""
    labelled = [each for each in judged_task.items if each.outcome is not None]
    if not sample:
        return {}
    if all(each.stratum is not None for each in judged_task.items):  # only sampled rows were judged
        sizes = Counter(each.stratum for each in judged_task.items)
        taken = Counter(each.stratum for each in labelled)
        return {each.item.id: sizes[each.stratum] / taken[each.stratum] for each in labelled}
    weights = Weights(sample, [(each.stratum or "", each.item.traffic) for each in labelled])
    return {
        each.item.id: weights.of(each.stratum or "", each.item.traffic) / each.item.traffic
        for each in labelled
    }


def _rate(
    judged_task: JudgedTask, name: str, own: _Sides, weights: Mapping[int, float]
) -> ModelRate:
    items, is_second = [each for each, _ in own], [is_b for _, is_b in own]

    def scores(outcomes: list[float | None]) -> np.ndarray:
        found = np.array(outcomes, dtype=float)
        return np.where(is_second, 1 - found, found)

    judged = scores([judged_task.mean_outcome(each) for each in items])
    people = scores([each.outcome for each in items])
    known, sample = ~np.isnan(judged), np.flatnonzero(~np.isnan(people))
    groups = coded(each.group for each in items)
    controlled, rate = None, mean_rate(judged[known], groups[known])
    if (preferences := judged_task.task.kind.preferences) and known.any():
        gaps = np.array([preferences.length_gap(each.item.content) for each in items])
        sides = np.zeros(known.sum(), dtype=int)
        fit = partial(fit_strengths, sides, sides + 1, judged[known], groups[known])
        controlled = fit(np.where(is_second, -gaps, gaps)[known]).chance_of_beating(0, 1)
        # The ranking's interval, which allows for ties. With no win or no loss it would need a prior.
        if not any((plain := fit()).shrunk):
            rate = replace(plain.chance_of_beating(0, 1), value=rate.value)
    # Any guess keeps the correction valid, so an item without a verdict gets an even one.
    guesses = np.nan_to_num(judged, nan=0.5)
    stands_for = np.array([weights[items[place].item.id] for place in sample])
    found = corrected_rate(guesses, groups, sample, people[sample], stands_for)
    return ModelRate(name, int(known.sum()), rate, controlled, len(sample), **vars(found))

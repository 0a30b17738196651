"""An order of models from pairwise choices."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import linear_regression

import numpy as np
import pandas as pd

from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.judges.assessment import JudgedPairs, judged_pairs
from keyvalidation.judges.pair_results import PairResult, peoples_pair_results
from keyvalidation.labeling.sources import count_artificial_labels
from keyvalidation.stats.bradley_terry import Fit, fit_strengths
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.table import coded
from keyvalidation.store.project import Project

MAX_MODELS = 500


@dataclass(frozen=True)
class RankedModel:
    """`strength` is a log-strength. Only those in one `set` can be compared."""

    model: str
    strength: Estimate
    set: int
    wins: int
    ties: int
    losses: int
    rating: Estimate | None = None  # on the anchors' scale


@dataclass(frozen=True)
class HeadToHead:
    model: str
    against: str
    wins: int
    ties: int
    losses: int

    @property
    def share(self) -> float:
        return (self.wins + self.ties / 2) / (self.wins + self.ties + self.losses)


@dataclass(frozen=True)
class Ranking:
    models: list[RankedModel]
    matrix: list[HeadToHead]
    comparisons: int
    length_effect: Estimate | None
    lead: Estimate  # the first model's chance of beating the second
    is_shrunk: bool  # by the prior, since some model never lost or never won
    unnamed: int  # pairs left out
    judged: JudgedPairs | None
    artificial_labels: Mapping[str, int]

    @property
    def missing(self) -> int:
        return self.judged.missing if self.judged else 0


def rank_task(
    project: Project,
    task_name: str,
    judges: Sequence[str],
    control_length: bool,
    anchors: Mapping[str, float] | None,
) -> Ranking:
    """Rank the task's models by people's labels, unless `judges` are named."""
    judged = judged_pairs(project, task_name, judges) if judges else None
    pair_results = judged.results if judged else peoples_pair_results(project, task_name)
    named = [each for each in pair_results if each.a and each.b and each.a != each.b]
    names = sorted({name for each in named for name in (each.a, each.b)})
    if not 2 <= len(names) <= MAX_MODELS:
        raise AnswerkeyError(
            f"Ranking takes 2 to {MAX_MODELS} models, and the decided pairs name {len(names):,}. "
            "Import the pairs with model_a and model_b, and have them labelled.",
            code="model_count",
        )
    fit = _fit(named, names, control_length)
    matrix = _matrix(named)
    ratings = _anchored(names, fit, anchors) if anchors else {}
    largest = [each for each, _ in Counter(fit.component).most_common()]
    standings = []
    for name, strength, component in zip(names, fit.strengths, fit.component, strict=True):
        games = [(each.wins, each.ties, each.losses) for each in matrix if each.model == name]
        wins, ties, losses = map(sum, zip(*games, strict=True))
        linked = largest.index(component) + 1
        standings.append(RankedModel(name, strength, linked, wins, ties, losses, ratings.get(name)))
    standings.sort(key=lambda each: (each.set, -round(each.strength.value or 0, 9), each.model))
    first, second = (each.model for each in standings[:2])
    chance = fit.chance_of_beating(names.index(first), names.index(second))
    unnamed = len(pair_results) - len(named)
    artificial = {} if judged else count_artificial_labels(project, task_name, this_round=False)
    return Ranking(
        standings,
        matrix,
        len(named),
        fit.length_effect,
        chance,
        any(fit.shrunk),
        unnamed,
        judged,
        artificial,
    )


def _fit(pair_results: Sequence[PairResult], names: Sequence[str], control_length: bool) -> Fit:
    places = {name: place for place, name in enumerate(names)}
    return fit_strengths(
        np.array([places[each.a] for each in pair_results]),
        np.array([places[each.b] for each in pair_results]),
        np.array([each.score for each in pair_results]),
        coded(each.group for each in pair_results),
        np.array([each.longer for each in pair_results]) if control_length else None,
    )


def _matrix(pair_results: Sequence[PairResult]) -> list[HeadToHead]:
    games = pd.DataFrame(map(vars, pair_results))
    games = pd.concat([games, games.assign(a=games["b"], b=games["a"], score=1 - games["score"])])
    results = games.value_counts(["a", "b", "score"]).unstack(fill_value=0).sort_index()
    results = results.reindex(columns=[1, 0.5, 0], fill_value=0).reset_index()
    return [HeadToHead(*row) for row in results.itertuples(index=False)]


def _anchored(names: list[str], fit: Fit, anchors: Mapping[str, float]) -> dict[str, Estimate]:
    """A straight line from strength to rating, fitted through the anchors."""
    for name in anchors:
        require_known("anchor", name, names)
    places = [names.index(name) for name in anchors]
    strengths = [round(fit.strengths[each].value or 0, 9) for each in places]
    if len(set(strengths)) < 2 or len({fit.component[each] for each in places}) > 1:
        raise AnswerkeyError(
            "A scale needs ratings for two or more models that differ in strength, and that "
            "comparisons link. Add another.",
            code="bad_anchors",
        )
    slope, intercept = linear_regression(strengths, list(anchors.values()))
    if slope <= 0:
        raise AnswerkeyError(
            "The ratings run against the pairwise order, so they cannot anchor it. "
            "Rate models that are further apart, with more as better.",
            code="bad_anchors",
        )
    return {
        name: own.scaled(slope, intercept)
        for name, own, component in zip(names, fit.strengths, fit.component, strict=True)
        if component == fit.component[places[0]]
    }

"""How far a judge leans towards the first slot, length, formatting and its own family."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from keyvalidation.judges.judged_items import JudgedItem, JudgedTask
from keyvalidation.questions.base import Kind
from keyvalidation.stats.estimate import Estimate, clustered_rate
from keyvalidation.stats.paired import holm, sign_flip_p
from keyvalidation.stats.rates import grouped_rate
from keyvalidation.stats.regression import Effect, effects
from keyvalidation.stats.table import Floats, coded

FIRST_SLOT, LENGTH, FORMATTING, OWN_FAMILY = "first slot", "length", "formatting", "own family"
_FLAG_LEVEL = 0.01  # over all of one judge's tests
_FORMATTING = re.compile(r"^ {0,8}(?:#{1,6} |[-*+] |\d{1,3}[.)] |\||```)|\*\*", re.MULTILINE)


def first_slot(
    judged_items: Sequence[JudgedItem], judge: int, orders: Sequence[str]
) -> tuple[Effect, int, int]:
    """Return how often the first slot won on pairs shown both ways: the rate and its two counts."""
    groups: dict[str, list[bool]] = {}
    for each in judged_items:
        parts = each.verdicts[judge].parts
        if all(order in parts for order in orders):
            chosen = [parts[order] == order[0] for order in orders if parts[order] in tuple(order)]
            groups.setdefault(each.group, []).extend(chosen)
    counts = [(sum(own), len(own)) for own in groups.values() if own]
    if not counts:
        return Effect(Estimate.undefined("no choice was made in both orders")), 0, 0
    p = sign_flip_p(np.array([2.0 * first - choices for first, choices in counts]))
    firsts, choices = zip(*counts, strict=True)
    return Effect(clustered_rate(counts), p), sum(firsts), sum(choices)


def prefers_longer(kind: Kind, choices: Sequence[tuple[JudgedItem, str]]) -> Estimate | None:
    """Return how often the longer response won, without ties and pairs of equal length."""
    if not (preferences := kind.preferences):
        return None
    told = []
    for each, value in choices:
        gap, score = preferences.length_gap(each.item.content), preferences.score(value)
        if gap and score != 0.5:
            told.append((each.group, (gap > 0) == (score == 1)))
    return grouped_rate(told)


def leanings(
    judged_task: JudgedTask,
    judged: Sequence[tuple[JudgedItem, str, str]],
    is_related: Mapping[str, bool],
) -> dict[str, Effect]:
    """Estimate a judge's biases. `judged` has each item with its value and the people's.

    A lean is what a feature adds to the judge's score among items that people scored alike. Merely
    setting the two side by side would blame a noisy judge for not sharing the people's own leanings.
    """
    kind, judging = judged_task.task.kind, judged_task.judging
    if not judged_task.has_worth:
        return {}
    items, fields = [each.item for each, _, _ in judged], kind.fields or ("response",)

    def contrast(sides: list[list[float]]) -> Floats:
        return _contrast(np.array(sides, dtype=float).reshape(len(items), len(fields)))

    texts = [[item.content.get(name) or "" for name in fields] for item in items]
    authors = [judging.authors(item.meta) for item in items]
    features = {
        LENGTH: contrast([[len(text) for text in own] for own in texts]),
        FORMATTING: contrast([[bool(_FORMATTING.search(text)) for text in own] for own in texts]),
        OWN_FAMILY: contrast([[is_related.get(name, False) for name in own] for own in authors]),
    }
    judge = np.array([judged_task.worth(value) for _, value, _ in judged])
    people = np.array([judged_task.worth(value) for _, _, value in judged])
    return effects(judge, people, features, coded(each.group for each, _, _ in judged))


def _contrast(sides: Floats) -> Floats:
    """Which side of a pair has more, or whether a single response is in the upper half."""
    if sides.shape[1] == 2:
        return np.sign(sides[:, 0] - sides[:, 1])
    own = sides[:, 0]
    return own if set(own) <= {0, 1} else (own > np.median(own)).astype(float)


def flagged(found: Mapping[str, Effect]) -> list[str]:
    """Name the biases that are significant after Holm's correction."""
    tested = {name: each.p for name, each in found.items() if each.size.value is not None}
    adjusted = holm(list(tested.values()))
    return [name for name, p in zip(tested, adjusted, strict=True) if p < _FLAG_LEVEL]

"""Rows on which the models agree with each other against the key.

A refusal is no answer, and a key that is a sentence or code is never suspect.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from keyvalidation.checks.reading.markup import fold


class ModelAnswer(NamedTuple):
    row: str
    model: str
    family: str
    correct: bool
    answer: str


@dataclass(frozen=True, slots=True)
class SuspectKey:
    id: str
    answer: str  # what they say instead
    against: int
    with_key: int
    ratio: float

    @property
    def is_outvoted(self) -> bool:
        return self.against > 1 and self.ratio > 1


def suspect_keys(opinions: Iterable[ModelAnswer]) -> list[SuspectKey]:
    """The keys that are outvoted, with the most suspect first."""
    found = [each for each in weighed_keys(opinions, least_wrong=2) if each.is_outvoted]
    return sorted(found, key=lambda each: (-round(each.ratio, 9), each.id))


def weighed_keys(opinions: Iterable[ModelAnswer], least_wrong: int = 0) -> list[SuspectKey]:
    """For each row, the ratio of the weight for one other answer to that for the key.

    A ratio, because hard rows draw many models away from a right key, but seldom all of them: the
    first model on the key's side says more than the fifth. A model weighs log(1 + the odds of its
    being right). Models of one family share mistakes, so each is divided by the root of their number.
    """
    by_row: dict[str, dict[str, ModelAnswer]] = defaultdict(dict)
    for said in opinions:
        by_row[said.row].setdefault(said.model, said)  # a repeat is no second opinion
    weights = _weights([said for row in by_row.values() for said in row.values()])
    half_a_vote = sum(weights.values()) / max(2 * len(weights), 1)
    found = []
    for row, answers in by_row.items():
        if sum(not each.correct for each in answers.values()) < least_wrong:
            continue
        blocs = defaultdict(list)
        for each in answers.values():
            blocs[None if each.correct else fold(each.answer)].append(each)
        with_key = blocs.pop(None, [])
        bloc = max(
            blocs.values(),
            key=lambda members: sum(weights[each.model] for each in members),
            default=[],
        )
        against, backing = (sum(weights[each.model] for each in side) for side in (bloc, with_key))
        ratio = (against + half_a_vote) / (backing + half_a_vote)
        answer = bloc[0].answer if bloc else ""
        found.append(SuspectKey(row, answer, len(bloc), len(with_key), ratio))
    return found


def _weights(opinions: list[ModelAnswer]) -> dict[str, float]:
    right = Counter(each.model for each in opinions if each.correct)
    asked = Counter(each.model for each in opinions)
    family = {each.model: each.family for each in opinions}
    family_sizes = Counter(family.values())
    # The 1 + keeps a weight above zero: even weak models seldom agree on a wrong answer by chance.
    return {
        model: math.log1p((right[model] + 1) / (count - right[model] + 1))
        / math.sqrt(family_sizes[family[model]])
        for model, count in asked.items()
    }

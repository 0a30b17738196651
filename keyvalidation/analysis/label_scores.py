"""A run's scores on each label, and what it answered in place of each."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyvalidation.stats.bounds import Bounds
from keyvalidation.stats.classes import ClassOutcomes, macro_f1
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.table import Codes

NO_ANSWER = "(no label read)"
LABEL_METRICS = ("recall", "precision", "f1")


@dataclass(frozen=True)
class LabelScore:
    """`support` is the rows with this key that the run answered."""

    precision: Estimate
    recall: Estimate
    f1: Estimate
    support: int


class LabelTally:
    """An unreadable reply misses its key, and counts against no other label's precision. An undecided
    one does the same at the low end of an interval, and is right at the high end."""

    def __init__(self, labels: Sequence[str] = (), takes_several: bool = False) -> None:
        self._labels, self._takes_several = labels, takes_several
        # By label: for each reply its row's place, and whether it is key, answer and undecided.
        self._outcomes: dict[str, list[Codes]] = defaultdict(list)
        self.confusion = Counter[tuple[str, str]]()  # by key and answer, where each is one label

    def add(
        self,
        places: Sequence[int],
        keys: Sequence[str],
        answer: str | None,
        is_right: bool,
        is_undecided: bool,
    ) -> None:
        """Count replies that are alike. People's verdict stands over what was read from them."""
        answer = None if is_undecided else answer
        said = [] if answer is None else json.loads(answer) if self._takes_several else [answer]
        if is_right or set(said) == set(keys):
            said = list(keys) if is_right else []
        for label in {*keys, *said}:
            outcomes = np.tile([0, label in keys, label in said, is_undecided], (len(places), 1))
            outcomes[:, 0] = places
            self._outcomes[label].append(outcomes.astype(np.int32))
        if not self._takes_several:
            self.confusion[keys[0], said[0] if said else NO_ANSWER] += len(places)

    def scores(self, groups: Codes) -> tuple[dict[str, LabelScore], Estimate | None]:
        """Return each label's scores, and their mean F1. `groups` has each row's cluster."""
        found, at_least, at_most, shares = {}, [], [], []
        for label in self._labels:
            outcomes = np.vstack([np.zeros((0, 4), int), *self._outcomes.get(label, ())])
            places, is_key, is_answer, is_undecided = outcomes.T
            least = most = ClassOutcomes(groups[places], is_key * 1.0, is_answer * 1.0)
            if share := float(is_undecided.sum() / max(is_key.sum(), 1)):
                most = ClassOutcomes(groups[places], is_key * 1.0, (is_answer | is_undecided) * 1.0)
            precision, recall, f1 = (
                Bounds(figure(least), figure(most), share).estimate if share else figure(least)
                for figure in (ClassOutcomes.precision, ClassOutcomes.recall, ClassOutcomes.f1)
            )
            found[label] = LabelScore(precision, recall, f1, len(np.unique(places[is_key > 0])))
            at_least.append(least)
            at_most.append(most)
            shares += [share] if len(places) else []
        if not found:
            return found, None
        lowest = macro_f1(at_least)
        highest = macro_f1(at_most) if any(shares) else lowest
        return found, Bounds(lowest, highest, sum(shares) / max(len(shares), 1)).estimate

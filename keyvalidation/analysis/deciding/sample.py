"""The random sample of a run's replies that people decide, and the score that it corrects.

Replies are pooled by what the rules made of them. Within a pool they stand in one random order, which
is the same for every model, so that a decision often serves several.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from math import hypot
from typing import NamedTuple

import numpy as np
from sqlmodel import Session, select

from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.unshown import rules_of
from keyvalidation.hashing import stable_hash
from keyvalidation.runs.scoring import UNDECIDED
from keyvalidation.stats.stratified import SampledStratum, allocate, rate_of_the_rest
from keyvalidation.stats.table import Codes, Floats, Mask
from keyvalidation.store.tables import Pool, ReplyDraw, Score

LEAST_SAMPLE = 10
# How far people's verdicts are expected to vary in each pool. That sets only its share of the sample.
_SPREADS = {
    Pool.CREDITED: 0.1,
    Pool.MENTIONED: 0.16,
    Pool.WRONG: 0.2,
    Pool.UNREAD: 0.45,
    Pool.NEAR: 0.5,
    Pool.FAR: 0.38,
}
_LEAST_DECIDED = 0.9  # of the sample
_LEAST_IN_A_PART = 5


class Mark(NamedTuple):
    """The columns of a `Score` that a run's score is made from."""

    row: str
    repeat: int
    reply_id: int | None
    verdict: str
    answer: str | None
    grade: float | None
    fields: dict[str, bool] | None
    pool: str | None
    undecided: bool | None
    suspicion: str | None
    judged: bool | None
    by_people: bool | None

    @classmethod
    def of(cls, score: Score) -> "Mark":
        return cls(*(getattr(score, name) for name in cls._fields))


@dataclass(frozen=True)
class SampledPool:
    members: list[Mark]  # in the order of the draw
    drawn: int


@dataclass(frozen=True)
class RowMarks:
    """Each row's share of right replies, at least and at most.

    Where a sample stands in for replies, `below` and `above` are the margins of its draw on the mean,
    and `scatter` is the variance that those replies have about the sample's rate.
    """

    least: Floats
    most: Floats
    is_corrected: bool = False
    below: float = 0
    above: float = 0
    scatter: float = 0


@dataclass(frozen=True)
class _Part:
    places: Codes  # of its members' rows, or -1 for a row that is not among them
    stratum: SampledStratum
    has_verdicts: bool  # from the rules or a judge


@dataclass(frozen=True)
class DecidedSample:
    parts: list[_Part]

    def applied_to(self, rows: Mask, mass: Floats, asked: Floats) -> RowMarks:
        """Correct the marks on `rows`. Each has its weight in `mass`, and its replies in `asked`.

        The errors of rules and judges are taken to be the same on these rows as on the others.
        Undecided replies are not: only the sample's replies to these rows speak for them.
        """
        shares = mass / asked / mass[rows].sum()  # the part of the mean that one reply makes up
        # For each row: the replies that people would find right, and those that the sample cannot tell.
        hits, unknown = np.zeros((2, len(rows)))
        below = above = scatter = 0.0
        for part in self.parts:
            inside = (part.places >= 0) & rows[part.places]
            weights, known = shares[part.places] * inside, part.stratum.known
            speaking = np.ones(len(known)) if part.has_verdicts else weights
            rate = rate_of_the_rest(part.stratum, speaking)
            np.add.at(hits, part.places[inside & known & part.stratum.right], 1)
            rest = inside & ~known
            if rate.value is None or rate.low is None or rate.high is None:
                np.add.at(unknown, part.places[rest], 1)
                continue
            np.add.at(hits, part.places[rest], rate.value)
            below = hypot(below, weights[rest].sum() * (rate.value - rate.low))
            above = hypot(above, weights[rest].sum() * (rate.high - rate.value))
            scatter += float((weights[rest] ** 2).sum()) * rate.value * (1 - rate.value)
        return RowMarks(hits / asked, (hits + unknown) / asked, True, below, above, scatter)


@dataclass(frozen=True)
class Draw:
    order: str  # what the random order is made from
    size: int


def find_draw(session: Session, dataset: FrozenVersion, split: str) -> Draw | None:
    """Find the sample for these prompts and checks. Any others need one in a fresh order, since a
    key may have been corrected because of what the last sample showed."""
    draws = session.exec(select(ReplyDraw).where(ReplyDraw.task == dataset.task)).all()
    found = next((each for each in draws if each.rules == rules_of(dataset, split)), None)
    return Draw(f"{found.rules} {found.seed}", found.size) if found else None


def place_in_draw(order: str, row: str, repeat: int) -> int:
    return stable_hash("decide", order, row, repeat)


def sampled_pools(scores: Iterable[Mark], order: str, size: int) -> list[SampledPool]:
    """Pool a run's replies, put each pool in the draw's order, and share `size` among them."""
    pools: dict[str, list[Mark]] = defaultdict(list)
    for score in scores:
        if score.pool and score.reply_id:
            pools[score.pool].append(score)
    names = sorted(pools)
    members = [pools[name] for name in names]
    for own in members:
        own.sort(key=lambda each: place_in_draw(order, each.row, each.repeat))
    shares = allocate(size, list(map(len, members)), [_SPREADS[Pool(name)] for name in names])
    return list(map(SampledPool, members, shares))


def decided_sample(
    marks: Sequence[Mark], draw: Draw, places: Mapping[str, int]
) -> tuple[DecidedSample | None, int]:
    """Return the run's sample, if enough of it is decided, and its count of undecided replies."""
    pools = sampled_pools(marks, draw.order, draw.size)
    drawn = [each for pool in pools for each in pool.members[: pool.drawn]]
    lacking = sum(not each.by_people for each in drawn)
    if not drawn or lacking > (1 - _LEAST_DECIDED) * len(drawn):
        return None, lacking
    groups = [each for pool in pools for each in _split(pool)]
    erased = [(False, each) for each in marks if not (each.pool and each.reply_id)]
    parts = [_part(each, places) for each in groups if each]
    return DecidedSample([*parts, _part(erased, places, is_erased=True)]), lacking


def _split(pool: SampledPool) -> list[list[tuple[bool, Mark]]]:
    """Decisions that go on in the order of the draw enlarge the sample. A judge's verdict splits it."""
    further = takewhile(lambda each: each.by_people, pool.members[pool.drawn :])
    drawn = pool.drawn + sum(1 for _ in further)
    members = [(at < drawn, each) for at, each in enumerate(pool.members)]
    by_judge = [[one for one in members if one[1].judged is said] for said in (True, False, None)]
    for own in by_judge:
        seen = sum(bool(is_drawn and each.by_people) for is_drawn, each in own)
        if seen < min(len(own), _LEAST_IN_A_PART):
            return [members]
    return by_judge


def _part(
    members: Sequence[tuple[bool, Mark]], places: Mapping[str, int], is_erased: bool = False
) -> _Part:
    """An erased reply cannot be read, so any verdict that it has stands."""
    marks = [each for _, each in members]
    drawn = [is_drawn for is_drawn, _ in members]
    known = [not each.undecided if is_erased else each.by_people for each in marks]
    right = [each.verdict == "correct" for each in marks]
    stratum = SampledStratum(*np.array([drawn, known, right], dtype=bool))
    is_by_rules = all(each.pool not in UNDECIDED for each in marks)
    has_verdicts = is_by_rules or {each.judged for each in marks} in ({True}, {False})
    rows = np.array([places.get(each.row, -1) for each in marks], dtype=int)
    return _Part(rows, stratum, has_verdicts)

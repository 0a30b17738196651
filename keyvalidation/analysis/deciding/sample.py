"""The random sample of a run's replies that people decide, and the score that it corrects.

Replies are pooled by what the rules made of them or, on a set with criteria, the judge. Within a pool
they stand in one random order, which is the same for every model, so that a decision often serves several.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from math import hypot
from typing import NamedTuple

import numpy as np
from sqlalchemy import select as select_columns
from sqlmodel import Session, col, select

from keyvalidation.datasets.criteria import criteria_names
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.unshown import rules_of
from keyvalidation.hashing import stable_hash
from keyvalidation.runs.scoring import FAILED, UNDECIDED
from keyvalidation.stats.misclassification import JudgedShare
from keyvalidation.stats.stratified import SampledStratum, allocate, rate_of_the_rest
from keyvalidation.stats.table import Codes, Floats, Mask
from keyvalidation.store.tables import Pool, ReplyDraw, Run, Score

LEAST_SAMPLE, USUAL_SAMPLE = 10, 100
# How far people's verdicts are expected to vary in each pool. That sets only its share of the sample.
_PASSED, _FAILED = "passed by the judge", "failed by the judge"
_SPREADS: dict[str, float] = {
    Pool.CREDITED: 0.1,
    Pool.MENTIONED: 0.16,
    Pool.WRONG: 0.2,
    Pool.UNREAD: 0.45,
    Pool.NEAR: 0.5,
    Pool.FAR: 0.38,
    _PASSED: 0.3,
    _FAILED: 0.45,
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
    findings: dict[str, bool] | None
    fault: str | None = None

    @classmethod
    def of(cls, score: Score) -> "Mark":
        return cls(*(getattr(score, name) for name in cls._fields))


def stored_marks(session: Session, run: Run) -> list[Mark]:
    """Return the marks of a run's replies, apart from those that failed."""
    query = select_columns(*(col(getattr(Score, name)) for name in Mark._fields))
    query = query.where(col(Score.run_id) == run.id, col(Score.verdict) != FAILED)
    stored = session.connection().execute(query.execution_options(yield_per=5000))
    return [Mark._make(each) for batch in stored.partitions() for each in batch]


@dataclass(frozen=True)
class SampledPool:
    members: list[Mark]  # in the order of the draw
    drawn: int


@dataclass(frozen=True)
class RowMarks:
    """Each row's share of right replies, at least and at most.

    Where a sample stands in for replies, `below` and `above` are the margins of its draw on the mean,
    and `scatter` is the variance that those replies have about the sample's rate. Where a judge's
    errors correct the marks, `judged` says how much of the mean rests on those.
    """

    least: Floats
    most: Floats
    is_corrected: bool = False
    below: float = 0
    above: float = 0
    scatter: float = 0
    judged: JudgedShare | None = None


@dataclass(frozen=True)
class _Part:
    places: Codes  # of its members' rows, or -1 for a row that is not among them
    stratum: SampledStratum
    has_verdicts: bool  # from the rules or a judge


@dataclass(frozen=True)
class DecidedSample:
    parts: list[_Part]
    look: int = 0  # on a set with criteria, which of its planned sizes this is, from 1
    at_best: "DecidedSample | None" = None  # the same, if people's answers leave some verdicts open

    def applied_to(self, rows: Mask, mass: Floats, asked: Floats) -> RowMarks:
        """Correct the marks on `rows`. Each has its weight in `mass`, and its replies in `asked`.

        The errors of rules and judges are taken to be the same on these rows as on the others.
        Undecided replies and criteria are not: only the sample's replies to these rows speak for them.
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
        ends = hits / asked, (hits + unknown) / asked
        found = RowMarks(*ends, True, below, above, scatter)
        if self.at_best:
            best = self.at_best.applied_to(rows, mass, asked)
            return replace(
                found, most=best.most, above=best.above, scatter=max(scatter, best.scatter)
            )
        return found


@dataclass(frozen=True)
class PlannedSample:
    """A run's sample on a set with criteria. It counts only at the `sizes` that were asked for."""

    pools: list[list[Mark]]  # each in the order of the draw
    spreads: list[float]
    sizes: Sequence[int]  # 0 stands for one that was drawn in another order

    def at(self, size: int) -> list[SampledPool]:
        shares = allocate(size, list(map(len, self.pools)), self.spreads)
        return list(map(SampledPool, self.pools, shares))


@dataclass(frozen=True)
class Draw:
    """`size` is for every run. A set with criteria has `looks` instead: each run's sizes so far."""

    order: str  # what the random order is made from
    size: int
    looks: Mapping[str, Sequence[int]] = field(default_factory=dict)

    def plan(self, run_name: str, marks: Iterable[Mark]) -> PlannedSample | None:
        if not (sizes := self.looks.get(run_name)):
            return None
        named = {True: _PASSED, False: _FAILED, None: Pool.NEAR}
        pooled = ((named[each.judged], each) for each in marks if is_checkable(each))
        return PlannedSample(*_in_order(pooled, self.order), sizes)

    def drawn(self, run_name: str, marks: Sequence[Mark]) -> list[Mark]:
        """Return all of a run's replies that people have been asked to decide."""
        plan = self.plan(run_name, marks)
        pools = plan.at(plan.sizes[-1]) if plan else sampled_pools(marks, self.order, self.size)
        return _drawn(pools)


def is_checkable(mark: Mark) -> bool:
    """On a set with criteria, whether it is a stored reply that is neither empty nor the logged one."""
    return mark.pool in UNDECIDED and mark.reply_id is not None


def find_draw(session: Session, dataset: FrozenVersion, split: str) -> Draw | None:
    """Find the sample for these prompts and checks. Any others need one in a fresh order, since a
    key may have been corrected because of what the last sample showed."""
    draws = session.exec(select(ReplyDraw).where(ReplyDraw.task == dataset.task)).all()
    found = next((each for each in draws if each.rules == rules_of(dataset, split)), None)
    if not found:
        return None
    size = 0 if criteria_names(dataset.manifest) else found.size
    return Draw(f"{found.rules} {found.seed}", size, found.looks or {})


def place_in_draw(order: str, row: str, repeat: int) -> int:
    return stable_hash("decide", order, row, repeat)


def sampled_pools(scores: Iterable[Mark], order: str, size: int) -> list[SampledPool]:
    """Pool a run's replies, put each pool in the draw's order, and share `size` among them."""
    pooled = ((each.pool, each) for each in scores if each.pool and each.reply_id and size)
    return PlannedSample(*_in_order(pooled, order), [size]).at(size)


def _in_order(
    pooled: Iterable[tuple[str, Mark]], order: str
) -> tuple[list[list[Mark]], list[float]]:
    pools: dict[str, list[Mark]] = defaultdict(list)
    for name, score in pooled:
        pools[name].append(score)
    names = sorted(pools)
    members = [pools[name] for name in names]
    for own in members:
        own.sort(key=lambda each: place_in_draw(order, each.row, each.repeat))
    return members, [_SPREADS[name] for name in names]


def _drawn(pools: Iterable[SampledPool]) -> list[Mark]:
    return [each for pool in pools for each in pool.members[: pool.drawn]]


def _lacking(pools: Sequence[SampledPool]) -> int:
    return sum(not each.by_people for each in _drawn(pools))


def _is_enough(pools: Sequence[SampledPool]) -> bool:
    drawn = len(_drawn(pools))
    return drawn > 0 and _lacking(pools) <= (1 - _LEAST_DECIDED) * drawn


def decided_sample(
    marks: Sequence[Mark], draw: Draw, places: Mapping[str, int]
) -> tuple[DecidedSample | None, int]:
    """Return the run's sample, if enough of it is decided, and its count of undecided replies."""
    pools = sampled_pools(marks, draw.order, draw.size)
    if not _is_enough(pools):
        return None, _lacking(pools)
    groups = [each for pool in pools for each in _split(_enlarged(pool))]
    erased = [(False, each) for each in marks if not (each.pool and each.reply_id)]
    parts = [_part(each, places) for each in groups if each]
    return DecidedSample([*parts, _part(erased, places, is_erased=True)]), _lacking(pools)


class CheckedSample(NamedTuple):
    sample: DecidedSample | None
    lacking: int  # at its largest size
    is_begun: bool


def checked_sample(
    marks: Sequence[Mark], plan: PlannedSample, places: Mapping[str, int]
) -> CheckedSample:
    """Return the sample at the largest of its planned sizes that people have finished.

    It stands still between those, so looking after each decision finds nothing new. The plan's pools
    are by the judge's verdict on all criteria, and `marks` may be on one of them.
    """
    own = {(each.row, each.repeat): each for each in marks}
    pools = [[own[each.row, each.repeat] for each in pool] for pool in plan.pools]
    looks = list(map(PlannedSample(pools, plan.spreads, plan.sizes).at, plan.sizes))
    usable = [at for at, each in enumerate(looks) if _is_enough(each)]
    lacking = _lacking(looks[-1])
    if not usable:
        return CheckedSample(None, lacking, lacking < len(_drawn(looks[-1])))
    at = max(usable, key=lambda each: (not _lacking(looks[each]), each))
    groups = (each for pool in looks[at] for each in _split(pool) if each)
    parts = [_only_drawn(_part(each, places)) for each in groups]
    # A judge's verdict on an erased reply can no longer be checked.
    rest = [
        each if each.judged is None or each.by_people else each._replace(undecided=True)
        for each in marks
        if not is_checkable(each)
    ]
    parts.append(_part([(False, each) for each in rest], places, is_erased=True))
    return CheckedSample(DecidedSample(parts, at + 1), lacking, True)


def _only_drawn(part: _Part) -> _Part:
    """Nothing speaks for a part but its drawn replies: no later decision, and no other rows."""
    stratum = replace(part.stratum, known=part.stratum.known & part.stratum.drawn)
    return _Part(part.places, stratum, has_verdicts=False)


def _enlarged(pool: SampledPool) -> SampledPool:
    """Decisions that go on in the order of the draw enlarge the sample."""
    further = takewhile(lambda each: each.by_people, pool.members[pool.drawn :])
    return SampledPool(pool.members, pool.drawn + sum(1 for _ in further))


def _split(pool: SampledPool) -> list[list[tuple[bool, Mark]]]:
    """A judge's verdict splits a pool, if people have decided enough on each side."""
    members = [(at < pool.drawn, each) for at, each in enumerate(pool.members)]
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

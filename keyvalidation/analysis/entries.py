"""One run's line on the board."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.analysis.costs import cost_of
from keyvalidation.analysis.deciding.sample import USUAL_SAMPLE
from keyvalidation.analysis.label_scores import LabelScore
from keyvalidation.analysis.run_scores import RunScores
from keyvalidation.analysis.split_index import SplitIndex
from keyvalidation.inference.completion import BLOCKED
from keyvalidation.runs.revisions import once_a_revision, remembered
from keyvalidation.runs.scoring import FAILED, FURTHER_VERDICTS
from keyvalidation.runs.stored import count_scores
from keyvalidation.stats.bounds import Bounds
from keyvalidation.stats.estimate import Estimate, wilson
from keyvalidation.store.settings import ModelSettings
from keyvalidation.store.tables import Reply, Run, Score
from keyvalidation.wording import counted, marked

GATE_PASS = 0.9


@dataclass(frozen=True)
class BoardEntry:
    """`accuracy` allows for failed calls only in its interval. `cost` is in US dollars, if known."""

    model: str
    correct: int
    wrong: int
    unreadable: int
    undecided: int  # of the unreadable
    failed: int
    unasked: int  # of the failed
    declined: int  # of the wrong
    bounds: Bounds
    is_corrected: bool  # by people's decisions on a random sample, or on every reply
    sample_lacking: int
    open: int  # the undecided, and the other suspects
    by_people: int
    judged: int  # verdicts that rest on a judge
    mentioned: int  # credits for words found in prose, which nobody has checked
    fields: dict[str, Estimate]
    labels: dict[str, LabelScore]
    macro_f1: Estimate | None  # None unless the keys are labels
    confusion: dict[str, dict[str, int]]  # replies, by key and then by answer
    cost: float | None
    blocked: dict[str, int]  # of the unreadable: prompts that the provider would not answer
    complete: bool
    repeats: int
    simulated: bool
    waiver: str | None
    suspects: int  # zeros that a more lenient reading would pass
    doubtful: int  # those, and the unreadable and cut-off ones
    strata: dict[str, Estimate]
    mean_over_strata: Estimate
    weighted_to_traffic: Estimate
    grade: Estimate | None  # the mean share of a check's parts, where checks have parts
    answered_instead: int  # of abstaining
    sometimes: list[str]  # rows that it gets right in some repeats only; none if held out
    sometimes_count: int
    every_time: Estimate | None  # the share of rows that pass in each repeat; None with only one
    faults: dict[str, int]  # of the wrong replies, by `Fault`
    traps: dict[str, int]
    gate: bool | None  # None where the set has no sanity gate, or undecided replies could tip it
    ranked_bounds: Bounds  # the accuracy outside the gate
    criteria: dict[str, Estimate]
    assumes_judge: bool  # some figure holds only if the judge errs as on the logged replies
    distrust: str | None  # a `Distrust`, if its judge's verdicts count for nothing
    sets_judge_aside: bool  # so its counts are not those of the stored verdicts
    to_check: int  # the replies that people have yet to check, for a first sample or a drawn one
    place: int | None = None  # None until it has answered every row
    rank_is_open: bool = False  # it shares its place only until replies are decided
    on_frontier: bool = False

    @property
    def accuracy(self) -> Estimate:
        return self.bounds.estimate

    @property
    def corrected(self) -> Estimate:
        if self.is_corrected:
            return self.accuracy
        lacking = counted(self.sample_lacking, "reply", "replies")
        if self.sample_lacking:
            return Estimate.undefined(f"its sample has {lacking} left to decide")
        return Estimate.undefined("people have decided no random sample")

    @property
    def has_no_score(self) -> bool:
        """Whether its judge has been set aside, and nothing stands in for it."""
        return bool(self.distrust) and self.accuracy.value is None

    @property
    def ranked_score(self) -> Estimate:
        return self.ranked_bounds.estimate

    @property
    def standing(self) -> float:
        """What the board is sorted by. A range counts by its middle."""
        value, bounds = self.ranked_score.value, self.ranked_bounds
        return (bounds.floor + bounds.ceiling) / 2 if value is None else value

    @property
    def rank(self) -> int | None:
        return None if self.rank_is_open else self.place

    @property
    def lost_labels(self) -> list[str]:
        """Those that it gets right on none of their rows."""
        return [name for name, each in self.labels.items() if each.recall.value == 0]

    @property
    def scored(self) -> int:
        return self.correct + self.wrong + self.unreadable

    @property
    def ceiling(self) -> float:
        """The run's accuracy if every doubtful reply were right. A sample has allowed for those."""
        if self.is_corrected or self.criteria:
            return self.bounds.ceiling
        return (self.correct + self.doubtful) / max(self.scored, 1)

    @property
    def shown(self) -> str:
        return marked(self.model, self.simulated)

    @property
    def cost_of_a_pass(self) -> float | None:
        """Runs with different numbers of repeats are compared by this."""
        return None if self.cost is None else self.cost / self.repeats


def make_entry(
    session: Session,
    run: Run,
    index: SplitIndex,
    scores: RunScores,
    models: Mapping[str, ModelSettings],
) -> BoardEntry:
    """`scores` are the run's on this index."""
    cost = cost_of(session, run, models)
    terms = BoardEntry, scores.identity, cost
    return remembered(session, run, terms, lambda: _entry(session, run, index, scores, cost))


def _entry(
    session: Session, run: Run, index: SplitIndex, scores: RunScores, cost: float | None
) -> BoardEntry:
    failed = run.rows * run.repeats - scores.verdicts.total()  # also those that a kill left unasked
    zeros = select(func.count()).select_from(Score).join(Reply, col(Reply.id) == Score.reply_id)
    zeros = zeros.where(Score.run_id == run.id, col(Score.verdict).in_(("wrong", "unreadable")))
    suspect = col(Score.suspicion).is_not(None)
    unread = (col(Score.verdict) == "unreadable") | (col(Reply.ending) == "cut off")
    in_gate = (rows & index.in_gate for rows in index.strata.values())
    gated = [scores.bounds(rows) for rows in in_gate if rows.any()]
    sometimes = (scores.hits > 0) & (scores.hits < scores.asked)
    is_graded = (scores.grades != scores.hits).any() and not scores.checks
    undecided = int(scores.undecided.sum())
    labels, macro_f1 = scores.labels.scores(index.groups)
    confusion: dict[str, dict[str, int]] = {}
    for (key, answer), count in sorted(scores.labels.confusion.items()):
        confusion.setdefault(key, {})[answer] = count
    return BoardEntry(
        labels=labels,
        macro_f1=macro_f1,
        confusion=confusion,
        model=run.name,
        correct=scores.verdicts["correct"],
        wrong=scores.verdicts["wrong"],
        unreadable=scores.verdicts["unreadable"],
        failed=failed,
        unasked=failed - count_scores(session, run.id, FURTHER_VERDICTS[FAILED]),
        undecided=undecided,
        declined=scores.declined,
        bounds=scores.bounds(index.counted),
        is_corrected=bool(scores.sample) or 0 < scores.by_people == scores.asked.sum(),
        sample_lacking=scores.sample_lacking,
        open=undecided + int(scores.suspects.sum()),
        by_people=scores.by_people,
        judged=scores.judged,
        mentioned=scores.mentioned,
        fields={name: wilson(*counts) for name, counts in sorted(scores.fields.items())},
        cost=cost,
        blocked=count_blocked(session, run),
        complete=not failed,
        repeats=run.repeats,
        simulated=run.simulated,
        waiver=run.waiver,
        suspects=session.exec(zeros.where(suspect)).one(),
        doubtful=session.exec(zeros.where(suspect | unread, col(Score.by_people).is_(None))).one(),
        strata={name: scores.score(rows) for name, rows in index.strata.items()},
        mean_over_strata=index.mean_over_strata(scores),
        weighted_to_traffic=index.weighted_to_traffic(scores),
        grade=scores.score(index.counted, graded=True) if is_graded else None,
        answered_instead=scores.answered_instead,
        sometimes=index.named(sometimes),
        sometimes_count=int(sometimes.sum()),
        every_time=scores.every_time(index.counted) if run.repeats > 1 else None,
        faults=dict(scores.faults.most_common()),
        traps=dict(scores.traps.most_common()),
        gate=_passes(gated) if gated else None,
        ranked_bounds=scores.bounds(index.ranked_on),
        criteria={name: each.score(index.counted) for name, each in scores.criteria.items()},
        assumes_judge=scores.assumes_judge,
        distrust=scores.distrust,
        sets_judge_aside=scores.sets_judge_aside,
        to_check=_to_check(scores),
    )


def _to_check(scores: RunScores) -> int:
    if not (checks := scores.checks):
        return 0
    return scores.sample_lacking if checks.drawn else min(checks.unchecked, USUAL_SAMPLE)


def _passes(strata: Sequence[Bounds]) -> bool | None:
    if all(each.assured >= GATE_PASS - 1e-12 for each in strata):
        return True
    return None if all(each.ceiling >= GATE_PASS - 1e-12 for each in strata) else False


@once_a_revision
def count_blocked(session: Session, run: Run) -> dict[str, int]:
    query = select(Reply.ending, func.count()).join(Score).where(Score.run_id == run.id)
    query = query.where(col(Reply.ending).in_(BLOCKED)).group_by(Reply.ending)
    return dict(session.exec(query).all())

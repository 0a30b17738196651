"""Two judges, or two versions of one, on the same rows: those that neither was tuned on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlmodel import Session

from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging import roster
from keyvalidation.judges.figures import agreement_on, beats_guessing, error_rates
from keyvalidation.judges.judged_items import BesidePeople, JudgedItem, JudgedTask, load_judged_task
from keyvalidation.judges.versions import measured_version
from keyvalidation.stats.detection import ErrorRates
from keyvalidation.stats.estimate import ALPHA, Estimate
from keyvalidation.stats.paired import paired_test
from keyvalidation.stats.table import Floats, coded
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Judge
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.wording import marked

MOST_FAILED = 0.05  # the share of rows with a failed call, past which there is no winner


@dataclass(frozen=True)
class ComparedJudge:
    judge: str
    version: int
    simulated: bool
    right: int
    only_right: int  # rows on which the other is wrong
    errors: ErrorRates | None
    beats_guessing: bool
    up_to_date: bool

    @property
    def reference(self) -> str:
        return f"{self.judge}@{self.version}"


@dataclass(frozen=True)
class JudgeComparison:
    """`difference` is the first judge's share of right verdicts, less the second's.

    Where it is `balanced`, the faults and the sound replies each count for half of that share.
    """

    task: str
    question: str | None
    judges: tuple[ComparedJudge, ComparedJudge]
    rows: int
    difference: Estimate
    p: float
    balanced: bool
    tries: int  # at the measuring rows, up to the later of these versions
    p_needed: float
    tuned_rows: int  # that are left out
    failed: int  # rows that are left out, since a call failed
    opened: bool  # mistakes on these rows were listed before a version was tuned
    corrected_labels: int

    @property
    def is_complete(self) -> bool:
        return self.failed <= MOST_FAILED * (self.rows + self.failed)

    @property
    def leader(self) -> ComparedJudge | None:
        """The judge that is significantly ahead."""
        if self.p > self.p_needed or not self.is_complete or not self.difference.value:
            return None
        return self.judges[self.difference.value < 0]

    @property
    def better(self) -> ComparedJudge | None:
        """A guess can lead a judge that is worse than guessing, and is no better judge for it."""
        return self.leader if self.leader and self.leader.beats_guessing else None

    def shown(self, one: ComparedJudge) -> str:
        is_one_judge = self.judges[0].judge == self.judges[1].judge
        return marked(
            one.reference if is_one_judge or one.version > 1 else one.judge, one.simulated
        )


def p_needed(tries: int) -> float:
    """Return the two-sided level of a try. A gain is one side, and those halves sum to 5% in all."""
    return 2 * ALPHA / (tries * (tries + 1)) if tries else ALPHA


def compare_judges(
    project: Project, task_name: str, question: str | None, references: Sequence[str]
) -> JudgeComparison:
    """Each reference is NAME or NAME@VERSION. This calls no model."""
    with read_task(project, task_name) as (session, whole):
        task = roster.one_question(whole, question)
        judges = [measured_version(session, task, each) for each in references]
        if len(judges) != 2 or judges[0].id == judges[1].id:
            raise AnswerkeyError(
                "Name two judges, or two versions such as NAME@2 and NAME@1.",
                code="bad_value",
                option="compare",
            )
        return compare_versions(session, task, *judges)


def compare_versions(
    session: Session, task: CurrentTask, first: Judge, second: Judge
) -> JudgeComparison:
    judged_task = load_judged_task(session, task, pair := [first, second])
    tuned = judged_task.tuned[first.id] | judged_task.tuned[second.id]
    drawn = (each for each in judged_task.items if not each.is_picked)
    shared = [one for one in drawn if one.people and len(one.verdicts) == len(pair)]
    untuned = [each for each in shared if each.group not in tuned]
    rows = [each for each in untuned if not any(one.error for one in each.verdicts.values())]
    rights = [rights_of(judged_task, each, rows) for each in pair]
    difference, p = _test(rights[0] - rights[1], weights_of(judged_task, rows), rows)
    tries = max(each.tried or 0 for each in pair)

    def side(judge: Judge, own: Floats, other: Floats) -> ComparedJudge:
        said = ((each, each.verdicts[judge.id].value) for each in rows)
        both = [BesidePeople(each, value, each.people or "") for each, value in said if value]
        errors = error_rates(judged_task, both)
        return ComparedJudge(
            *(judge.name, judge.version, judge.identity.get("simulated", False)),
            *(int(own.sum()), int((own > other).sum()), errors),
            beats_guessing(errors, agreement_on(judged_task, both)),
            roster.is_up_to_date(session, task, judge),
        )

    return JudgeComparison(
        task=task.name,
        question=task.asked_name or None,
        judges=(side(first, *rights), side(second, *rights[::-1])),
        rows=len(rows),
        difference=difference,
        p=p,
        balanced=judged_task.fails is not None,
        tries=tries,
        p_needed=p_needed(tries),
        tuned_rows=len(shared) - len(untuned),
        failed=len(untuned) - len(rows),
        opened=any(
            earlier.opened_at and earlier.id < each.id
            for each in pair
            for earlier in (roster.versions_of(session, task, each.name) if each.tuned_on else ())
        ),
        corrected_labels=sum(each.is_corrected for each in rows),
    )


def rights_of(judged_task: JudgedTask, judge: Judge, rows: Sequence[JudgedItem]) -> Floats:
    """Return 1 for each row that a judge gets right. It cannot gain by leaving hard rows unreadable."""
    said = ((each, each.verdicts.get(judge.id)) for each in rows)
    right = [
        judged_task.is_right(own.value if own else None, each.people or "") for each, own in said
    ]
    return np.array(right, dtype=float)


def weights_of(judged_task: JudgedTask, rows: Sequence[JudgedItem]) -> Floats | None:
    """Weigh faults and sound replies alike, so that every way of guessing scores a half.

    The weights average 1. There are none if the rows are all of one sort.
    """
    if not (fails := judged_task.fails):
        return np.ones(len(rows))
    is_fault = np.array([fails(each.people or "") for each in rows], dtype=bool)
    if is_fault.all() or not is_fault.any():
        return None
    share = float(is_fault.mean())
    return np.where(is_fault, 0.5 / share, 0.5 / (1 - share))


def _test(
    gains: Floats, weights: Floats | None, rows: Sequence[JudgedItem]
) -> tuple[Estimate, float]:
    if not rows:
        return Estimate.undefined("no row that people have settled can measure them both"), 1.0
    if weights is None:
        return Estimate.undefined("the rows need both a fault and a sound reply"), 1.0
    most, groups = float(weights.max()), coded(each.group for each in rows)
    scores, is_rare = gains * weights / most, weights > weights.min()
    found, ahead = paired_test(scores, groups), float(np.sign(scores.sum()))
    tests = [found]
    if is_rare.any() and ahead * scores[is_rare].sum() <= 0:
        # A lead that rests on the common sort of row may cost some of the rare sort, which a few
        # rows can fail to show. So it must also stand one imaginary loss there.
        tests.append(paired_test(np.append(scores, -ahead), np.append(groups, groups.max() + 1)))
    low = max(most * min(each.difference.low or 0 for each in tests), -1)
    high = min(most * max(each.difference.high or 0 for each in tests), 1)
    p = max(each.p if ahead * (each.difference.value or 0) > 0 else 1.0 for each in tests)
    return Estimate(float(most * scores.mean()), low, high), p

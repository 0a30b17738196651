"""Trying a mended version of a judge on the measuring rows, beside its current version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlmodel import Session

from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging import roster
from keyvalidation.grading.judging.items import ItemsToJudge, forecast_items, judge_items
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.inference.budget import Forecast
from keyvalidation.inference.cap import Budget, budget_for
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.responders import Responder
from keyvalidation.judges.comparison import JudgeComparison, compare_versions
from keyvalidation.judges.tuning import (
    MAX_WHY_CHARACTERS,
    RowParts,
    note_shown,
    remarks_on,
    row_parts,
    rows_shown,
)
from keyvalidation.judges.versions import find_version, reference_of
from keyvalidation.questions.briefs import Brief
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Judge, State
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.rows import find_row
from keyvalidation.wording import encodable, quoted, shorten

MAX_INSTRUCTIONS = 8000  # characters
MAX_EXAMPLES = 20


@dataclass(frozen=True)
class JudgeCalls:
    """Which judge is asked, where it is reached, and what that may cost."""

    reference: str  # NAME, or NAME@VERSION to start from that version
    question: str | None = None
    max_cost: float | None = None
    access: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Mending:
    """Changes to a version. An example with no reason gets people's notes and corrections."""

    instructions: str | None = None
    examples: Mapping[str, str | None] = field(default_factory=dict)
    dropped: Sequence[str] = ()  # examples


@dataclass(frozen=True)
class Tried:
    """The comparison has the new version first. It is not kept until someone says so."""

    comparison: JudgeComparison
    progress: Progress


@dataclass(frozen=True)
class Tuner:
    """A judge that can be asked again, with the rows that tune it and those that measure it."""

    current: ItemsToJudge  # its current version, about both parts
    start: Brief  # of the version that is mended
    parts: RowParts
    tuned_on: set[int]

    @property
    def task(self) -> CurrentTask:
        return self.current.task

    def asking(self, brief: Brief, items: Sequence[int] | None = None) -> ItemsToJudge:
        """A version with no instructions and no examples has learned nothing from any row."""
        tuned_on = self.tuned_on if brief.is_tuned else ()
        items = self.current.items if items is None else items
        return replace(self.current, brief=brief, items=items, tuned_on=tuned_on)


def model_of(project: Project, judge: Judge, access: Mapping[str, str | None]) -> Responder:
    """Find a judge's model, on the server where it was last asked unless another is named."""
    if judge.terms == roster.RECORDED:
        raise AnswerkeyError(
            f"The verdicts of {judge.name} came from a file, so it cannot be asked again. "
            "Ask a model to judge, and improve that.",
            code="judge_recorded",
        )
    name, given = judge.identity["name"], {at: each for at, each in access.items() if each}
    if judge.server and name not in project.settings.models:
        given.setdefault("api_base", judge.server)
    return find_judges(project, [name], **given)[0]


def as_asked(
    session: Session, task: CurrentTask, judge: Judge, model: Responder, items: Sequence[int]
) -> ItemsToJudge:
    """Ask a version about these items with its own instructions, examples and limit."""
    brief = roster.brief_of(session, task, judge)
    return ItemsToJudge(task, model, brief, items, judge.max_length, judge.caution, judge.tuned_on)


def load_tuner(project: Project, session: Session, whole: CurrentTask, calls: JudgeCalls) -> Tuner:
    task = roster.one_question(whole, calls.question)
    start = find_version(session, task, calls.reference)
    model, parts = model_of(project, start, calls.access), row_parts(session, task)
    if not (parts.tuning and parts.measuring):
        raise AnswerkeyError(
            f"{task.name} has too few settled rows to tune a judge on some and measure it on "
            "others. Have people label more.",
            code="too_few_rows",
        )
    versions = roster.versions_of(session, task, start.name)
    now = roster.current_version(session, task, start.name)
    current = as_asked(session, task, now, model, sorted(parts.tuning + parts.measuring))
    earlier = (item_id for each in versions for item_id in each.tuned_on)
    tuned_on = {*parts.tuning, *rows_shown(session, task), *earlier}
    return Tuner(current, roster.brief_of(session, task, start), parts, tuned_on)


def _mended(session: Session, tuner: Tuner, mending: Mending) -> Brief:
    task, start = tuner.task, tuner.start
    given = start.instructions if mending.instructions is None else mending.instructions
    if len(instructions := encodable(given).strip()) > MAX_INSTRUCTIONS:
        raise AnswerkeyError(
            f"A judge's instructions have at most {MAX_INSTRUCTIONS:,} characters.",
            code="too_large",
        )
    reasons = {each.row: each.why for each in start.examples}
    for name in dict.fromkeys(mending.dropped):
        if reasons.pop(name, None) is None:
            raise AnswerkeyError(
                f"{quoted(name)} is not one of its examples.", code="unknown_value"
            )
    examples = {}
    for name, why in (reasons | dict(mending.examples)).items():
        sampled = find_row(session, task, name)
        if name not in reasons and sampled.item.id in tuner.parts.measuring:
            raise AnswerkeyError(
                f"{quoted(name)} is a measuring row, and an example must be a tuning row.",
                code="measuring_row",
            )
        if sampled.item.id not in tuner.parts.tuning or sampled.row.state != State.SETTLED:
            raise AnswerkeyError(
                f"People have not settled {quoted(name)}, so it cannot be an example.",
                code="does_not_apply",
            )
        why = reasons.get(name, " ".join(remarks_on(task, sampled))) if why is None else why
        examples[sampled.item.id] = shorten(encodable(why).strip(), MAX_WHY_CHARACTERS)
    if len(examples) > MAX_EXAMPLES:
        raise AnswerkeyError(f"A judge has at most {MAX_EXAMPLES} examples.", code="too_large")
    brief = roster.make_brief(session, task, instructions, examples)
    if brief.fingerprint == tuner.current.brief.fingerprint:
        raise AnswerkeyError(
            "That is the judge's current version. Change its instructions or its examples.",
            code="nothing_changed",
        )
    return brief


def _planned(
    project: Project, task_name: str, calls: JudgeCalls, mending: Mending
) -> tuple[Tuner, Brief, Budget | None]:
    with read_task(project, task_name) as (session, task):
        tuner = load_tuner(project, session, task, calls)
        brief = _mended(session, tuner, mending)
    return tuner, brief, budget_for(calls.max_cost, [tuner.current.model])


def forecast_try(project: Project, task_name: str, calls: JudgeCalls, mending: Mending) -> Forecast:
    tuner, brief, _ = _planned(project, task_name, calls, mending)
    return forecast_items(project, [tuner.asking(brief), tuner.current])


def try_version(
    project: Project,
    task_name: str,
    calls: JudgeCalls,
    mending: Mending,
    watch: OnProgress | None = None,
) -> Tried:
    tuner, brief, budget = _planned(project, task_name, calls, mending)
    tuner.current.model.prepare()
    note_shown(project, tuner.task, tuner.parts.tuning)
    standing, progress = bring_current(project, tuner, watch, budget)
    tried = measure(project, tuner, brief, standing, watch, budget)
    progress.add(tried.progress)
    return replace(tried, progress=progress)


def bring_current(
    project: Project, tuner: Tuner, watch: OnProgress | None, budget: Budget | None
) -> tuple[int, Progress]:
    """Ask the current version whatever it lacks, as the question now stands. Return its id.

    Nobody chose this version for its result, so it is no try.
    """
    (judge_id,), progress = judge_items(project, [tuner.current], watch, budget)
    with project.write_task(tuner.task.name) as session:
        if (judge := session.get_one(Judge, judge_id)).shelved:
            roster.promote_judge(session, tuner.task, judge)
    return judge_id, progress


def measure(
    project: Project,
    tuner: Tuner,
    brief: Brief,
    standing: int,
    watch: OnProgress | None,
    budget: Budget | None,
) -> Tried:
    """Count the try before any call, so that one which is cut short has been counted too."""
    task, work = tuner.task, tuner.asking(brief)
    with project.write_task(task.name) as session:
        if not (judge := work.register(session)).tried and judge.version > 1:
            roster.count_try(session, task, judge)
            what = f"the measuring rows with {reference_of(judge)}, as try {judge.tried}"
            add_history(session, task.name, "judged", what)
    (judge_id,), progress = judge_items(project, [work], watch, budget)
    with project.read() as session:
        new, old = (session.get_one(Judge, each) for each in (judge_id, standing))
        return Tried(compare_versions(session, task, new, old), progress)

"""Naming a judge's versions, making one the current one, and choosing the judge for a freeze."""

from dataclasses import dataclass
from typing import Literal

from sqlmodel import Session

from keyvalidation.datasets.gates import accepted_rows
from keyvalidation.datasets.judges import chosen_judge, measured_judges
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.grading.judging import roster
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Judge
from keyvalidation.tasks.current import CurrentTask, read_task, write_task
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.validation.tally import bring_up_to_date
from keyvalidation.wording import listed, quoted


@dataclass(frozen=True)
class NextFreeze:
    """The judge that a freeze would take now. A choice has `lapsed` if it cannot be taken."""

    judge: str | None
    why: Literal["chosen", "default", "best", "lapsed", "none"]
    shown: str | None = None


def reference_of(judge: Judge) -> str:
    return f"{judge.name}@{judge.version}"


def find_version(session: Session, task: CurrentTask, reference: str) -> Judge:
    """`reference` is NAME@VERSION, NAME for its current version, or NAME@latest for its last try."""
    current = {each.name: each for each in roster.task_judges(session, task)}
    if not current:
        raise AnswerkeyError(
            f"No judge has seen {task.asked_name or task.name}.", code="not_judged"
        )
    name, _, number = (reference := reference.strip()).rpartition("@")
    if reference in current or name not in current:
        require_known(None, reference, current)
        return current[reference]
    versions = {str(each.version): each for each in roster.versions_of(session, task, name)}
    if number == "latest":
        return max(versions.values(), key=lambda each: (each.tried or 0, not each.shelved))
    if not (found := versions.get(number.removeprefix("v"))):
        raise AnswerkeyError(
            f"{name} has no version {quoted(number)}. It has {listed(versions, 12)}.",
            code="unknown_value",
        )
    return found


def is_draft(judge: Judge) -> bool:
    """Whether a version was only asked about tuning rows, so that nothing has measured it."""
    return judge.tried == 0


def measured_version(session: Session, task: CurrentTask, reference: str) -> Judge:
    if is_draft(judge := find_version(session, task, reference)):
        raise AnswerkeyError(
            f"{reference_of(judge)} is a draft that has seen only tuning rows.",
            code="judge_untried",
            judge=reference_of(judge),
        )
    return judge


def use_version(project: Project, task_name: str, question: str | None, reference: str) -> str:
    """Make a version its judge's current one, which keeps it or goes back to it. Return its name."""
    with write_task(project, task_name) as (session, whole):
        task = roster.one_question(whole, question)
        judge = measured_version(session, task, reference)
        if judge.shelved:
            roster.make_current(session, task, judge)
            on = f", on {task.asked_name}" if task.asked else ""
            add_history(session, task.name, "changed", f"the judge to {reference_of(judge)}{on}")
            revise_task(whole)
        return reference_of(judge)


def choose_judge(project: Project, task_name: str, name: str | None) -> None:
    """Name the judge that freezes take. With None they take the project's default, or the best."""
    with write_task(project, task_name) as (session, task):
        if not task.criteria:
            raise AnswerkeyError(
                f"{task.name} has no criteria, so no judge is frozen with it.",
                code="does_not_apply",
            )
        if name is not None:
            _require_judged_everywhere(session, task, name := name.strip())
        if task.record.judge != name:
            task.record.judge = name
            add_history(session, task.name, "changed", f"the chosen judge to {name or 'none'}")
            revise_task(task)


def _require_judged_everywhere(session: Session, task: CurrentTask, name: str) -> None:
    current = {own.finding: roster.task_judges(session, own) for own in task.criteria}
    require_known("choose", name, sorted({one.name for own in current.values() for one in own}))
    fit = {
        own.finding
        for own in task.criteria
        for one in current[own.finding]
        if one.name == name and roster.is_up_to_date(session, own, one)
    }
    if lacking := [each for each in current if each not in fit]:
        raise AnswerkeyError(
            f"{name} has not judged {listed(lacking)} as it now stands. Ask it first.",
            code="judge_incomplete",
        )


def next_freeze(project: Project, task_name: str) -> NextFreeze | None:
    """Return None for a task that has no criteria, and so freezes no judge."""
    with read_task(project, task_name) as (session, task):
        if not task.criteria:
            return None
    bring_up_to_date(project, task_name)
    with read_task(project, task_name) as (session, task):
        rows = list(accepted_rows(session, task, ())) or accepted_rows(session, task, ["vote"])
        judges = measured_judges(session, task, [each.sampled for each in rows])
        chosen, default = task.record.judge, project.settings.judge
        if not (found := chosen_judge(task, judges, default)):
            return NextFreeze(chosen, "lapsed" if chosen else "none", chosen)
        if chosen:
            return NextFreeze(found.name, "chosen", found.shown)
        return NextFreeze(found.name, "default" if found.name == default else "best", found.shown)

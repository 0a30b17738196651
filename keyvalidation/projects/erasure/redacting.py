"""Redacting what a task has stored. Its items keep their ids, labels, decisions, votes and scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlmodel import Session, col, select

from keyvalidation.content.types import subject_of
from keyvalidation.datasets.erased import release_versions
from keyvalidation.datasets.versions import stored_manifests
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.redaction.policy import Policy, Selection
from keyvalidation.intake.redaction.redactor import Redactor
from keyvalidation.projects.erasure import quotations, reach
from keyvalidation.projects.erasure.stored_text import TaskRedaction
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import MADE_FROM, Item, Job, Run, Task
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.wording import counted


@dataclass
class Redacted:
    """Each count is of what has changed. `items` are by task, with those that quote the task's."""

    redacted: dict[str, int] = field(default_factory=dict)  # values in the items, by kind
    items: dict[str, int] = field(default_factory=dict)
    labels: int = 0
    replies: int = 0
    rejected: int = 0  # rows in `rejected/`
    ids: int = 0  # that hold such a value, and stay as they are
    versions: list[str] = field(default_factory=list)  # folders that still hold the values
    backups: list[str] = field(default_factory=list)  # in the project's folder, which may too
    other_tasks: list[str] = field(default_factory=list)  # that have the same text


def redact(
    project: Project, task_name: str, kinds: Sequence[str], patterns: Sequence[str], dry_run: bool
) -> Redacted:
    """Replace these kinds of value for good, and in the task's later imports."""
    if (chosen := Selection.of(kinds, patterns, None)) == Selection():
        raise AnswerkeyError("Name a kind to redact, or give a pattern.", code="nothing_chosen")
    result = Redacted()
    with reach.erasing(project, dry_run) as (session, _):
        task = load_task(session, task_name)
        policy = Policy.of(session, task.record).adding(chosen)
        own = TaskRedaction(session, task, redactor := Redactor(policy.salt, chosen.rules()))
        own.read(each for each in reach.every_item(session) if each.task_id == task.id)
        for each in (own, *_quoting(session, own, redactor, result)):
            _apply(project, each, result)
        result.redacted, result.ids = dict(sorted(own.values.items())), own.ids
        task.record.redaction = policy.stored()
        revise_task(task)
        record = Task.model_validate(task.record)
    result.backups = reach.own_backups(project) if result.items else []
    result.rejected = reach.change_rejected(project, record, own.plain.own, dry_run)
    if not dry_run:  # even if nothing changed, so that doing it again finishes what was cut short
        reach.scrub_database(project, "The values are redacted", redacted=result)
    return result


def _quoting(
    session: Session, source: TaskRedaction, redactor: Redactor, result: Redacted
) -> list[TaskRedaction]:
    """Read the items that were made from the task's. Note the tasks that only have the same text."""
    made, others = defaultdict(list), set()
    names = dict(session.exec(select(Task.id, Task.name)).all())
    for item in (each for each in reach.every_item(session) if each.task_id != source.task.id):
        if item.meta.get(MADE_FROM) in source.by_subject:
            made[names[item.task_id]].append(item)
        elif not item.voided_by and subject_of(item.content) in source.new_subjects:
            others.add(names[item.task_id])
    result.other_tasks = sorted(others)
    found = [
        TaskRedaction(session, load_task(session, name, shows_nothing=True), redactor)
        for name in made
    ]
    for each in found:
        each.read(made[each.task.name], source)
    return found


def _apply(project: Project, work: TaskRedaction, result: Redacted) -> None:
    session, task = work.session, work.task
    result.versions += release_versions(project, session, task, work.frozen_row)
    digests = [each["digest"] for each in stored_manifests(session, task)]
    runs = set(session.exec(select(Run.id).where(col(Run.dataset).in_(digests))))
    quotations.redact_scores(session, runs, work.by_name.__getitem__)
    for job in session.exec(select(Job).where(Job.task == task.name)).all():
        job.said, job.warnings = work.plain.text([job.said, job.warnings])
    if work.write():
        reach.drop_copies(session, task, work.new_strata_values())
        add_history(session, task.name, "redacted", counted(len(work.changed), "item"))
    result.items |= {task.name: len(work.changed)} if work.changed else {}
    result.labels += work.labels
    result.replies += work.replies


def redact_returning(session: Session, task: CurrentTask, newer_than: int) -> None:
    """Redact the items of undone imports that have just come again with placeholders.

    They then have the same text as the new ones, which can take over their labels.
    """
    if not (task.record.redaction and (withdrawn := list(reach.every_item(session, task.id)))):
        return
    policy = Policy.of(session, task.record)
    redactor = Redactor(policy.salt, policy.now.rules())
    (trial := TaskRedaction(session, task, redactor)).read(withdrawn)
    if not trial.new_subjects:
        return
    new = select(Item.content).where(Item.task_id == task.id, Item.id > newer_than)
    arrived = set(map(subject_of, session.exec(new.execution_options(yield_per=5000))))
    (work := TaskRedaction(session, task, redactor)).read(
        item
        for item in withdrawn
        if any(
            trial.new_subjects.get(subject_of(each)) in arrived
            for each in trial.by_item[item.id].contents
        )
    )
    if work.by_item:
        work.write()

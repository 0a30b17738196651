"""From a file to a sampled task and its annotators' links, in one step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.first_row import Reading
from keyvalidation.intake.importing import Importer, ImportResult
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.sampling import SampleRequest, SampleResult
from keyvalidation.labeling.form_files import FormFile, starting_form
from keyvalidation.labeling.tasks import add_task
from keyvalidation.labeling.team import add_people, given_tasks
from keyvalidation.people.directory import list_people
from keyvalidation.people.links import Invitation
from keyvalidation.projects.guessing import ties_sentence
from keyvalidation.projects.items import (
    USUAL_SAMPLE,
    first_sample_size,
    import_items,
    sample_task,
    strata_choices,
)
from keyvalidation.projects.proposals import FileJob, job_of, propose, task_name_for
from keyvalidation.projects.task_changes import delete_task
from keyvalidation.questions import find_kind
from keyvalidation.questions.base import Kind
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Role
from keyvalidation.tasks.current import CurrentTask

ANNOTATORS = 2


@dataclass(frozen=True)
class NewTask:
    name: str
    form: str | FormFile | None = None  # a starting form goes by its name
    labels: Sequence[str] = ()  # without a form. With none, people write the answer
    rows: int | None = USUAL_SAMPLE  # with None, every item
    people: Sequence[str] = ()  # to invite
    guideline: str = ""  # in place of the form's own
    by: str | None = None  # what the sample is stratified by, in place of a column "stratum"
    kind_name: str | None = None  # without a form. By default it follows from the labels

    @property
    def start(self) -> FormFile | None:
        return starting_form(self.form) if isinstance(self.form, str) else self.form

    @property
    def kind(self) -> Kind:
        if start := self.start:
            return start.form.task_kind
        return find_kind(self.kind_name or ("label" if self.labels else "answer"))


@dataclass(frozen=True)
class StartedTask:
    task: str
    imported: ImportResult
    sample: SampleResult
    invitations: list[Invitation]


def free_annotators(project: Project) -> list[str]:
    """Name those whose links will lead to a new task."""
    given = given_tasks(project)
    return [
        each.shown
        for each in list_people(project)
        if each.role == Role.ANNOTATOR and each.access == "active" and each.name not in given
    ]


def usual_people(project: Project) -> dict[str, str]:
    """Return a free name for each annotator that a new task lacks, by "first" and "second"."""
    taken = [each.name for each in list_people(project)]
    places = ("first", "second")[len(free_annotators(project)) :]
    return {place: task_name_for(f"{place}-annotator", taken) for place in places}


def as_proposed(
    project: Project, new: NewTask, items: ImportRequest
) -> tuple[NewTask, ImportRequest]:
    """Fill in whatever the two leave open, as Home does."""
    if not items.file.can_be_read_twice:
        raise AnswerkeyError(
            "The file is read twice, so it cannot be a pipe. Save it first.", code="unreadable_file"
        )
    proposal = propose(replace(items.file, format=items.format), items.question).under(items)
    if new.form or new.labels or new.kind_name:
        job = job_of(new.kind, bool(new.form))
    elif (job := proposal.job) == FileJob.CHECK_KEYS:
        raise AnswerkeyError(
            f"{items.file.name} has answers already, in the column {proposal.columns['key']}.",
            code="has_keys",
            path=str(items.file.path),
        )
    else:
        new = replace(new, form=proposal.form_for(job))
    if ties := proposal.ties_for(job):
        raise AnswerkeyError(
            f"{items.file.name}: {ties_sentence(ties)}",
            code="columns_tied",
            field=next(iter(ties)),
            column=next(iter(ties.values()))[0],
        )
    if not (new.form or new.labels or new.kind_name) and "label" in proposal.columns:
        new = replace(new, labels=proposal.labels)
    name = new.name or task_name_for(items.file.name)
    unmapped = [*items.unmapped, *(each for each in proposal.unmapped if each not in items.mapping)]
    mapping = proposal.mapping_for(job) | dict(items.mapping)
    free = free_annotators(project)  # as an earlier start of the same file leaves them
    people = [each for each in new.people or usual_people(project).values() if each not in free]
    return (
        replace(new, name=name, people=people),
        replace(items, mapping=mapping, unmapped=unmapped, images=items.images or proposal.images),
    )


def preview_start(project: Project, new: NewTask, items: ImportRequest) -> Reading:
    """Read the file as the new task would, try the names, and keep nothing."""
    items = replace(items, needs_its_files=True)
    with project.write() as session:
        add_people(project.within(session), new.people)
        session.rollback()
    with project.write_task(new.name) as session:
        reading = Importer(session, _add(project.within(session), new), items).run(session).reading
        session.rollback()
    return reading


def start_task(
    project: Project,
    new: NewTask,
    items: ImportRequest,
    progress: Callable[[int], None] | None = None,
) -> StartedTask:
    """If any step fails or is stopped, no task and no person is left behind."""
    items = replace(items, needs_its_files=True)
    _add(project, new)
    try:
        imported = import_items(project, new.name, items, progress=progress)
        by = new.by or strata_choices(project, new.name)[0]
        size = new.rows and first_sample_size(project, new.name, imported.imported, by, new.rows)
        sample = sample_task(project, new.name, SampleRequest(size, by))
        invitations = add_people(project, new.people)
    except BaseException:
        delete_task(project, new.name)
        raise
    return StartedTask(new.name, imported, sample, invitations)


def _add(project: Project, new: NewTask) -> CurrentTask:
    form, guideline = (start.form, start.guideline) if (start := new.start) else (None, "")
    guideline = new.guideline or guideline
    return add_task(project, new.name, new.kind.name, new.labels, guideline, ANNOTATORS, form=form)

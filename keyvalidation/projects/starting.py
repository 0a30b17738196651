"""From a file to a sampled task and its annotators' links, in one step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from keyvalidation.intake.first_row import Reading
from keyvalidation.intake.importing import Importer, ImportResult
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.sampling import SampleRequest, SampleResult
from keyvalidation.labeling.form_files import FormFile, starting_form
from keyvalidation.labeling.tasks import add_task
from keyvalidation.labeling.team import add_person, given_tasks
from keyvalidation.people.directory import list_people
from keyvalidation.people.links import Invitation
from keyvalidation.projects.items import (
    USUAL_SAMPLE,
    first_sample_size,
    import_items,
    sample_task,
    strata_choices,
)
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
    form: str | None = None  # a starting form's name
    labels: Sequence[str] = ()  # without a form. With none, people write the answer
    rows: int = USUAL_SAMPLE
    people: Sequence[str] = ()  # to invite

    @property
    def start(self) -> FormFile | None:
        return starting_form(self.form) if self.form else None

    @property
    def kind(self) -> Kind:
        if start := self.start:
            return start.form.task_kind
        return find_kind("label" if self.labels else "answer")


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


def preview_start(project: Project, new: NewTask, items: ImportRequest) -> Reading:
    """Read the file as the new task would, try the names, and keep nothing."""
    with project.write() as session:
        _invite(project.within(session), new)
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
    _add(project, new)
    try:
        imported = import_items(project, new.name, items, progress=progress)
        by = strata_choices(project, new.name)[0]
        size = first_sample_size(project, new.name, imported.imported, by, new.rows)
        sample = sample_task(project, new.name, SampleRequest(size, by))
        with project.write() as session:
            invitations = _invite(project.within(session), new)
    except BaseException:
        delete_task(project, new.name)
        raise
    return StartedTask(new.name, imported, sample, invitations)


def _add(project: Project, new: NewTask) -> CurrentTask:
    form, guideline = (start.form, start.guideline) if (start := new.start) else (None, "")
    return add_task(project, new.name, new.kind.name, new.labels, guideline, ANNOTATORS, form=form)


def _invite(project: Project, new: NewTask) -> list[Invitation]:
    return [add_person(project, name) for name in new.people]

"""Items arriving in a task, by import or by sampling, with what that means for its labels and round."""

from collections.abc import Callable, Collection
from functools import partial

from sqlmodel import Session

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake import groups
from keyvalidation.intake.bad_rows import write_rejected
from keyvalidation.intake.importing import ImportResult
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.recipes import FileRecipe, last_recipe
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.sampling import (
    DEFAULT_FIELD,
    SamplePlan,
    SampleRequest,
    SampleResult,
    known_fields,
    plan_picks,
    plan_sample,
    prepare_draw,
    store_draw,
)
from keyvalidation.intake.staging import staged_import
from keyvalidation.intake.strata import CLUSTER, DERIVED, latest_sample
from keyvalidation.labeling.label_files import LabelSource, store_labels
from keyvalidation.labeling.rounds import admit_new_rows
from keyvalidation.projects.erasure.redacting import redact_returning
from keyvalidation.projects.imports import bring_back_work
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.tasks.current import CurrentTask, load_task, read_task
from keyvalidation.tasks.revisions import (
    again_if_changed,
    require_revision,
    revise_task,
    task_revision,
)
from keyvalidation.wording import counted

USUAL_SAMPLE = 200


def import_items(
    project: Project,
    task_name: str,
    request: ImportRequest,
    source: LabelSource = "imported",
    progress: Callable[[int], None] | None = None,
    dry_run: bool = False,
    on_wait: Callable[[], None] | None = None,
) -> ImportResult:
    """`source` says who made any labels that the file brings. Imports into one task take turns."""
    on_wait = on_wait or (lambda: progress(0) if progress else None)
    with staged_import(project, task_name, request, on_wait) as staged:
        staged.read_file(progress)
        importer = staged.importer
        with project.write_task(task_name) as session:
            task, result = staged.finish(session)
            redact_returning(session, task, importer.newest)
            result.returned = bring_back_work(session, task, importer.newest)
            result.labels = store_labels(
                session, task, request.file.name, importer.labels(session), source
            ).imported
            if importer.group_column not in (None, task.record.group_by):
                result.grouped = _group_by(session, task, importer.group_column)
            if dry_run:
                session.rollback()
            elif importer.bad:
                path = project.root / "rejected" / task.name / f"{request.file.name}.jsonl"
                write_rejected(importer.bad, importer.redaction, path)
                result.rejected_file = str(path)
    return result


def recipe_to_reuse(project: Project, task_name: str, file: InputFile) -> FileRecipe | None:
    """Return the choices of the task's last import, if they suit this file."""
    with read_task(project, task_name) as (session, task):
        last = last_recipe(session, task)
    return last if last and last.choices and last.fits(ImportRequest(file)) else None


def _group_by(session: Session, task: CurrentTask, column: str | None) -> groups.GroupCounts | None:
    task.record.group_by = column
    revise_task(task)
    add_history(session, task.name, "changed", f"the column to group by: {column}")
    sample = latest_sample(session, task.id)
    return groups.regroup(session, task.id) if sample and sample.size <= groups.MAX_ROWS else None


def strata_choices(project: Project, task_name: str) -> list[str | None]:
    """What the task can be sampled by. Once it has a sample, that is settled."""
    with read_task(project, task_name) as (session, task):
        if sample := latest_sample(session, task.id):
            return [sample.strata["by"]]
        fields = known_fields(session, task)
        default = DEFAULT_FIELD if DEFAULT_FIELD in fields else None
        return list(dict.fromkeys([default, *fields, *DERIVED]))


def preview_sample(project: Project, task_name: str, request: SampleRequest) -> SampleResult:
    with project.read() as session:
        return plan_sample(session, load_task(session, task_name), request).result


def first_sample_size(
    project: Project, task_name: str, items: int, by: str | None, wanted: int = USUAL_SAMPLE
) -> int:
    """Many strata need more rows than are `wanted`. Finding that out reads every item."""
    size = min(items, wanted)
    try:
        if size < items and by and by != CLUSTER:
            preview_sample(project, task_name, SampleRequest(size, by))
    except AnswerkeyError as error:
        return int(error.facts.get("least", size))
    return size


def usual_sample_size(project: Project, task_name: str, by: str | None) -> int:
    """Return the size of a first sample for which none is given."""
    with read_task(project, task_name) as (session, task):
        if sample := latest_sample(session, task.id):
            raise AnswerkeyError(
                f"{task.name} has a sample of {counted(sample.size, 'row')} already.",
                code="size_needed",
            )
        items = task.record.items
    by = by or strata_choices(project, task_name)[0]
    return first_sample_size(project, task_name, items, by) or USUAL_SAMPLE


def sample_task(project: Project, task_name: str, request: SampleRequest) -> SampleResult:
    return _add_rows(project, task_name, partial(plan_sample, request=request))


def pick_items(project: Project, task_name: str, item_ids: Collection[int]) -> int:
    """Add these items to the sample, as rows that stand for no traffic. Return how many were new."""
    return _add_rows(project, task_name, partial(plan_picks, item_ids=item_ids)).added


def _add_rows(
    project: Project, task_name: str, plan: Callable[[Session, CurrentTask], SamplePlan]
) -> SampleResult:
    def attempt() -> SampleResult:
        with read_task(project, task_name) as (session, task):
            revision = task_revision(session, task)
            draw = prepare_draw(session, task, plan(session, task))
        with project.write_task(task_name) as session:
            require_revision(session, task := load_task(session, task_name), revision)
            result = store_draw(session, task, draw)
            admit_new_rows(session, task)
            add_history(session, task.name, "sampled", counted(result.added, "row"))
            return result

    return again_if_changed(attempt)

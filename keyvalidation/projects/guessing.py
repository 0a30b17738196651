"""Reading a file by the columns that Home would propose, where it is otherwise refused.

Nobody confirms these guesses, so a column is taken only if it alone has one of its field's usual names.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading.records import is_named_in
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.projects.proposals import FileJob, job_of, propose
from keyvalidation.store.project import Project
from keyvalidation.tasks.current import read_task
from keyvalidation.wording import listed, quoted

_Result = TypeVar("_Result")
_FOR_LACK_OF_A_COLUMN = ("unmapped_column", "no_keys")


@dataclass(frozen=True)
class Wanted:
    """What a file is read for."""

    job: FileJob
    has_labels: bool  # only then may a column of categories be its keys


def wanted_by(project: Project, task_name: str) -> Wanted:
    """A task with no annotators takes its keys from the file, as a check does."""
    with read_task(project, task_name) as (_, task):
        job = job_of(task.kind, bool(task.form))
        is_keyed = job == FileJob.LABEL_INPUTS and not task.record.annotators
        return Wanted(FileJob.CHECK_KEYS if is_keyed else job, bool(task.scheme.labels))


def with_guesses(
    items: ImportRequest, wanted: Wanted, read: Callable[[ImportRequest], _Result]
) -> tuple[_Result, dict[str, str]]:
    """Return what `read` gives, and the column of each field that had to be guessed.

    `read` must leave nothing behind when it fails. A file that it takes as it is gets no guess.
    """
    try:
        return read(items), {}
    except AnswerkeyError as error:
        if error.code not in _FOR_LACK_OF_A_COLUMN or not items.file.can_be_read_twice:
            raise
        if not (guessed := _sure_columns(items, wanted, error)):
            raise
    return read(replace(items, mapping={**guessed, **items.mapping})), guessed


def _sure_columns(items: ImportRequest, wanted: Wanted, refusal: AnswerkeyError) -> dict[str, str]:
    try:
        proposal = propose(replace(items.file, format=items.format), items.question)
    except AnswerkeyError:
        return {}
    sure, taken = {}, list(items.mapping.values())
    usual = dict(proposal.rivals)
    if wanted.has_labels and not usual["key"]:
        usual["key"] = usual["label"]
    for field, column in proposal.mapping_for(wanted.job).items():
        if field in (*items.mapping, *items.unmapped) or is_named_in(column, taken):
            continue
        rivals = [each for each in usual.get(field, [column]) if not is_named_in(each, taken)]
        if rivals[1:]:
            raise AnswerkeyError(
                f"{items.file.name}: the {field} could be in any of the columns "
                f"{listed(map(quoted, rivals))}. Name the one that holds it.",
                code=refusal.code,
                option=field,
                **({"column": refusal.facts["column"]} if "column" in refusal.facts else {}),
            )
        if rivals == [column]:
            sure[field] = column
    return sure

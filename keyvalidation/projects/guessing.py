"""Reading a file by the columns that Home would propose, where it is otherwise refused.

Nobody confirms these guesses, so a column is taken only if it alone is named like its field.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading.records import is_named_in
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.projects.proposals import OWN_FIELDS, FileJob, job_of, propose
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
    except AnswerkeyError as error:
        if error.code == "empty_file":
            raise
        return {}
    sure, ties, taken = {}, {}, list(items.mapping.values())
    usual = dict(proposal.rivals)
    inputs = usual["input"]
    if refusal.facts.get("column") == "input" and inputs and set(inputs) <= set(proposal.blank):
        raise AnswerkeyError(
            f"{items.file.name}: the column {quoted(inputs[0])} is empty, and no other is named "
            "like the input.",
            code=refusal.code,
            column="input",
        )
    if wanted.has_labels and not usual["key"]:
        usual["key"] = usual["label"]
    for field, column in proposal.mapping_for(wanted.job).items():
        if field in (*items.mapping, *items.unmapped) or is_named_in(column, taken):
            continue
        rivals = [each for each in usual.get(field, [column]) if not is_named_in(each, taken)]
        if rivals[1:]:
            ties[field] = rivals
        elif rivals == [column]:
            sure[field] = column
    lacking = [
        field
        for field in ("input", *OWN_FIELDS[wanted.job])
        if field not in (*items.mapping, *items.unmapped) and not usual.get(field)
    ]
    # The refusal names one missing column. Whatever else is missing is said with it.
    others = [each for each in lacking if each != refusal.facts.get("column")]
    is_input_missing = "input" in lacking and refusal.facts.get("column") == "input"
    if ties or (is_input_missing and others):
        said = [str(refusal) if is_input_missing else f"{items.file.name}:"]
        said += [ties_sentence(ties)] if ties else []
        said += [f"No column is named like the {each} either." for each in others]
        facts = {"column": refusal.facts["column"]} if "column" in refusal.facts else {}
        option = next(iter(ties)) if len(ties) == 1 and not lacking else None
        raise AnswerkeyError(" ".join(said), code=refusal.code, option=option, **facts)
    return sure


def ties_sentence(ties: Mapping[str, Sequence[str]]) -> str:
    return " ".join(
        f"The {field} could be in any of the columns {listed(map(quoted, columns))}."
        for field, columns in ties.items()
    )

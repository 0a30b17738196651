"""What needs no project: agreement among a table of labels, and checking a table's keys."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

import pandas as pd

from keyvalidation.api.results import Agreed, CheckedKeys, with_advice
from keyvalidation.api.tables import Table, TableWithChoices, as_file, saved
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.intake.columns import column_list
from keyvalidation.intake.published.habits import Habits
from keyvalidation.intake.reading.records import ReadOptions, as_text
from keyvalidation.intake.recipes import FileRecipe
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.labeling.agreement.files import file_agreement
from keyvalidation.labeling.tables.layouts import LayoutName, TableRequest
from keyvalidation.projects.key_checks import KeyCheckRequest, prepare_check
from keyvalidation.projects.key_findings import KeyFindings
from keyvalidation.projects.returned_files import findings_to_return
from keyvalidation.reports.blocks import Surface
from keyvalidation.reports.keys import key_check as reports
from keyvalidation.reports.keys.key_check_files import COLUMNS, left_uncorrected, row_edits
from keyvalidation.reports.keys.voting import vote_warnings
from keyvalidation.reports.labels.agreement import agreement_blocks, agreement_json
from keyvalidation.reports.reading import reading_blocks, reading_warnings
from keyvalidation.store.project import project_or_new
from keyvalidation.validation.vote import hold_vote
from keyvalidation.validation.vote_request import VoteRequest
from keyvalidation.wording import quoted

Level = Literal["nominal", "ordinal", "interval", "ratio"]
Names = str | Sequence[str]
_FOLDER = Path("checked-keys.answerkey")
_SHOWN = 10


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(map(str, names))


@with_advice()
def read_as(
    table: Table,
    *,
    format: str | None = None,
    records: str | None = None,
    where: Names = (),
    join: Table | None = None,
    map: Mapping[object, object] | None = None,
    recipe: str | os.PathLike[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    **columns: Names,
) -> TableWithChoices:
    """Say how a table is to be read. Every function that takes a table takes the result."""
    if odd := next((each for each in as_list(where) if "=" not in each), None):
        raise AnswerkeyError(f"where: {quoted(odd)} should be COLUMN=VALUE.", code="bad_value")
    options = ReadOptions(
        encoding=encoding,
        sheet=sheet,
        records=records,
        where=tuple(as_list(where)),
        maps={as_text(old): as_text(new) for old, new in (map or {}).items()},
    )
    other = None if join is None else as_file(join)
    file = replace(
        as_file(table), options=options, join=other, columns=_mapping(columns), format=format
    )
    if recipe is None or recipe == "none":
        return TableWithChoices(file, FileRecipe())
    return TableWithChoices(file, FileRecipe.read(as_file(recipe)))


def _mapping(columns: Mapping[str, Names]) -> dict[str, str]:
    return {
        field: column_list(as_list(each)) if isinstance(each, list | tuple) else str(each)
        for field, each in columns.items()
    }


def import_request(
    table: Table,
    columns: dict[str, Names],
    habits: Habits,
    as_is: bool,
    unmap: Names,
    skip_bad: bool,
    redact: Names,
    redact_pattern: Names,
    image: Names,
    fetch_urls: bool,
    fetch_from: Names,
) -> ImportRequest:
    first = habits.first_index
    require_known("key-index", None if first is None else str(first), ("0", "1"))
    file = table.file if isinstance(table, TableWithChoices) else as_file(table)
    request = ImportRequest(
        file,
        {**file.columns, **_mapping(columns)},
        file.format,
        as_is=as_is,
        reuses_recipe=not isinstance(table, TableWithChoices),
        skip_bad=skip_bad,
        unmapped=as_list(unmap),
        habits=habits,
        redact=[kind.strip() for each in as_list(redact) for kind in each.split(",")],
        redact_patterns=as_list(redact_pattern),
        images=as_list(image),
        fetch_urls=fetch_urls,
        fetch_from=as_list(fetch_from),
    )
    return table.recipe.under(request) if isinstance(table, TableWithChoices) else request


def table_request(
    layout: LayoutName | None,
    item: str | None,
    annotator: str | None,
    label: str | None,
    annotator_columns: Names,
    gap: Names,
    as_is: bool,
) -> TableRequest:
    require_known("layout", layout, get_args(LayoutName))
    return TableRequest(
        layout, item, annotator, label, as_list(annotator_columns), as_list(gap), as_is=as_is
    )


@with_advice()
def agreement(
    frame: Table,
    *,
    level: Level | None = None,
    layout: LayoutName | None = None,
    item: str | None = None,
    annotator: str | None = None,
    label: str | None = None,
    annotator_columns: Names = (),
    gap: Names = (),
    set_separator: str | None = None,
    scale: Sequence[str] = (),
    question: str | None = None,
    as_is: bool = False,
) -> Agreed:
    """How far the annotators of a table of labels agree."""
    require_known("level", level, get_args(Level))
    request = table_request(layout, item, annotator, label, annotator_columns, gap, as_is)
    request, file = replace(request, set_separator=set_separator, question=question), as_file(frame)
    order = as_list(scale)
    try:
        detail, reading = file_agreement(file, level, request, order)
    except AnswerkeyError as error:
        # A DataFrame needs no column of items, since its index tells them apart.
        columns = list(map(str, frame.columns)) if isinstance(frame, pd.DataFrame) else None
        if columns is None or error.facts.get("columns") != ",".join(columns):
            raise
        detail, reading = file_agreement(
            file, level, replace(request, annotator_columns=columns), order
        )
    return Agreed.of(agreement_json(detail, reading))._shown_as(*agreement_blocks(detail, reading))


@with_advice()
def check_keys(
    frame: Table,
    models: Sequence[str],
    *,
    replies: Table | None = None,
    folder: str | os.PathLike[str] | None = None,
    max_cost: float | None = None,
    second_look: str | None = None,
    judge: Names = (),
    api_base: str | None = None,
    labels: Sequence[str] = (),
    key_index: int | None = None,
    several: bool = False,
    unmap: Names = (),
    skip_bad: bool = False,
    shuffle: bool = False,
    as_is: bool = False,
    redact: Names = (),
    redact_pattern: Names = (),
    image: Names = (),
    fetch_urls: bool = False,
    fetch_from: Names = (),
    heldout: bool = False,
    reason: str | None = None,
    **columns: Names,
) -> CheckedKeys:
    """Have three models test the keys of a table. `columns` name its fields, as in
    input="question".

    Outside a project, replies are stored in `folder`, by default `checked-keys.answerkey`. The
    result's `to_frame()` is your own table with four more columns.
    """
    items = import_request(
        frame,
        columns,
        Habits(key_index, several, shuffle=shuffle),
        as_is,
        unmap,
        skip_bad,
        redact,
        redact_pattern,
        image,
        fetch_urls,
        fetch_from,
    )
    recorded = None if replies is None else as_file(replies)
    vote = VoteRequest(
        as_list(models), recorded, api_base, judges=as_list(judge), second_look=second_look
    )
    with tempfile.TemporaryDirectory() as scratch:
        request = KeyCheckRequest(
            replace(items, file=saved(items.file, Path(scratch)), reuses_recipe=False),
            labels=as_list(labels),
        )
        with project_or_new(Path(folder) if folder else None, _FOLDER) as project:
            prepared = prepare_check(project, request, vote, max_cost)
        result = hold_vote(project, prepared.task, vote, max_cost=max_cost)
        with findings_to_return(
            project, prepared.task, prepared.items, heldout, reason, other_sheets=False
        ) as found:
            rows, unwritten = _with_findings(frame, found)
    warnings = [
        *reading_warnings(prepared.reading, Surface.TERMINAL),
        *vote_warnings(result),
        *reports.check_warnings(found),
        *unwritten,
        *reports.held_out_warnings(found, "heldout=True"),
    ]
    paths = {"folder": project.root, "out": None, "report": None}
    checked = CheckedKeys.of(
        result.progress, result, **reports.check_fields(found), **paths, warnings=warnings
    )
    checked._rows = rows
    return checked._shown_as(
        reports.check_sentence(found),
        *reports.check_notes(found),
        reports.suspects_table(found, _SHOWN),
        *reading_blocks(prepared.reading),
    )


def _with_findings(given: Table, found: KeyFindings) -> tuple[pd.DataFrame, list[str]]:
    """Return the caller's DataFrame, or else the rows as they were read, and any warnings."""
    edits, form = row_edits(found), found.own_form
    is_row_for_row = form and not any(each.record.origin.path for each in edits)
    if form and is_row_for_row and isinstance(given, pd.DataFrame) and len(given) == len(edits):
        frame, edits, prefix = given.copy(), form.placed(edits), form.prefix
    else:
        edits, prefix = form.with_own_keys(edits) if form else edits, ""
        frame = pd.DataFrame([each.record.fields for each in edits])
    corrected = [each.corrected_cells for each in edits]
    for column in frame.columns:
        if any(str(column) in cells for cells in corrected):
            pairs = zip(corrected, frame[column], strict=True)
            frame[column] = pd.Series([cells.get(str(column), old) for cells, old in pairs]).array
    for column in (prefix + each for each in COLUMNS):
        added = pd.Series([each.added.get(column) for each in edits], dtype=object)
        frame[column] = added.convert_dtypes().array
    return frame, reports.copy_warnings([each.id for each in left_uncorrected(found, edits)], ())

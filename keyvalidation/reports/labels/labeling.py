"""People, guidelines, rounds and labels."""

from collections.abc import Iterable

from keyvalidation.labeling.agreement.insights import AnnotatorReport
from keyvalidation.labeling.guidelines import Revision
from keyvalidation.labeling.label_files import LabelImport
from keyvalidation.labeling.rounds import RoundStart, RoundSummary
from keyvalidation.people.directory import ListedPerson
from keyvalidation.people.links import Invitation
from keyvalidation.reports.blocks import (
    Badge,
    Columns,
    Surface,
    TextTable,
    joined,
    table_of,
    to_rows,
)
from keyvalidation.reports.labels.label_tables import table_sentence, table_warnings
from keyvalidation.reports.output import Output
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import counted, listed


class LabelImportJson(Output):
    reading: str
    warnings: list[str]
    act: int | None
    imported: int
    replaced: int
    unchanged: int
    blank: int
    unsampled: int
    unasked: int


def invitation_text(invitation: Invitation) -> str:
    return (
        f"This link signs {invitation.name} in as {invitation.role}. "
        f"It is shown only once.\n{invitation.link}"
    )


def given_tasks_sentence(name: str, tasks: list[str], barred: int, most: int = 8) -> str:
    what = f"now labels {listed(tasks, most)}" if tasks else "has no particular tasks now"
    if not barred:
        return f"{name} {what}."
    rows = counted(barred, "row goes", "rows go")
    return f"{name} {what}. {rows} to others, for the labels there that {name} may have seen."


def round_sentence(start: RoundStart) -> str:
    said = f"Round {start.round} has {counted(start.rows, 'row')}."
    if start.returned:
        said += f" The earlier labels on {counted(start.returned, 'row')} now settle nothing."
    return said


def people_table(people: Iterable[ListedPerson], if_empty: str = "") -> TextTable:
    rows = [[each.shown, each.role, Badge(each.access)] for each in people]
    return TextTable(["Name", "Role", "Link"], rows, if_empty=if_empty)


def _of(report: AnnotatorReport) -> dict[str, object]:
    return {"annotator": report.person, "round": report.round}


def annotators_table(
    reports: Iterable[AnnotatorReport], title: str = "", if_empty: str = ""
) -> TextTable:
    columns: Columns[AnnotatorReport] = {
        "Annotator": lambda each: f"{each.name} (excluded)" if each.excluded else each.name,
        "Labelled": lambda each: to_rows(each.labelled, **_of(each), passed="no"),
        "Skipped": lambda each: to_rows(each.skipped, **_of(each), passed="skipped"),
        "Flagged": lambda each: to_rows(each.flagged, **_of(each), passed="flagged"),
        "Median time": lambda each: (
            None if each.median_seconds is None else f"{each.median_seconds:.1f} s"
        ),
        "Agrees with the rest": lambda each: each.agreement and each.agreement.as_percent(),
        "Chose the left one": lambda each: each.left_share and each.left_share.as_percent(),
    }
    return table_of(reports, columns, title, if_empty)


def revision_sentence(revision: Revision) -> str:
    state = f"now version {revision.version}" if revision.changed else "unchanged"
    started = round_sentence(revision.new_round) if revision.new_round else None
    return joined(f"The guideline is {state}.", started)


def revision_plan(revision: Revision) -> str | None:
    if not (started := revision.new_round):
        return None
    again = f", and {started.returned:,} of the earlier rows must be labelled again"
    said = f"This would start round {started.round} on {counted(started.rows, 'row')}"
    return f"{said}{again if started.returned else ''}."


def label_import_plan(result: LabelImport) -> str:
    return joined(
        table_sentence(result.reading) if result.reading else None,
        f"This would import {counted(result.imported, 'label')}, and so replace {result.replaced:,} that "
        "the same people gave before.",
    )


def rounds_table(rounds: Iterable[RoundSummary]) -> TextTable:
    def agreement(each: RoundSummary) -> str:
        return Estimate(**each.result["percent"]).as_percent() if each.result else "still open"

    rows = [[each.round, each.guideline, each.pilot, agreement(each)] for each in rounds]
    return TextTable(["Round", "Guideline", "Pilot rows", "Raw agreement"], rows)


def label_import_json(result: LabelImport) -> LabelImportJson:
    assert result.reading
    warnings = table_warnings(result.reading, Surface.TERMINAL)
    return LabelImportJson.of(result, reading=table_sentence(result.reading), warnings=warnings)


def label_import_sentence(result: LabelImport) -> str:
    said = f"Imported {counted(result.imported, 'label')}; "
    said += f"{result.unchanged:,} unchanged, {result.blank:,} blank."
    if result.replaced:
        said += f" That replaced {result.replaced:,} that the same people gave before."
    if result.other_source:
        said += (
            f" For {result.other_source:,} of the unchanged, another maker is on record, and that stands."
            " To replace them, exclude those annotators and import the labels under new names."
        )
    if result.unasked:
        said += f" Left out: {counted(result.unasked, 'answer')} to questions that no longer apply."
    if result.unsampled:
        said += f" {result.unsampled:,} will count once their items are sampled."
    return joined(table_sentence(result.reading) if result.reading else None, said)

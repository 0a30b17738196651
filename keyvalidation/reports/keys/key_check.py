"""A check of a file's keys: its headline, and the reason for each row's status."""

from collections.abc import Sequence
from pathlib import Path

from keyvalidation.content.display import brief
from keyvalidation.content.types import Content, input_panels
from keyvalidation.intake.reading.records import as_text
from keyvalidation.projects.checked_files import MOST_KEPT_BYTES, StoredCheck
from keyvalidation.projects.key_findings import DECIDED, KeyFinding, KeyFindings, KeyStatus
from keyvalidation.reports.blocks import (
    Block,
    Columns,
    TextTable,
    joined,
    table_of,
    to_row,
    with_figures,
)
from keyvalidation.reports.keys.key_doubts import (
    doubted_sentence,
    further_doubts,
    outlook_sentence,
    outvoted_sentence,
    pattern_sentence,
)
from keyvalidation.reports.output import Output
from keyvalidation.validation.without_images import WithoutImages
from keyvalidation.wording import counted, listed, quoted, shorten

_BY_STATUS = {
    KeyStatus.CONTESTED: "The voters' answers scatter, so the row may be hard or vague.",
    KeyStatus.UNDECIDED: "Voters gave no answer, or one that the rules cannot compare with the key.",
    KeyStatus.INCOMPLETE: "Too few voters have answered.",
    KeyStatus.NO_KEY: "The row has no key to check.",
    KeyStatus.WITHHELD: "The row is held out, or was erased.",
}


class KeyCheckJson(Output):
    rows: int
    kept: int
    contested: int
    undecided: int
    incomplete: int
    confirmed: int
    corrected: int
    dropped: int
    no_key: int
    unreadable: int
    withheld: int
    suspects: list[str]
    calls: int
    spent: float
    task: str
    folder: Path | None
    out: Path | None
    report: Path | None
    notes: list[str]
    warnings: list[str]
    without_images: WithoutImages | None


def check_fields(found: KeyFindings) -> dict[str, object]:
    counts = found.counts
    return {
        **{status.name.lower(): counts[status] for status in KeyStatus},
        "rows": len(found.rows),
        "suspects": [each.id for each in found.suspects],
        "task": found.task,
        "notes": [*map(pattern_sentence, found.patterns), *filter(None, [flat_sentence(found)])],
    }


def reason_for(row: KeyFinding) -> str:
    if row.status == KeyStatus.UNREADABLE:
        return f"The row cannot be read: {row.note}"
    if row.status in DECIDED:
        was_replaced = row.status == KeyStatus.CORRECTED and bool(row.key)
        return joined(
            was_replaced and f"The key was {quoted(row.as_written or row.key)}.", row.note
        )
    outvoted = outvoted_sentence(row.doubt) if row.suggested else None
    is_explained = row.note or (outvoted and row.status == KeyStatus.CONTESTED)
    usual = None if is_explained else _BY_STATUS.get(row.status)
    if row.status == KeyStatus.CONTESTED and usual and not any(each.answer for each in row.ballots):
        usual = (
            "The voters' replies fail the row's check."
            if row.content and row.content.open_ended
            else "No voter's reply has an answer that can be read."
        )
    return joined(row.note, outvoted, usual, *further_doubts(row.doubt))


def suggested_cell(row: KeyFinding) -> str | None:
    """In the file's notation, unless that is a whole solution."""
    cell, has_options = as_text(row.cell), row.content and row.content.options
    is_longer = row.suggested and len(cell) > len(row.suggested) + 8
    is_solution = is_longer and not (has_options or row.as_written)
    return cell if cell and not is_solution else row.suggested


def check_sentence(found: KeyFindings) -> str:
    counts = found.counts
    shown = [
        each for each in KeyStatus if counts[each] or each in (KeyStatus.KEPT, KeyStatus.CONTESTED)
    ]
    parts = (
        f"{counts[each]:,} {'with no key' if each == KeyStatus.NO_KEY else each}" for each in shown
    )
    return f"Of {counted(len(found.rows), 'row')}: {', '.join(parts)}."


def check_notes(found: KeyFindings) -> list[Block]:
    doubted = sum(each.status == KeyStatus.KEPT for each in found.suspects)
    caution = (
        "A contested key is often right, on a hard row. Review from the top, before changing any."
    )
    simulated = [each.name for each in found.voters if each.simulated]
    return [
        f"This check rests on simulated voters: {listed(simulated)}." if simulated else None,
        doubted_sentence(doubted) if doubted else None,
        outlook_sentence(found.outlook) or (caution if found.counts[KeyStatus.CONTESTED] else None),
        *map(pattern_sentence, found.patterns),
    ]


def check_warnings(found: KeyFindings) -> list[str]:
    warnings = []
    if bad := [each for each in found.rows if each.status == KeyStatus.UNREADABLE]:
        first = f"{bad[0].record.where}: {bad[0].note}"
        warnings.append(
            f"{counted(len(bad), 'row')} could not be read or checked. The first is {first}"
        )
    counts = found.counts
    if counts[KeyStatus.CONTESTED] > max(counts[KeyStatus.KEPT], 4):
        warnings.append(
            "Most keys are contested. See that the first row was read rightly, and that the voters "
            "are strong enough for these questions."
        )
    return warnings


def copy_warnings(uncorrected: Sequence[str], unjoined: Sequence[str]) -> list[str]:
    """Say what could not be done in the file that goes back."""
    warnings = []
    if unjoined:
        warnings.append(
            f"The added columns could not join {listed(unjoined)}, so sorting there would leave them "
            "on the wrong rows. Make it an ordinary range and sort whole rows, or write a .csv."
        )
    if uncorrected:
        warnings.append(
            f"{counted(len(uncorrected), 'correction')} cannot be written into the key's own cell, and "
            f"stand only as suggested keys: {listed(uncorrected, 5)}."
        )
    return warnings


def flat_sentence(found: KeyFindings) -> str | None:
    said = (
        f"{found.items.file.name} cannot be written back in its own form, so it comes back as a "
        "flat table of its rows, as they were read."
    )
    return None if found.own_form else said


def held_out_sentence(found: KeyFindings) -> str:
    return (
        f"{counted(found.held_out, 'row of this file is', 'rows of this file are')} now held out, so "
        "getting the whole file back, with every correction, is a use in the ledger."
    )


def held_out_warnings(found: KeyFindings, how: str) -> list[str]:
    """`how` is the option with which the caller can ask for those rows."""
    said = f"{held_out_sentence(found)} Until you give {how}, they are withheld and keep their old keys."
    return [said] if found.held_out else []


def no_copy_sentence(check: StoredCheck) -> str:
    if check.has_copy:
        return (
            "Some of this file was redacted, so the project's copy is JSON Lines with placeholders. "
            "To get your own file back with its corrections, upload it again. It is not kept."
        )
    return (
        f"The project keeps no copy of this file: it is over {MOST_KEPT_BYTES // 10**6} MB, or some of "
        "its text was erased or redacted. Upload it again to get it back with its corrections. "
        "That makes no call, and the file is not kept."
    )


def other_sheets_sentence(found: KeyFindings) -> str | None:
    sheets = [sheet for each in found.other_sheets for sheet in each.sheets]
    said = f"The workbook also comes back with what was found and corrected in {listed(sheets)}."
    return said if sheets else None


def _question_cell(content: Content) -> object:
    text = brief(input_panels(content)[-1].text, content.attached)
    return with_figures(shorten(text, 70), content.attached)


def suspects_table(found: KeyFindings, limit: int) -> TextTable:
    columns: Columns[KeyFinding] = {
        "Rank": lambda each: each.rank,
        "Id": lambda each: to_row(each.id),
        **({"Sheet": lambda each: each.sheet} if found.sheets[1:] else {}),
        "Question": lambda each: _question_cell(each.content) if each.content else "",
        "Key": lambda each: shorten(each.key or "", 30),
        "Suggested": lambda each: shorten(each.suggested or "", 30),
        "Reason": reason_for,
    }
    return table_of(found.suspects, columns, "The most suspect keys", most=limit)


def carried_sentence(decisions: int) -> str | None:
    said = f"{counted(decisions, 'decision')} came over from another check of the same rows."
    return said if decisions else None

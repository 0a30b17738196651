"""What a check of keys writes: the user's own file, and one HTML page that loads nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path

from keyvalidation.content.parts import Attachment, parts_of
from keyvalidation.content.types import input_panels
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import BAD_RECORD, Record
from keyvalidation.intake.rewriting import flat_table, keeps_format, require_name_for, rewritten
from keyvalidation.intake.rewriting.edits import RowEdit
from keyvalidation.intake.rewriting.own_form import with_rows_left_out
from keyvalidation.projects.key_findings import DECIDED, KeyFinding, KeyFindings, KeyStatus
from keyvalidation.reports.blocks import TextTable, html_table
from keyvalidation.reports.figures import Draw, EmbeddedFigures, text_html
from keyvalidation.reports.html_pages import html_blocks, html_page
from keyvalidation.reports.keys.key_check import (
    check_notes,
    check_sentence,
    check_warnings,
    copy_warnings,
    held_out_sentence,
    reason_for,
    suggested_cell,
)
from keyvalidation.rows.attachments import attachment_bytes
from keyvalidation.store.project import Project
from keyvalidation.wording import listed, shorten, without_controls

COLUMNS = ("answerkey_status", "answerkey_suggested_key", "answerkey_rank", "answerkey_reason")
_IN_FULL = 1000  # suspects
_PANEL_CHARACTERS = 3000
_STYLE = """
article { border-top: 1px solid #8885; padding: .4rem 0 1rem; }
h3 { margin: .6rem 0 .2rem; } h3 small { font-weight: normal; opacity: .75; }
.lead { font-size: 1.3rem; } .text { white-space: pre-wrap; overflow-wrap: anywhere; margin: .5rem 0; }
.why { border-inline-start: 3px solid #c80; padding-inline-start: .6rem; }
"""


@dataclass(frozen=True)
class CheckedCopy:
    data: bytes
    warnings: list[str]


def report_beside(name: str) -> str:
    return f"{plain_stem(name)}.report.html"


def checked_name(found: KeyFindings) -> str:
    return name_of_copy(found.items.file.name, bool(found.own_form))


def name_of_copy(name: str, has_own_form: bool) -> str:
    stem = plain_stem(name)
    return f"{stem}.checked{name.removeprefix(stem) if has_own_form else '.csv'}"


def plain_stem(name: str) -> str:
    return Path(name.removesuffix(".gz")).stem


def require_outputs(
    file: InputFile, has_own_form: bool, out: Path, report: Path, others: list[Path]
) -> None:
    """Refuse, before any call, to write over a file that the check reads."""
    require_name_for(file, out.name, has_own_form)
    read = [each for each in (file.path, file.path / file.table, *others) if each.exists()]
    for target, option in ((out, "out"), (report, "report")):
        is_read = target.exists() and any(target.samefile(each) for each in read)
        if is_read or target.is_dir() or (option == "report" and report.resolve() == out.resolve()):
            raise AnswerkeyError(
                f"{target} is a folder, or a file that this check needs. Name another file.",
                code="bad_file_name",
                option=option,
            )


def row_edits(found: KeyFindings) -> list[RowEdit]:
    def edit(row: KeyFinding) -> RowEdit:
        if row.record.problem and row.record.code == BAD_RECORD:
            return RowEdit(row.record, {})
        cells = (str(row.status), suggested_cell(row), row.rank, reason_for(row) or None)
        corrections = row.corrections if row.status == KeyStatus.CORRECTED else {}
        return RowEdit(row.record, dict(zip(COLUMNS, cells, strict=True)), corrections)

    return list(map(edit, found.rows))


def checked_copy(found: KeyFindings, name: str) -> CheckedCopy:
    """A command's user has the file already. Anywhere else, its held-out rows need the ledger."""
    if found.held_out and found.items.file.is_alone:
        raise AnswerkeyError(held_out_sentence(found), code="held_out")
    if found.own_form and keeps_format(found.items.file, name):
        checks = [
            (each, each.own_form.placed(row_edits(each)))
            for each in (found, *found.other_sheets)
            if each.own_form
        ]
        edits = [edit for _, own in checks for edit in own]
        columns = [found.own_form.prefix + each for each in COLUMNS]
        copy = rewritten(found.items.file, name, columns, edits)
    else:
        edits = row_edits(found)
        if found.own_form:
            edits = found.own_form.with_own_keys(edits)
        checks = [(found, edits)]
        copy = flat_table(name, COLUMNS, with_rows_left_out(found.items, found.needs, edits))
    uncorrected = [
        row.id if each is found else row.record.where
        for each, own in checks
        for row in left_uncorrected(each, own, copy.uncorrected)
    ]
    return CheckedCopy(copy.data, copy_warnings(uncorrected, copy.unjoined))


def left_uncorrected(
    found: KeyFindings, edits: Sequence[RowEdit], refused: Sequence[Record] = ()
) -> list[KeyFinding]:
    """Return the corrected rows whose edits change no key, or whose records could not take them."""
    left = set(map(id, refused))
    return [
        row
        for row, edit in zip(found.rows, edits, strict=True)
        if row.status == KeyStatus.CORRECTED and (not edit.corrections or id(edit.record) in left)
    ]


def html_report(project: Project, found: KeyFindings) -> bytes:
    voters = listed(each.shown for each in found.voters)
    method = f"{voters} answered each row without seeing its key. A key is kept when two of them give it."
    suspects, draw = found.suspects, EmbeddedFigures(partial(attachment_bytes, project))
    body = [
        f'<p class="lead">{escape(check_sentence(found))}</p>',
        *html_blocks([method, *check_notes(found), *check_warnings(found)]),
        "<h2>Suspect keys, with the most suspect first</h2>" if suspects else "",
        *("".join(_suspect(each, draw)) for each in suspects[:_IN_FULL]),
        f"<p>The checked file ranks {len(suspects) - _IN_FULL:,} more.</p>"
        if suspects[_IN_FULL:]
        else "",
        *html_blocks(_other_rows(found)),
    ]
    return html_page(f"The keys of {found.items.file.name}", body, _STYLE)


def _suspect(row: KeyFinding, draw: Draw) -> Iterator[str]:
    assert row.content
    title = f"{row.rank}. {_text(row.id)} <small>{row.status}, {_text(row.record.where)}</small>"
    yield f'<article><h3>{title}</h3><p class="why">{_text(reason_for(row))}</p>'
    judged = {"Response": row.content.response, "A": row.content.a, "B": row.content.b}
    texts = [each.text for each in input_panels(row.content)]
    texts += [f"{name}: {text}" for name, text in judged.items() if text]
    texts += [
        "\n".join(f"{letter}. {text}" for letter, text in row.content.lettered_options.items())
    ]
    for text in filter(None, texts):
        html = text_html(_start_of(text, row.content.attached), row.content.attached, draw=draw)
        yield f'<div class="text" dir="auto">{html}</div>'
    said = [row.key or "", *(each.answer or f"({each.verdict})" for each in row.ballots)]
    header = ["Key", *(each.voter.shown for each in row.ballots)]
    yield html_table(TextTable(header, [[without_controls(shorten(each, 200)) for each in said]]))
    yield "</article>"


def _start_of(text: str, attachments: Sequence[Attachment]) -> str:
    """Shorten a text's words, and keep every attachment in it."""
    kept, room = [], _PANEL_CHARACTERS
    for part in parts_of(text, attachments):
        if isinstance(part, Attachment):
            kept.append(part.mark)
        elif room >= 0:
            kept.append(shorten(part, room))
            room -= len(part)
    return without_controls("".join(kept).replace("\r\n", "\n"))


def _other_rows(found: KeyFindings) -> Iterator[TextTable]:
    groups = {
        "Decided in review": DECIDED,
        "Not checked": (KeyStatus.UNREADABLE, KeyStatus.NO_KEY, KeyStatus.INCOMPLETE),
    }
    for title, statuses in groups.items():
        rows = [
            [each.id or each.record.where, each.status, each.suggested or "", reason_for(each)]
            for each in found.rows
            if each.status in statuses
        ]
        yield TextTable(
            ["Row", "Status", "New key", "Reason"], rows[:_IN_FULL], title, total=len(rows)
        )


def _text(text: str) -> str:
    return escape(without_controls(text.replace("\r\n", "\n")))

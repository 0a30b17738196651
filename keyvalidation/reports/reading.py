"""How a file was read, and what looks wrong in it."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from keyvalidation.content.parts import Attachment
from keyvalidation.content.passages import as_prose
from keyvalidation.content.types import Content
from keyvalidation.intake.attaching.summary import Attached
from keyvalidation.intake.doubts import Doubt
from keyvalidation.intake.first_row import FirstRow, Reading
from keyvalidation.intake.published.keys import Notation
from keyvalidation.intake.reading.nested import BY_COLUMNS
from keyvalidation.intake.sampling import DEFAULT_FIELD
from keyvalidation.reports.blocks import Block, Surface, TextTable, joined
from keyvalidation.reports.output import Output
from keyvalidation.reports.redaction import redaction_notes
from keyvalidation.wording import counted, listed, quoted, shorten

_CELL_CHARACTERS = 300
_NOTATIONS = {
    Notation.HASHES: "taken from after ####",
    Notation.BOX: "taken from inside \\boxed{}",
    Notation.LAST_LINE: "taken from the last line of a solution",
    Notation.LIST: "read as a list of answers, any of which is accepted",
    Notation.UNANSWERABLE: "an empty list of answers, and read as “cannot be determined”",
    Notation.FROM_0: "read as a place, counted from 0",
    Notation.FROM_1: "read as a place, counted from 1",
    Notation.OPTION_LABEL: "read as an option's own label",
    Notation.OPTION_TEXT: "read as an option's text",
    Notation.MARKED: "taken from the marks on the options",
    Notation.WINNER_COLUMNS: "taken from the winner columns",
    Notation.BFCL: "read as BFCL's calls, with a list of allowed values for each argument",
    Notation.DEEPEVAL: "read as DeepEval's expected tools",
    Notation.NO_CALL: "an empty list of calls, and read as “call nothing”",
    Notation.ASSERTIONS: "read as promptfoo's assertions, and became checks",
    Notation.NO_CHECK: "left out, since no check here does what such an assertion does",
    Notation.OBJECT: "JSON, which a reply must give too. If the answer is only a part of it, "
    "name that part as the key, by a path such as answers[*].text",
    Notation.EMPTY: "empty",
    Notation.MAPPED: "mapped to another value",
}
# What looks wrong, and then the fix in a terminal and on a page.
_DOUBTS = {
    "letters_without_options": (
        "{rows}: the key is a letter, but there are no options, so no model can give it.",
        "Name them, as in --options A,B,C,D.",
        "Choose the columns for options.",
    ),
    "whole_solutions": (
        "{rows}: the key looks like a whole solution, which no reply will equal.",
        "Name a column of final answers with --key, or end each solution with #### and its answer.",
        "Choose a column of final answers, or end each solution with #### and its answer.",
    ),
    "merged_rows": (
        "{rows} merged as repeats, although they differ in {about}.",
        "If that is part of the question, name it with --context or --options. "
        "To keep them apart, name an --id.",
        "If that is part of the question, choose it for context or options. "
        "To keep them apart, choose an id.",
    ),
    "unused_options": (
        "The columns {about} are named like options, but are not read as options.",
        "If they are, give --options {columns}.",
        "If they are, choose them for options.",
    ),
    "unused_answers": (
        "The columns {about} are named alike, but only one is read as the key.",
        "If each is a right answer, give --key {columns}. If the others are wrong options, "
        "add --options {columns}.",
        "If each is a right answer, type {columns} as the column for key. If the others are wrong, "
        "choose them all for options.",
    ),
    "options_in_json": (
        "{rows}: the options are JSON objects, and are shown as that.",
        "To show one member of each, list the paths, as in --options choices.0.name,choices.1.name.",
        "To show only their texts, save them as a list of texts.",
    ),
    "joined_lines": (
        "{rows}: a quote joins lines that could each be a row ({about}).",
        *['If so, put that cell in quotes, and write the quote inside it as "".'] * 2,
    ),
    "unused_files": (
        "{rows}: the files named under {about} were not attached.",
        "If the questions need them, keep them in the table's folder, and give --image COLUMN, "
        "with --fetch-urls for URLs. If not, --image none says so.",
        "If the questions need them, upload a zip of the table with its files, and choose the column.",
    ),
    "empty_files": (
        "{rows}: nothing is under {about}, so no file was attached.",
        *["Pictures that lie on a sheet are not read. Save them as files, and give their paths."]
        * 2,
    ),
    "without_database": (
        "{rows}: the SQLite file under database is not there, so the key is checked only as text.",
        "To compare results, keep the files in the table's folder. If not, --unmap database says so.",
        "To compare results, upload a zip of the table with its files.",
    ),
    "unfetched_urls": (
        "Left out the files of {urls}, since nothing is fetched unless you ask.",
        "To get them, undo this import, and use `answerkey import` with --fetch-urls.",
        "A page never fetches. To get them, import the file from a terminal, or upload them in a zip.",
    ),
    "failed_urls": (
        "Left out the files of {urls}, which gave no image or PDF.",
        *["Links in a log often expire, so import it soon after it is written."] * 2,
    ),
    "private_urls": (
        "Left out the files of {urls}, whose addresses are not public.",
        "If the host is yours, name it with --fetch-from.",
        "",
    ),
    "stored_without_files": (
        "{rows}: the task has this text from an earlier import, without its images or documents. "
        "Rows with ids stay as they were, and the others are added beside it.",
        "To have each once and with its files, undo those imports and import again, or use a new task.",
        "To have each once and with its files, undo those imports and import again, or use a new task.",
    ),
}


class FirstRowJson(Output):
    id: str
    parts: dict[str, str]
    options: list[str]
    key: str | None
    check: dict[str, Any] | None
    attachments: list[Attachment]


def reading_blocks(reading: Reading, surface: Surface = Surface.TERMINAL) -> list[Block]:
    first = _first_row(reading.first, reading.attached.columns) if reading.first else None
    return [first, *reading_notes(reading, surface)]


def guesses_sentence(guessed: Mapping[str, str]) -> str | None:
    if not guessed:
        return None
    taken = listed(f"{field} from {quoted(column)}" for field, column in guessed.items())
    flags = listed(f"--{field}" for field in guessed)
    return f"By the columns' names, it took {taken}. To choose others, give {flags}."


def _first_row(row: FirstRow, attached: Collection[str]) -> TextTable:
    unused = [each for each in row.unseen if each not in (DEFAULT_FIELD, *attached)]
    options = Content("", options=row.options).lettered_options
    parts = [
        *(
            (title, as_prose(text) if title == "Context" else text)
            for title, text in row.parts.items()
        ),
        *((f"Option {letter}", text) for letter, text in options.items()),
        *((each.mark, _described(each)) for each in row.attachments),
        ("Key", row.key or "(none)"),
        *([(f"Check ({row.check['type']})", row.expects or "")] if row.check else []),
        *([("Only kept as metadata", listed(unused, 30))] if unused else []),
    ]
    rows = [[name, shorten(text, _CELL_CHARACTERS)] for name, text in parts]
    return TextTable(["Part", "As it was read"], rows, "The first row")


def _described(file: Attachment) -> str:
    extent = (
        f"{file.width:,} × {file.height:,} pixels"
        if file.kind == "image"
        else counted(file.pages, "page")
    )
    return (
        f"{file.media_type.partition('/')[2].upper()}, {extent}, {math.ceil(file.size / 1000):,} kB"
    )


def attached_files(found: Attached) -> str:
    """Return words such as "3 images and 1 document", or none."""
    counts = {"image": found.images, "document": found.documents, "database": found.databases}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def _attachment_notes(found: Attached, surface: Surface) -> Iterator[str]:
    """A page shows this of a preview, which stops early."""
    if files := attached_files(found):
        rows = "rows" if surface == Surface.TERMINAL else "previewed rows"
        yield f"The {rows} hold {files}" + (
            f", from {listed(found.columns)}." if found.columns else "."
        )
    if found.composites:
        yield (
            f"{counted(found.composites, 'row has', 'rows have')} several placeholders and one file, "
            "which is taken to show them all. It stands once, after the question."
        )
    if found.answer_columns:
        yield f"Not attached, since it may give the answer away: {listed(found.answer_columns)}."


def path_sentence(path: str) -> str:
    if path == BY_COLUMNS:
        return "The file lists the values of each column, and was read row by row."
    return f"The records were taken from {path}, each with the fields of those around it."


def _choices(recipe: Mapping[str, Any]) -> Iterator[str]:
    for name, value in recipe.items():
        if isinstance(value, dict):
            word = "from" if name == "columns" else "as"
            yield from (f"{one} {word} {quoted(other)}" for one, other in value.items())
        else:
            said = "" if value is True else listed(value) if isinstance(value, list) else value
            yield f"{name.replace('_', ' ')} {said}".strip()


def reused_sentence(recipe: Mapping[str, Any]) -> str:
    return f"These choices are filled in from the last import: {listed(_choices(recipe), 20)}."


def reading_notes(reading: Reading, surface: Surface = Surface.TERMINAL) -> Iterator[str]:
    if reading.reused:
        fix = " To read it otherwise, give other flags or --recipe none."
        yield (
            f"It was read as the last import was: {listed(_choices(reading.reused), 20)}."
            + fix * (surface == Surface.TERMINAL)
        )
    if reading.path:
        yield path_sentence(reading.path)
    yield from _attachment_notes(reading.attached, surface)
    if reading.option_columns:
        yield f"The options were taken from the columns {listed(reading.option_columns, 26)}."
    if reading.shuffled:
        yield "The options were shuffled, in an order that is the same in every import."
    for notation, count in reading.notations.most_common():
        yield f"{counted(count, 'key was', 'keys were')} {_NOTATIONS[notation]}."
    if reading.several:
        yield "Several options may be right, so every row asks for all the right ones."
    yield from redaction_notes(reading.redactions, surface)


def reading_warnings(reading: Reading, surface: Surface) -> list[str]:
    return [_warning(each, surface) for each in reading.doubts]


def _warning(doubt: Doubt, surface: Surface) -> str:
    what, *fixes = _DOUBTS[doubt.code]
    facts = {
        "rows": counted(doubt.rows, "row"),
        "urls": counted(doubt.rows, "URL"),
        "about": listed(doubt.about),
        "columns": ",".join(doubt.about),
    }
    return joined(what, fixes[surface]).format(**facts)

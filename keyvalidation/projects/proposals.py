"""What a new file seems to be for. The person sees each guess, with a row as it would be read."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import median

from keyvalidation.content.passages import read_passages
from keyvalidation.intake.attaching.proposing import column_to_attach, names_files
from keyvalidation.intake.formats import LogReader
from keyvalidation.intake.preview import USUAL_INPUTS, first_records
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.paths import is_chat
from keyvalidation.intake.reading.records import (
    Record,
    as_structure,
    as_text,
    find_column,
    is_named_in,
)
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.projects.column_names import ANSWER, field_suggested_by
from keyvalidation.questions.base import Kind

_RECORDS_READ = 20_000  # a file that is sorted by its label shows all of them only late
_TEXTS_MEASURED = 1000
_MOST_LABELS, _LONGEST_LABEL = 200, 60
_SHORT_ANSWER = 200  # characters
_NAMES = {
    "input": (*USUAL_INPUTS.names, "user_input", "user_message", "request", "message", "user"),
    "context": (
        *("context", "contexts", "retrieved_contexts", "retrieval_context", "passages", "passage"),
    ),
    "response": (
        *("response", "reply", "output", "actual_output", "completion", "generation"),
        *("prediction", "model_answer", "bot_response", "assistant", "summary"),
    ),
    "key": (
        *("key", "target", "ground_truth", "expected", "expected_output", "gold"),
        *("reference", "correct_answer", "answer_key", "answers"),
    ),
    "label": ("label", "category", "intent", "class", "topic"),
}
# Beside a name such as user_question, the first of these yield, and the others are its rivals.
_YIELDING_NAMES, _VAGUE_NAMES = ("user", "summary"), ("text", "message", "request")
_PROSE_WORDS = 3
_COUNT_OR_FLAG = re.compile(r"[\d.]*|true|false|yes|no", re.IGNORECASE)
_SUBJECTS = ("stratum", "subject", "topic", "category", "domain")
_LABEL_ENDING = re.compile(r"[ _-](type|category|intent|topic|label|class)$", re.IGNORECASE)
_SIDES = [
    (f"{stem}{first}", f"{stem}{second}")
    for stem in ("response_", "response", "output_", "answer_", "completion_", "reply_")
    for first, second in ("ab", "12", "01")
]


class FileJob(StrEnum):
    CHECK_KEYS = "Check keys"
    REVIEW_REPLIES = "Review replies"
    COMPARE_PAIRS = "Compare pairs"
    LABEL_INPUTS = "Label inputs"


# What each job reads, beside an input and its context.
OWN_FIELDS = {
    FileJob.CHECK_KEYS: ("key",),
    FileJob.REVIEW_REPLIES: ("response",),
    FileJob.COMPARE_PAIRS: ("a", "b"),
    FileJob.LABEL_INPUTS: (),
}


@dataclass(frozen=True)
class Proposal:
    columns: dict[str, str]  # by field, with "label" for a column of categories
    labels: list[str]  # the values of that column
    has_tool_calls: bool
    unmapped: list[str]  # an id that rows share is a conversation's or a question's, and not theirs
    rivals: dict[str, list[str]]  # by field, every column that is named like it
    subject: str | None  # a column that sorts questions into a few subjects
    ties: dict[str, list[str]]  # by field, the columns that nothing chooses between
    images: list[str]  # a column of pictures or PDFs that an import would not attach by itself
    blank: list[str]  # the columns with nothing in them

    def under(self, items: ImportRequest) -> "Proposal":
        """Return the proposal with the user's own choices in place of its guesses."""
        named = {name: each for name, each in items.mapping.items() if name != "stratum"}

        def is_open(field: str, column: str) -> bool:
            return field not in (*items.unmapped, *named) and column not in named.values()

        left = {
            field: [each for each in tied if is_open(field, each)]
            for field, tied in self.ties.items()
        }
        kept = {field: each for field, each in self.columns.items() if is_open(field, each)}
        kept |= {field: tied[0] for field, tied in left.items() if tied}
        used = [each for field, each in named.items() if field not in ("input", "context")]
        return replace(
            self,
            columns=kept | named,
            ties={field: tied for field, tied in left.items() if tied[1:]},
            images=[each for each in self.images if not is_named_in(each, used)],
        )

    def ties_for(self, job: FileJob) -> dict[str, list[str]]:
        fields = ("input", "context", *OWN_FIELDS[job])
        return {field: tied for field, tied in self.ties.items() if field in fields}

    def form_as_read(self, job: FileJob, items: ImportRequest) -> str | None:
        """Name the starting form for a request that already holds every guess that is wanted."""
        own = {name: each for name, each in self.columns.items() if find_column([each], name)}
        return replace(self, columns=own, ties={}).under(items).form_for(job)

    @property
    def job(self) -> FileJob:
        signs = {
            "a": FileJob.COMPARE_PAIRS,
            "response": FileJob.REVIEW_REPLIES,
            "key": FileJob.CHECK_KEYS,
        }
        found = (job for field, job in signs.items() if field in self.columns)
        return FileJob.REVIEW_REPLIES if self.has_tool_calls else next(found, FileJob.LABEL_INPUTS)

    def form_for(self, job: FileJob) -> str | None:
        """Name the starting form. Inputs are labelled with a single question, and need none."""
        if job == FileJob.REVIEW_REPLIES:
            return (
                "agent" if self.has_tool_calls else "rag" if "context" in self.columns else "reply"
            )
        return "pair" if job == FileJob.COMPARE_PAIRS else None

    def mapping_for(self, job: FileJob) -> dict[str, str]:
        """Return the columns that would not be found by their own names."""
        found = dict(self.columns)
        if job == FileJob.CHECK_KEYS and "label" in found:
            found.setdefault("key", found["label"])
        if self.subject and self.subject != found.get("key"):
            found["stratum"] = self.subject
        subject = ["stratum"] if job == FileJob.CHECK_KEYS else []
        return {
            field: found[field]
            for field in ("input", "context", *OWN_FIELDS[job], *subject)
            if field in found and not find_column([found[field]], field)
        }


def propose(file: InputFile, question: str | None = None) -> Proposal:
    reader = LogReader(replace(file.quiet(), join=None), file.format, question, keeps_calls=True)
    records = [
        each for each in first_records(reader, USUAL_INPUTS, _TEXTS_MEASURED) if not each.problem
    ]
    names = list(dict.fromkeys(name for each in records for name in each.fields))
    texts = {name: [as_text(each.fields.get(name)) for each in records] for name in names}
    texts = {name: cells for name, cells in texts.items() if any(map(str.strip, cells))}
    of_files = [name for name in texts if names_files(records, name)]
    worded = _by_words(records, [name for name in texts if name not in of_files])
    columns, ties = _columns(records, texts, worded)
    labels: list[str] = []
    if "label" in columns:
        reader = LogReader(replace(file.quiet(), join=None), file.format, question)
        labels = _labels(first_records(reader, USUAL_INPUTS, _RECORDS_READ), columns["label"])
        if not labels:
            del columns["label"]
    unmapped = ["id"] if _shares_ids(records, columns.values()) else []
    subjects = (each for each in _named(names, _SUBJECTS) if _labels(records, each))
    has_calls = any(map(_has_tool_calls, records))
    image = column_to_attach(file, records, of_files)
    # Beside a context, a file may only be where the passages came from.
    taken = ["id", *(each for field, each in columns.items() if field != "input")]
    is_wanted = image and "context" not in columns and not is_named_in(image, taken)
    return Proposal(
        columns,
        labels,
        has_calls,
        unmapped,
        _rivals(names, columns, worded),
        next(subjects, None),
        ties,
        [image] if image and is_wanted else [],
        [name for name in names if name not in texts],
    )


def job_of(kind: Kind, has_form: bool) -> FileJob:
    """Name the job of a task that people label."""
    if "a" in kind.fields:
        return FileJob.COMPARE_PAIRS
    return FileJob.REVIEW_REPLIES if has_form or kind.fields else FileJob.LABEL_INPUTS


def task_name_for(file_name: str, taken: Sequence[str] = ()) -> str:
    words = re.findall(r"[^\W_]+", file_name.partition(".")[0])
    stem = name = "-".join(words)[:40].rstrip("-") or "file"
    number = 1
    while name.casefold() in map(str.casefold, taken):
        name = f"{stem}-{(number := number + 1)}"
    return name


def _named(names: Sequence[str], usual: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (find_column(names, each) for each in usual))))


def _by_words(records: list[Record], names: Sequence[str]) -> dict[str, list[str]]:
    """List the columns whose words suggest each field that no column has a usual name for.

    A log format has found its own fields, and a conversation is the input whatever it is called.
    """
    if any(each.format for each in records):
        return {}
    usual = [each for field in _NAMES.values() for each in _named(names, field)]
    found: dict[str, list[str]] = {}
    for name in (each for each in names if each not in usual):
        field = "input" if _holds_chats(records, name) else field_suggested_by(name)
        if not field or (field in ("input", "context") and not _holds_words(records, name)):
            continue
        plain = set(_NAMES.get(field, [ANSWER])).difference(_YIELDING_NAMES, _VAGUE_NAMES)
        if not _named(names, list(plain)):
            found.setdefault(field, []).append(name)
    if "input" in found:
        found["input"] += _named(names, _VAGUE_NAMES)
    chats = [each for each in found.get("input", ()) if _holds_chats(records, each)]
    return found | ({"input": chats} if chats else {})


def _holds_chats(records: list[Record], column: str) -> bool:
    return is_chat(as_structure(records[0].fields.get(column)))


def _holds_words(records: list[Record], column: str) -> bool:
    """A column such as `retrieved_docs` may only count them, or say whether there were any."""
    cells = (as_text(each.fields.get(column)).strip() for each in records)
    return not all(map(_COUNT_OR_FLAG.fullmatch, cells))


def _rivals(
    names: Sequence[str], columns: dict[str, str], worded: dict[str, list[str]]
) -> dict[str, list[str]]:
    """A column named "answer" may hold keys or replies, so it is a rival for both."""
    found = {field: worded.get(field) or _named(names, usual) for field, usual in _NAMES.items()}
    for field in ("key", "response"):
        found[field] = [*found[field], *(worded.get(ANSWER) or _named(names, [ANSWER]))]
    return found | {side: [columns[side]] for side in "ab" if side in columns}


def _columns(
    records: list[Record], texts: dict[str, list[str]], worded: dict[str, list[str]]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Return the column of each field, and the fields for which others would do as well."""
    names = list(texts)
    lengths = {name: median(map(len, texts[name])) for name in names}
    equals = {field: worded.get(field) or _named(names, each)[:1] for field, each in _NAMES.items()}
    found = {field: columns[0] for field, columns in equals.items() if columns}
    for sides in (("a", "b"), *_SIDES):
        first, second = (find_column(names, each) for each in sides)
        # Beside a third of the kind, they are a question's options.
        if first and second and not find_column(names, f"{sides[0][:-1]}c"):
            found |= {"a": first, "b": second}
            break
    if answers := worded.get(ANSWER) or _named(names, [ANSWER]):
        answer = answers[0]
        is_solution = all("####" in each or "\\boxed" in each for each in texts[answer])
        is_reply = "key" in found or (lengths[answer] > _SHORT_ANSWER and not is_solution)
        if (field := "response" if is_reply else "key") not in found:
            found[field], equals[field] = answer, answers
    if "input" not in found and (rest := [each for each in names if each not in found.values()]):
        rest = [each for each in rest if not read_passages(texts[each][0])] or rest
        rest.sort(key=lengths.__getitem__, reverse=True)
        found["input"] = rest[0]
        equals["input"] = [rest[0], *(each for each in rest[1:] if _is_prose(texts[each]))]
    if named := [
        each for each in names if _LABEL_ENDING.search(each) and each not in found.values()
    ]:
        found.setdefault("label", named[0])
    inner = {
        field: _text_within(records[0], found[field])
        for field in ("input", "response")
        if field in found
    }
    return found | inner, {field: columns for field, columns in equals.items() if columns[1:]}


def _is_prose(cells: list[str]) -> bool:
    """Sentences differ from row to row, which the names of categories do not."""
    words = [
        0 if each.startswith(("[", "{")) else sum(map(str.isalpha, each.split())) for each in cells
    ]
    return median(words) >= _PROSE_WORDS and 2 * len(set(cells)) > len(cells)


def _text_within(record: Record, column: str) -> str:
    """Where a column holds an object, return the path of the member that has its text."""
    value = as_structure(record.fields.get(column))
    if not isinstance(value, dict) or is_chat(value):
        return column
    texts = {name: each for name, each in value.items() if isinstance(each, str)}
    usual = (*_NAMES["input"], "answer", *_NAMES["response"], "content")
    named = next(filter(None, (find_column(list(texts), each) for each in usual)), None)
    return f"{column}.{named}" if named else column


def _labels(records: list[Record], column: str) -> list[str]:
    """A column holds labels if a few short values repeat in it."""
    given = [as_text(each.fields.get(column)).strip() for each in records if not each.problem]
    values = sorted({each.casefold(): each for each in given if each}.values(), key=str.casefold)
    are_few = 2 <= len(values) <= min(_MOST_LABELS, len(given) // 2)
    return values if are_few and max(map(len, values)) <= _LONGEST_LABEL else []


def _shares_ids(records: list[Record], columns: Collection[str]) -> bool:
    """A line that is merely repeated does not count."""
    rows = {tuple(as_text(each.get(name)) for name in ("id", *columns)) for each in records}
    ids = [row[0] for row in rows if row[0]]
    return len(set(ids)) < len(ids)


def _has_tool_calls(record: Record) -> bool:
    lists = (each for each in record.fields.values() if isinstance(each, list))
    return any(isinstance(one, dict) and one.get("tool_calls") for each in lists for one in each)

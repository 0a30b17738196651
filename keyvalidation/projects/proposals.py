"""What a new file seems to be for. The person sees each guess, with a row as it would be read."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import median

from keyvalidation.intake.formats import LogReader
from keyvalidation.intake.preview import USUAL_INPUTS, first_records
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.paths import is_chat
from keyvalidation.intake.reading.records import Record, as_structure, as_text, find_column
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


@dataclass(frozen=True)
class Proposal:
    columns: dict[str, str]  # by field, with "label" for a column of categories
    labels: list[str]  # the values of that column
    has_tool_calls: bool
    unmapped: list[str]  # an id that rows share is a conversation's or a question's, and not theirs
    rivals: dict[str, list[str]]  # by field, every column that has one of its usual names
    subject: str | None  # a column that sorts questions into a few subjects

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
        own = {
            FileJob.CHECK_KEYS: ["key", "stratum"],
            FileJob.REVIEW_REPLIES: ["response"],
            FileJob.COMPARE_PAIRS: ["a", "b"],
        }
        return {
            field: found[field]
            for field in ("input", "context", *own.get(job, ()))
            if field in found and not find_column([found[field]], field)
        }


def propose(file: InputFile, question: str | None = None) -> Proposal:
    reader = LogReader(replace(file.quiet(), join=None), file.format, question, keeps_calls=True)
    records = [
        each for each in first_records(reader, USUAL_INPUTS, _TEXTS_MEASURED) if not each.problem
    ]
    columns = _columns(records)
    labels: list[str] = []
    if "label" in columns:
        reader = LogReader(replace(file.quiet(), join=None), file.format, question)
        labels = _labels(first_records(reader, USUAL_INPUTS, _RECORDS_READ), columns["label"])
        if not labels:
            del columns["label"]
    unmapped = ["id"] if _shares_ids(records, columns.values()) else []
    names = list(dict.fromkeys(name for each in records for name in each.fields))
    subjects = (each for each in _named(names, _SUBJECTS) if _labels(records, each))
    has_calls = any(map(_has_tool_calls, records))
    return Proposal(
        columns, labels, has_calls, unmapped, _rivals(names, columns), next(subjects, None)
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


def _rivals(names: Sequence[str], columns: dict[str, str]) -> dict[str, list[str]]:
    """A column named "answer" may hold keys or replies, so it is a rival for both."""
    found = {field: _named(names, usual) for field, usual in _NAMES.items()}
    for field in ("key", "response"):
        found[field] += _named(names, ["answer"])
    return found | {side: [columns[side]] for side in "ab" if side in columns}


def _columns(records: list[Record]) -> dict[str, str]:
    names = list(dict.fromkeys(name for each in records for name in each.fields))
    texts = {name: [as_text(each.fields.get(name)) for each in records] for name in names}
    names = [name for name in names if any(map(str.strip, texts[name]))]
    lengths = {name: median(map(len, texts[name])) for name in names}
    found = {
        field: column
        for field, usual in _NAMES.items()
        if (column := next(filter(None, (find_column(names, each) for each in usual)), None))
    }
    for sides in (("a", "b"), *_SIDES):
        first, second = (find_column(names, each) for each in sides)
        # Beside a third of the kind, they are a question's options.
        if first and second and not find_column(names, f"{sides[0][:-1]}c"):
            found |= {"a": first, "b": second}
            break
    if answer := find_column(names, "answer"):
        is_solution = all("####" in each or "\\boxed" in each for each in texts[answer])
        is_reply = "key" in found or (lengths[answer] > _SHORT_ANSWER and not is_solution)
        found.setdefault("response" if is_reply else "key", answer)
    if "input" not in found and (rest := [each for each in names if each not in found.values()]):
        found["input"] = max(rest, key=lengths.__getitem__)
    if named := [
        each for each in names if _LABEL_ENDING.search(each) and each not in found.values()
    ]:
        found.setdefault("label", named[0])
    inner = {
        field: _text_within(records[0], found[field])
        for field in ("input", "response")
        if field in found
    }
    return found | inner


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

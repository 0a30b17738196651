"""Reading a file of recorded replies: id, model and reply, and optional further columns."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from sys import intern

from keyvalidation.checks.calls.transcripts import transcript_text
from keyvalidation.content.types import written_in
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.catalog import find_model
from keyvalidation.inference.completion import BLOCKED, Completion, Ending
from keyvalidation.inference.recorded import RecordedModel, ReplySlot
from keyvalidation.intake.outputs import outputs_in
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import Record, as_text
from keyvalidation.intake.runs import read_transcript
from keyvalidation.intake.writing import restored
from keyvalidation.store.project import Project
from keyvalidation.wording import listed, quoted, suggestion

COLUMNS = ("id", "model", "reply")
MAX_REPEATS = 100
_QUESTIONS_KEPT = 20
_VERDICTS = dict.fromkeys(("c", "1", "true", "yes", "correct"), True)
_VERDICTS |= dict.fromkeys(("i", "n", "0", "false", "no", "wrong", "incorrect"), False)


def reply_records(file: InputFile, unnamed: str | None = None) -> Iterator[Record]:
    return outputs_in(file, COLUMNS, {"reply": "response"}, unnamed)


def read_replies(
    project: Project, file: InputFile, unnamed: str | None = None
) -> dict[str, RecordedModel]:
    """`unnamed` is the model, if the file names none."""
    by_model: dict[str, dict[ReplySlot, Completion]] = defaultdict(dict)
    simulated = set()
    theirs: dict[str, dict[ReplySlot, bool]] = defaultdict(dict)
    questions: dict[str, dict[str, str]] = defaultdict(dict)
    completion = lru_cache(maxsize=1024)(Completion)  # short replies recur, and can be one object
    for record in reply_records(file, unnamed):
        with record.blamed():
            text = restored(record.present("reply"))
            if text.lstrip().startswith("[") and (messages := read_transcript(text)):
                text = transcript_text(messages)
            replies, slot = by_model[name := restored(record.required("model"))], _slot(record)
            if len(replies) < _QUESTIONS_KEPT and (asked := record.get("input")):
                questions[name][slot.row] = " ".join(written_in(asked))
            reply = completion(text, _ending(record, text), cost=_cost(record))
            if record.text("simulated").lower() == "true":
                simulated.add(name)
            if (is_right := _is_right(record)) is not None:
                theirs[name].setdefault(slot, is_right)
            if (first := replies.setdefault(slot, reply)) is not reply and first != reply:
                raise AnswerkeyError(
                    f"this model already has another reply to {quoted(slot.row)}. "
                    'Keep one, or number them from 1 in a column "repeat".',
                    code="conflicting_records",
                )
    endings = [each.ending for own in by_model.values() for each in own.values()]
    if endings[2:] and set(endings) == {"empty"}:
        raise AnswerkeyError(f"{file.name}: all of its replies are empty.", code="reply_columns")
    _join_spellings(by_model, simulated)
    identities = {name: find_model(project, name).identity for name in by_model}
    identities |= {name: replace(identities[name], simulated=True) for name in simulated}
    return {
        name: RecordedModel(identities[name], replies, theirs[name], questions[name])
        for name, replies in by_model.items()
    }


def _join_spellings(by_model: dict[str, dict[ReplySlot, Completion]], simulated: set[str]) -> None:
    """Names that differ only in case are one model, unless they have different replies to a row."""
    usual: dict[str, str] = {}
    for name in sorted(by_model, key=lambda each: -len(by_model[each])):
        first, own = usual.setdefault(name.casefold(), name), by_model[name]
        if first != name and all(
            by_model[first].get(slot, reply) == reply for slot, reply in own.items()
        ):
            by_model[first] |= by_model.pop(name)
            if name in simulated:
                simulated.remove(name)
                simulated.add(first)


def replies_of(recorded: dict[str, RecordedModel], name: str, file: InputFile) -> RecordedModel:
    """Return one model's recorded replies. Its name may differ in case."""
    if name not in recorded:
        name = next((each for each in recorded if each.casefold() == name.casefold()), name)
    if name not in recorded:
        raise AnswerkeyError(
            f"{file.name} has no reply from {quoted(name)}; its models are {listed(recorded)}."
            + suggestion(name, recorded),
            code="no_replies",
        )
    return recorded[name]


def _is_right(record: Record) -> bool | None:
    """Return the verdict of the scorer that the replies came with. Of several, it is the first."""
    if (given := record.get("correct")) is None:
        return None
    text = as_text(given[0] if isinstance(given, list) and given else given)
    return _VERDICTS.get(text.strip().lower().removesuffix(".0"))


def _ending(record: Record, text: str) -> Ending:
    stated = (record.text("ending") or record.text("finish_reason")).strip().lower()
    if stated in ("cut off", "length", "max_tokens", "model_length"):
        return "cut off"
    if blocked := next((each for each in BLOCKED if each == stated), None):
        return blocked
    if stated in ("refused", "content_filter", "refusal"):
        return "refused"
    return "complete" if text.strip() else "empty"


def repeat_in(record: Record) -> int:
    """A file counts repeats from 1, and the result counts them from 0."""
    if not (repeat := record.text("repeat").strip().removesuffix(".0")):
        return 0
    if not re.fullmatch(r"[0-9]{1,3}", repeat) or not 1 <= int(repeat) <= MAX_REPEATS:
        raise AnswerkeyError(
            f"the repeat {quoted(repeat)} should be from 1 to {MAX_REPEATS}.", code="bad_value"
        )
    return int(repeat) - 1


def _slot(record: Record) -> ReplySlot:
    swapped = record.text("order").strip().lower() == "ba"
    return ReplySlot(intern(restored(record.required("id"))), repeat_in(record), swapped)


def _cost(record: Record) -> float | None:
    if not (given := record.text("cost").strip("$ ")) or not (text := record.figure(given)):
        return None
    if not re.fullmatch(r"(?:\d{1,9}\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?", text):
        raise AnswerkeyError(
            f"the cost {quoted(text)} should be a number of US dollars, or empty.", code="bad_value"
        )
    return float(text)

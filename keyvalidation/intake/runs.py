"""Reading an agent's runs: one item for each, however it ends and however often it was logged.

Its messages can be under `messages`, `traj`, `trajectory` or `transcript`. Where a tracer logged
each call with all the turns before it, only the last call of a run is kept.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from keyvalidation.checks.calls.transcripts import Message, transcript_in, transcript_text
from keyvalidation.content.runs import conversation_of, gist, opening_of
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest
from keyvalidation.intake.formats.agent_steps import with_steps_kept
from keyvalidation.intake.formats.base import Fields, as_object
from keyvalidation.intake.formats.linking import linked
from keyvalidation.intake.formats.losses import Losses
from keyvalidation.intake.formats.messages import MessageReader
from keyvalidation.intake.reading.records import Record, as_structure, as_text

_HOLDERS = ("messages", "transcript")


def read_transcript(given: Any) -> list[Fields] | None:
    """Return a list of messages, in any provider's layout, in OpenAI's. Anything else gives None."""
    given = as_structure(given)
    inner = next((as_object(given)[name] for name in _HOLDERS if name in as_object(given)), given)
    messages = MessageReader(Losses()).messages(with_steps_kept(inner))
    return linked(messages) if messages else None


def as_run(given: str | list[Fields], response: Any) -> dict[str, Any]:
    """Return the input and the response of a run. It may come as one list, or with its end apart."""
    text = as_text(response)
    rest = (
        transcript_in(text)
        or read_transcript(response)
        or ([{"role": "assistant", "content": text}] if text.strip() else [])
    )
    messages = [dict(each) for each in conversation_of(given, None)]
    is_repeated = [*map(gist, rest[: len(messages)])] == [*map(gist, messages)]
    messages = linked([*([] if is_repeated else messages), *map(dict, rest)])
    if not (opening := opening_of(messages)):
        raise AnswerkeyError(
            "the run has no request before its first step. Add it, or remove the run.",
            code="no_chat",
        )
    return {"input": opening, "response": transcript_text(messages[len(opening) :])}


class WholeRuns:
    """A tracer logs each call with all the turns before it. Only the last of a run is kept."""

    def __init__(self) -> None:
        self.left_out = 0

    def among(self, records: Iterable[Record]) -> Iterator[Record]:
        continued, waiting = set[str](), dict[str, list[Record]]()
        for record in records:
            messages = record.fields.get("input") if record.format else None
            if record.problem or not isinstance(messages, list) or not messages:
                yield record
                continue
            *earlier, whole = _beginnings(messages)
            continued.update(earlier)
            self.left_out += sum(len(waiting.pop(each, ())) for each in earlier)
            if messages[-1]["role"] != "assistant":
                yield record  # nothing was logged after it, or else it would end on a response
            elif whole in continued:
                self.left_out += 1
            else:
                waiting.setdefault(whole, []).append(record)
        yield from (record for own in waiting.values() for record in own)


def _beginnings(messages: list[Message]) -> Iterator[str]:
    hashed = ""
    for each in linked([dict(one) for one in messages]):
        yield (hashed := digest([hashed, gist(each)])[:24])

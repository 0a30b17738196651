"""What sampled rows may share, apart from their question: a conversation, a document or a passage.

A passage is a context or a retrieved passage of 40 letters or more, or a paragraph of 200 in a
context or a prompt.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from typing import Any

from keyvalidation.content.copies import TOO_MANY
from keyvalidation.content.parts import ATTACHMENTS, attached_in, attachments_of
from keyvalidation.content.passages import read_passages
from keyvalidation.content.squeezing import squeezed
from keyvalidation.content.types import Turn, chat_turns
from keyvalidation.hashing import sha256
from keyvalidation.intake.reading.records import as_structure, as_text, column_form, lookup

NO_GROUPS = "none"  # in place of a column: only copies are grouped
CONTEXT = "context"
_ID_OF = re.compile(
    r"(?:^|[._])(?:(?P<conversation>conversation|conv|thread|session|chat|dialog|dialogue)"
    r"|(?P<trace>trace)|(?P<document>doc|document|passage|article|paragraph|context))_?\.?id$"
)
_NO_VALUE = frozenset(("", "none", "null", "nan", "n/a", "na", "unknown", "-"))
_SHORTEST_CONTEXT, _SHORTEST_PARAGRAPH, _SHORTEST_OPENING = 40, 200, 20
_MOST_IN_A_PROMPT = 25  # rows. A paragraph in the prompts of more is an instruction
_SYSTEM_SHARE = 0.1  # and so is one in the system prompts of more than this share


class Shared(StrEnum):
    """In the order in which they are made."""

    COPY = "copy"
    PICTURE = "picture"
    COLUMN = "column"
    CONVERSATION = "conversation"
    TRACE = "trace"
    DOCUMENT = "document"
    PASSAGE = "passage"
    PARAGRAPH = "paragraph"


class Links:
    """Collects the rows that share each thing. `column` is one that the task groups by."""

    def __init__(self, column: str | None) -> None:
        self._column, self._rows = column, 0
        self._holders = defaultdict[tuple[Shared, str, str], list[int]](list)
        self._whole_chats: set[str] = set()

    def add(self, row: int, content: Mapping[str, Any], meta: Mapping[str, Any]) -> None:
        self._rows += 1
        if self._column == NO_GROUPS:
            return
        shared = {*_named_by(meta), *_passages(content), *_exchanges(content)}
        if self._column and (value := group_value(self._column, content, meta)):
            shared.add((Shared.COLUMN, "", value))
        if openings := list(_openings(content)):
            self._whole_chats.add(openings[-1])
            shared |= {(Shared.CONVERSATION, "opening", each) for each in openings}
        for thing in shared:
            self._holders[thing].append(row)

    def sharing(self, wanted: Shared) -> Iterator[list[int]]:
        """Yield each set of rows that share something of this kind."""
        for (shared, place, value), rows in self._holders.items():
            is_shared = shared == wanted and 1 < len(rows) <= self._most_sharing(place)
            if is_shared and (place != "opening" or value in self._whole_chats):
                yield rows

    def instructions(self) -> Iterator[list[int]]:
        """Yield the rows of each paragraph that is taken for an instruction, but could be a passage."""
        for (shared, place, _), rows in self._holders.items():
            if (
                shared == Shared.PARAGRAPH
                and self._most_sharing(place) < len(rows) <= TOO_MANY * self._rows
            ):
                yield rows

    def _most_sharing(self, place: str) -> float:
        if place == "system":
            return min(max(_SYSTEM_SHARE * self._rows, 3), _MOST_IN_A_PROMPT)
        return _MOST_IN_A_PROMPT if place else self._rows


def group_value(column: str, content: Mapping[str, Any], meta: Mapping[str, Any]) -> str:
    found = lookup(meta, column)
    return _value(content.get(CONTEXT) if found is None and column == CONTEXT else found)


def conversation_of(meta: Mapping[str, Any]) -> str:
    """Return a hash of the conversation or the trace that an item's columns name, if any."""
    named = {shared: value for shared, _, value in _named_by(meta)}
    return named.get(Shared.CONVERSATION) or named.get(Shared.TRACE, "")


def _value(given: Any) -> str:
    text = as_text(given).strip()
    return "" if text.casefold() in _NO_VALUE else sha256(text.encode())[:24]


@lru_cache(maxsize=4096)
def _link_named(column: str) -> Shared | None:
    found = _ID_OF.search(column_form(column))
    return Shared(found.lastgroup or "") if found else None


def _named_by(meta: Mapping[str, Any]) -> Iterator[tuple[Shared, str, str]]:
    """Tracers keep an application's own ids under `metadata`."""
    inner = as_structure(meta.get("metadata"))
    if "run_type" in meta:  # LangSmith's session is a whole project
        meta = {name: value for name, value in meta.items() if name != "session_id"}
    for name, given in (*meta.items(), *(inner.items() if isinstance(inner, dict) else ())):
        if (link := _link_named(name)) and (value := _value(given)):
            yield link, "", value


def _passages(content: Mapping[str, Any]) -> Iterator[tuple[Shared, str, str]]:
    given, context = content["input"], content.get(CONTEXT) or ""
    if len(whole := squeezed(context)) >= _SHORTEST_CONTEXT:
        yield Shared.PASSAGE, "", sha256(whole)[:24]
    messages = [{"role": "user", "content": given}] if isinstance(given, str) else given
    # The words around a picture are its instruction.
    has_picture = ATTACHMENTS in content and attached_in(given, attachments_of(content))
    texts = [
        ("system" if message["role"] in ("system", "developer") else "prompt", turn.text)
        for message in messages
        for turn in chat_turns(message)
        if message["role"] != "assistant"  # a bot's stock answer is no passage
        if not has_picture or message["role"] == "tool"
    ]
    retrieved = read_passages(context)
    for each in (one.text for one in retrieved.passages) if retrieved else ():
        if len(passage := squeezed(each)) >= _SHORTEST_CONTEXT:
            yield Shared.PARAGRAPH, "", sha256(passage)[:24]
        texts.append(("", each))
    for place, text in texts if retrieved else [("", context), *texts]:
        for part in {text, *text.split("\n\n"), *text.splitlines()}:  # lines may be wrapped
            if len(paragraph := squeezed(part)) >= _SHORTEST_PARAGRAPH:
                yield Shared.PARAGRAPH, place, sha256(paragraph)[:24]


def _exchanges(content: Mapping[str, Any]) -> Iterator[tuple[Shared, str, str]]:
    """A chat that was cut to its last turns still has a question and its answer from the call before."""
    if isinstance(content["input"], str):
        return
    turns = [turn for message in content["input"] for turn in chat_turns(message)]
    for asked, answer in pairwise([*turns, Turn("assistant", content.get("response") or "")]):
        is_exchange = (asked.speaker, answer.speaker) == ("user", "assistant") and answer.text
        if is_exchange and len(question := squeezed(asked.text)) >= _SHORTEST_OPENING:
            yield Shared.CONVERSATION, "exchange", sha256(question + squeezed(answer.text))[:24]


def _openings(content: Mapping[str, Any]) -> Iterator[str]:
    """Yield a hash of the chat up to each of its turns. A later call of a conversation starts so."""
    if isinstance(content["input"], str):
        return
    hashed, asked = "", 0
    for message in content["input"]:
        if message["role"] not in ("system", "developer"):
            text = squeezed("".join(turn.text for turn in chat_turns(message)))
            hashed, asked = sha256(hashed.encode() + text)[:24], asked + len(text)
            if asked >= _SHORTEST_OPENING:
                yield hashed

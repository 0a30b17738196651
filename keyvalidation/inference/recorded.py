"""Replies that were recorded elsewhere, standing in for calls."""

import threading
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from keyvalidation.checks.calls.transcripts import transcript_in, transcript_text
from keyvalidation.content.runs import after_prompt
from keyvalidation.content.types import Content, last_turn
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical, sha256
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.completion import Completion, NotAsked
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder


class ReplySlot(NamedTuple):
    row: str
    repeat: int = 0
    swapped: bool = False


@lru_cache(maxsize=64, typed=True)
def _as_json(text: str, cost: float | None, ending: str) -> str:
    """Short replies, such as an option's letter, come over and over."""
    return canonical([text, cost, ending])


class RecordedModel(Responder):
    concurrency = 2000
    immediate = True

    def __init__(
        self,
        identity: Identity,
        replies: dict[ReplySlot, Completion],
        verdicts: Mapping[ReplySlot, bool] | None = None,
        questions: Mapping[str, str] | None = None,
    ) -> None:
        """A log may bring its own scorer's `verdicts`, and the `questions` of its first rows."""
        self.identity, self.replies, self.verdicts = identity, replies, verdicts or {}
        self.questions = questions or {}

    @property
    def repeats(self) -> int:
        return max((slot.repeat for slot in self.replies), default=0) + 1

    @property
    def has_both_orders(self) -> bool:
        return any(slot.swapped for slot in self.replies)

    def count_for(self, rows: Collection[str]) -> int:
        return sum(slot.row in rows for slot in self.replies)

    def require_own_rows(self, rows: Iterable[tuple[str, Mapping[str, Any]]]) -> None:
        """Refuse a log that asks these items under other ids, as when one side counts from 0."""
        logged = {row: " ".join(text.split()) for row, text in self.questions.items()}
        own, others = set[str](), set[str]()
        for name, item in rows if logged else ():
            question = " ".join(last_turn(Content(item["input"])).split())
            if question in logged.get(name, ""):
                own.add(name)
            elif len(question) > 10:
                others |= {row for row, text in logged.items() if question in text}
            if 2 * len(own) >= len(logged):
                return
        if len(others - own) > max(len(own), 1):
            raise AnswerkeyError(
                f"The replies of {self.identity.name} are filed under other ids than their questions "
                "have here, so they would count for the wrong rows. Name the column that has these "
                "rows' ids, or import the log itself as the task.",
                code="other_ids",
            )

    def find(self, request: ModelRequest) -> Completion | None:
        found = self.replies.get(ReplySlot(request.row, request.repeat, request.swapped))
        if found and (messages := transcript_in(found.text)):
            return replace(found, text=transcript_text(after_prompt(messages, request.prompt)))
        return found

    def fingerprint(self, request: ModelRequest) -> str:
        """The text is part of it, so a corrected file takes effect and a recording is never
        mistaken for a call."""
        found = self.find(request)
        reply = _as_json(found.text, found.cost, found.ending) if found else "null"
        who, row = canonical(self.identity.id), canonical(request.row)
        return sha256(f'["recorded",{who},{row},{request.prompt_json},{reply}]'.encode())

    def respond(self, request: ModelRequest, stop: threading.Event) -> Completion:
        if found := self.find(request):
            return found
        raise NotAsked("the file has no reply for this row")

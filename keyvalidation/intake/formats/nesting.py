"""Reading a call once, where a framework and its client each logged it in a span of their own.

A third span of a call can be missed if over 2,000 calls lie between them in the file.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from keyvalidation.intake.formats.base import LogEntry, only
from keyvalidation.intake.formats.losses import Loss, Losses
from keyvalidation.intake.reading.records import Record
from keyvalidation.intake.terms import asked_text

_WAITING = 2000  # calls, among which the fuller of two can still be chosen
_DEEPEST = 50


class AgentEntry(LogEntry):
    """An agent's span. The calls inside it stand for it, and it alone lists their tools."""


@dataclass(slots=True)
class _Call:
    said: tuple[int, int] | None  # hashes of the question and of the response, if it is readable
    fullness: tuple[bool, bool, bool]
    is_agent: bool
    agent: LogEntry | None  # the tools of the nearest agent's span, and the count of those unread
    is_repeat: bool = False
    is_taken: bool = False

    @classmethod
    def of(cls, entry: LogEntry) -> "_Call":
        fields, response = entry.fields, entry.fields.get("response")
        said = (hash(asked_text(fields).strip()), hash(response or 0)) if fields else None
        unread = Losses({Loss.OTHER_TOOLS: entry.losses[Loss.OTHER_TOOLS]})
        is_agent = isinstance(entry, AgentEntry)
        agent = LogEntry(only(fields, "tools"), losses=unread) if is_agent else None
        return cls(said, (bool(fields), bool(response), "tools" in fields), is_agent, agent)

    def repeats(self, other: "_Call") -> bool:
        if not (self.said and other.said):
            return True
        return self.said[0] == other.said[0] or self.said[1] == other.said[1] != 0


class NestedCalls:
    """Spans come in any order, so each call waits for those that follow it in the file."""

    def __init__(self) -> None:
        self._parents, self._children = dict[str, str](), defaultdict[str, list[str]](list)
        self.repeats = 0
        self._waiting = deque[tuple[Record, LogEntry]]()
        self._calls: dict[str, _Call] = {}

    def note_parents(self, pairs: Iterable[tuple[str, str]]) -> None:
        for span, parent in pairs:
            if span and parent and span != parent and span not in self._parents:
                self._parents[span] = parent
                self._children[parent].append(span)

    def add(self, record: Record, entry: LogEntry) -> Iterator[tuple[Record, LogEntry]]:
        """Yield the entries that need wait no longer."""
        if not (entry.span or self._waiting):
            yield record, entry
            return
        if entry.span:
            self._calls.setdefault(entry.span, _Call.of(entry))
        self._waiting.append((record, entry))
        if len(self._waiting) >= 2 * _WAITING:
            yield from self._release(_WAITING)

    def rest(self) -> Iterator[tuple[Record, LogEntry]]:
        return self._release(len(self._waiting))

    def _release(self, count: int) -> Iterator[tuple[Record, LogEntry]]:
        for span in {self._outermost(entry.span) for _, entry in self._waiting if entry.span}:
            self._standing(span, _DEEPEST)
        for _ in range(count):
            record, entry = self._waiting.popleft()
            if (call := self._calls.get(entry.span)) and call.is_repeat:
                self.repeats += 1
                continue
            if call:
                call.is_taken = True
                if call.agent and entry.fields and not call.is_agent:
                    losses = entry.losses + call.agent.losses
                    entry = replace(entry, fields=call.agent.fields | entry.fields, losses=losses)
            yield record, entry

    def _outermost(self, span: str) -> str:
        found = span
        for _ in range(_DEEPEST):
            if not (span := self._parents.get(span, "")):
                break
            found = span if span in self._calls else found
        return found

    def _standing(self, span: str, depth: int) -> list[_Call]:
        """Mark the repeats in and under a span, and return the calls that stand.

        The inner ones do, unless the outer one is taken already, or is fuller than its only repeat.
        """
        children = self._children.get(span, ()) if depth else ()
        inner = [call for child in children for call in self._standing(child, depth - 1)]
        if (own := self._calls.get(span)) and own.is_agent and inner:
            own.is_repeat = True
            for each in inner:
                each.agent = each.agent or own.agent
        if not own or own.is_repeat:
            return inner
        if not (same := [each for each in inner if each.repeats(own)]):
            return [own, *inner]
        is_fuller = not (same[1:] or same[0].is_taken) and own.fullness > same[0].fullness
        (same[0] if is_fuller or own.is_taken else own).is_repeat = True
        return [each for each in (own, *inner) if not each.is_repeat]

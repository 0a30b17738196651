"""Redacting the records of one import, and knowing them again whatever was redacted before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlmodel import Session, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading.records import Record
from keyvalidation.intake.redaction.policy import (
    BY_DEFAULT,
    NONE,
    PERSONAL,
    Policy,
    Selection,
    has_answer,
)
from keyvalidation.intake.redaction.redactor import Redactor
from keyvalidation.store.tables import Item
from keyvalidation.tasks.current import CurrentTask


@dataclass(frozen=True)
class Redactions:
    """What an import replaced, and what it left."""

    replaced: dict[str, int] = field(default_factory=dict)  # values, by kind
    personal: dict[str, int] = field(default_factory=dict)  # records that still hold each kind
    stored_before: int = 0  # items that the task already had, with such values still in them


class ImportRedaction:
    """`kinds` and `patterns` are added to the task's rules. The kind "none" sets all aside, this once."""

    def __init__(
        self,
        session: Session,
        task: CurrentTask,
        kinds: Sequence[str],
        patterns: Sequence[str],
        mapping: Mapping[str, str],
    ) -> None:
        if NONE in kinds and (set(kinds) != {NONE} or patterns):
            raise AnswerkeyError(
                "With none, nothing is redacted, so no other kind or pattern can go with it.",
                code="bad_value",
                option="redact",
            )
        self._asked = Selection.of([each for each in kinds if each != NONE], patterns, "redact")
        self._task, self._stored = task, task.record.redaction
        self._answer_columns = [mapping.get(name, name) for name in ("key", "check")]
        self._policy = policy = Policy.of(session, task.record).adding(self._asked)
        applied = Selection() if NONE in kinds else policy.now
        watched = [each for each in PERSONAL if each.kind not in applied.kinds]
        self._counting = Redactor(policy.salt, applied.rules(), watched)
        self._quiet = Redactor(policy.salt, applied.rules())
        others = dict.fromkeys([Selection(), *policy.earlier, policy.now])
        self._others = [Redactor(policy.salt, each.rules()) for each in others if each != applied]
        self._stored_before: set[int] = set()

    def redacted(self, record: Record, is_counted: bool = True) -> Record:
        """Return a copy with placeholders, or the record itself if it needs none."""
        return self._applied(self._counting if is_counted else self._quiet, record)

    def other_forms(self, record: Record) -> list[Record]:
        """Return the record under each other choice of rules that the task may have imported it by."""
        return [self._applied(each, record) for each in self._others]

    def _has_answer(self, record: Record) -> bool:
        return has_answer(self._task, *map(record.get, self._answer_columns))

    def _applied(self, redactor: Redactor, record: Record) -> Record:
        fields = redactor.value(record.fields, lambda: self._has_answer(record))
        return record if fields is record.fields else replace(record, fields=fields)

    def beside(self, record: Record, value: Any) -> Any:
        """Redact something that came with a record, or that quotes it."""
        return self._quiet.value([record.fields, value], lambda: self._has_answer(record))[1]

    def note_stored(self, session: Session, item_id: int) -> None:
        """A record is an item that the task already has, and which an import does not change."""
        texts = select(Item.content, Item.meta, Item.key, Item.check).where(Item.id == item_id)
        stored = list(session.exec(texts).one())
        if self._quiet.value(stored, lambda: has_answer(self._task, *stored[2:])) is not stored:
            self._stored_before.add(item_id)

    def rules_to_store(self) -> dict[str, Any]:
        is_used = self._stored or self._asked != Selection() or self._counting.counts
        return self._policy.stored() if is_used else {}

    def result(self) -> Redactions:
        """A kind that was asked for is listed even if it found nothing, which may show a mistake."""
        kinds = (each.kind for each in self._counting.rules)
        asked = {each: 0 for each in kinds if each not in BY_DEFAULT or each in self._asked.kinds}
        replaced = dict(sorted((asked | self._counting.counts).items()))
        return Redactions(replaced, dict(+self._counting.seen), len(self._stored_before))

"""Redacting one item, and whatever people and models have said about it."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from keyvalidation.checks import parse_check
from keyvalidation.content.types import Content
from keyvalidation.datasets.frozen import FrozenRow
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.intake.reading.records import as_text
from keyvalidation.intake.redaction.highlights import moved_marks
from keyvalidation.intake.redaction.redactor import Found, Redactor
from keyvalidation.questions.answer_keys import json_in, names_a_check
from keyvalidation.questions.highlight import MARKABLE, HighlightValues, markable_texts
from keyvalidation.questions.steps import INSTEAD
from keyvalidation.tasks.current import CurrentTask


@dataclass(frozen=True)
class Rewriter:
    """Each method returns a stored value with placeholders, or an equal one if it needs none."""

    task: CurrentTask
    redactor: Redactor
    has_answer: bool = False  # see `policy.has_answer`
    found: Found = field(default_factory=dict)  # in the item, and so replaced in all that quotes it
    contents: Sequence[Mapping[str, Any]] = ()  # of the item: now, and before each edit

    def own(self, value: Any) -> Any:
        """Redact a part of the item itself, just as an import would."""
        return self.redactor.value(value, lambda: self.has_answer, dict(self.found))

    def text(self, value: Any) -> Any:
        """Where answers are written, a long number in a label, a note or a reply may be one."""
        is_written = "check" in self.task.kind.optional_fields
        return value and self.redactor.value(value, lambda: is_written, dict(self.found))

    def check(self, check: Mapping[str, Any] | None) -> Any:
        """A check that cannot take a placeholder, such as that of a number, becomes one of text."""
        if not check or "labels" in check or (new := self.text(check)) is check:
            return check
        try:
            parse_check(new)
        except AnswerkeyError:
            return {"type": "text", "value": as_text(new.get("value") or new)}
        return new

    def answers(self, given: Mapping[str, str] | None) -> Mapping[str, str] | None:
        return given and {name: self.answer(each, name) or each for name, each in given.items()}

    def answer(self, value: str | None, question: str = "") -> str | None:
        """A label's name is the task's own word, and stays."""
        if value and value.startswith('[{"end":'):
            return self._highlights(json.loads(value))
        asked = self.task.questions.get(question) if question else self.task
        if not value or (asked and asked.scheme.labels) or (new := self.text(value)) == value:
            return value
        if names_a_check(check := json_in(value)):
            new = canonical(self.check(check))
        if asked and self.contents:
            with suppress(AnswerkeyError):  # it is then spelled as any stored answer is
                return asked.kind.values.parse(new, Content.of(self.contents[0]), asked.scheme)
        return str(new)

    def _highlights(self, marks: list[dict[str, Any]]) -> str:
        """They were made on the item as it is, or as it was before an edit."""
        marks = [
            one | {INSTEAD: self.text(one[INSTEAD])} if INSTEAD in one else one for one in marks
        ]
        for content in self.contents:
            texts = markable_texts(before := Content.of(content), MARKABLE)
            if all(
                texts.get(each["in"], "")[each["start"] : each["end"]] == each["text"]
                for each in marks
            ):
                moved = moved_marks(marks, MARKABLE, before, Content.of(self.own(content)))
                return HighlightValues(MARKABLE).renamed(canonical(moved), {})  # which merges them
        return canonical([each | {"text": self.text(each["text"])} for each in marks])

    def frozen(self, row: FrozenRow) -> FrozenRow:
        """Return the row with placeholders. It keeps the hash of what it asked, so scores stand."""
        own = replace(self, found=dict(self.found), contents=[row.item])
        self.redactor.value(row.item, lambda: self.has_answer, own.found)
        evidence: Any = dict(row.evidence)
        evidence["labels"] = [
            each
            | {"label": own.answer(each["label"])}
            | ({"answers": own.answers(each["answers"])} if "answers" in each else {})
            for each in evidence["labels"]
        ]
        evidence["votes"] = [
            each | {"answer": own.answer(each["answer"])} for each in evidence["votes"]
        ]
        evidence["imported_key"] = own.answer(evidence["imported_key"])
        evidence["resolution"] = own.text(evidence["resolution"])
        if "findings" in evidence:
            evidence["findings"] = {
                name: each
                | {"answer": own.answer(each["answer"], name)}
                | ({"reason": own.text(each["reason"])} if "reason" in each else {})
                for name, each in evidence["findings"].items()
            }
        if "examples" in evidence:
            evidence["examples"] = [
                one | {"why": own.text(one["why"])} for one in evidence["examples"]
            ]
        item, check = own.own(row.item), own.check(row.check)
        if item is row.item and check is row.check:
            return replace(row, evidence=evidence)
        key = row.key if "labels" in row.check else own.text(row.key)
        item = item | {"redacted": row.rules_hash}
        return replace(
            row, prompt=own.own(row.prompt), check=check, key=key, item=item, evidence=evidence
        )

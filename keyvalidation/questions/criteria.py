"""A form's criteria as a test: a new bot gets the input, and its reply gets the reviewers' questions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from keyvalidation.checks.questions import JudgeQuestion
from keyvalidation.checks.reading.thinking import said_in
from keyvalidation.content.types import Content
from keyvalidation.questions.briefs import Brief
from keyvalidation.questions.forms import TaskForm
from keyvalidation.questions.guideline import scheme_from


@dataclass(frozen=True)
class JudgedCriteria:
    """A judge's brief on each of a form's criteria."""

    form: TaskForm
    briefs: Mapping[str, Brief]

    @classmethod
    def untuned(cls, form: TaskForm, guideline: str) -> "JudgedCriteria":
        briefs = {
            each.name: Brief(judging, replace(scheme_from(guideline, each.labels), ask=each.ask))
            for each in form.criteria
            if (judging := form.kinds[each.name].judging)
        }
        return cls(form, briefs)

    def questions(
        self, item: Mapping[str, Any], reply: str, max_length: int | None
    ) -> dict[tuple[str, str], JudgeQuestion]:
        """Ask of a reply what was asked of the logged one, by criterion and part."""
        if not (text := said_in(reply).strip()):
            return {}
        content = Content.of({**item, self.form.reply_field: text})
        return {
            (name, part): question
            for name, brief in self.briefs.items()
            for part, question in brief.questions(content, max_length).items()
        }

    def is_met(self, name: str, parts: Mapping[str, str | None]) -> bool | None:
        """Whether a judge's verdicts pass a criterion. None if one of them was unreadable."""
        brief, readable = self.briefs[name], {at: own for at, own in parts.items() if own}
        if len(readable) < len(parts):
            return None
        value = brief.judging.from_findings(readable, brief.scheme)
        return None if value is None else value in self.form.question(name).passing

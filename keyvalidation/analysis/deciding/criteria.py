"""Asking people a form's criteria about a new reply, just as they were asked about the logged one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from keyvalidation.analysis.deciding.open_answers import AnswerToRow
from keyvalidation.checks.types.rubric import RubricCheck
from keyvalidation.content.display import displayed
from keyvalidation.content.types import Content, Panel, Scheme
from keyvalidation.datasets.criteria import form_of
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.reply_decisions import AnswerVerdict
from keyvalidation.hashing import stable_hash
from keyvalidation.labeling.queue.cards import CardQuestion
from keyvalidation.questions.forms import FormQuestion, TaskForm
from keyvalidation.questions.guideline import scheme_from
from keyvalidation.wording import listed

Answers = dict[str, str]  # a label for each criterion


@dataclass(frozen=True)
class AskedCriteria:
    """A frozen version's criteria, with the wording and the guideline that it was frozen with."""

    form: TaskForm
    guideline: str

    @classmethod
    def of(cls, dataset: FrozenVersion) -> Self | None:
        form = form_of(dataset.manifest)
        return cls(form, dataset.manifest["guideline"]["text"]) if form and form.criteria else None

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.form.criteria]

    def content(self, answer: AnswerToRow) -> Content:
        return Content.of({**answer.row.item, self.form.reply_field: answer.stated.text})

    def panels(self, answer: AnswerToRow) -> list[Panel]:
        """Lay the reply out beside its input, or beside the other reply of a pair."""
        content = self.content(answer)
        *others, last = self.form.task_kind.layout.panels(content, self._is_swapped(answer))
        return displayed([*others, replace(last, paired=True)], content)

    def questions(self, answer: AnswerToRow) -> list[CardQuestion]:
        found = []
        for each in self.form.criteria:
            form = self.form.kinds[each.name].layout.form(self.content(answer), self._scheme(each))
            form = replace(form, question=each.ask or form.question)
            found.append(CardQuestion(each.name, form, False, {}))
        return found

    def parsed(self, answer: AnswerToRow, given: Mapping[str, str], on_screen: bool) -> Answers:
        """Read a label for every criterion. `on_screen`, a pair's sides are as `panels` had them."""
        if lacking := [name for name in self.names if not given.get(name, "").strip()]:
            raise AnswerkeyError(
                f"Answer every criterion about a reply. This lacks {listed(lacking)}.",
                code="bad_value",
            )
        found = {}
        for each in self.form.criteria:
            kind = self.form.kinds[each.name]
            label = kind.values.parse(given[each.name], self.content(answer), self._scheme(each))
            found[each.name] = kind.layout.swap_sides(label, on_screen and self._is_swapped(answer))
        return found

    def _scheme(self, question: FormQuestion) -> Scheme:
        return scheme_from(self.guideline, question.labels)

    def _is_swapped(self, answer: AnswerToRow) -> bool:
        """Which side of a pair the new reply is on must not show that it is the new one."""
        orders = self.form.task_kind.layout.orders
        return orders[stable_hash("side", *answer.name) % len(orders)]


def verdict_by(answer: AnswerToRow, answers: Answers) -> AnswerVerdict:
    """Return the verdict that people's answers on the criteria come to."""
    assert isinstance(answer.check, RubricCheck)
    found, row = answer.check.by_answers(answers), answer.row
    is_right = found.verdict == "correct"
    return AnswerVerdict(row.id, row.item, row.check, answer.stated, is_right, found.grade, answers)

"""The kinds as a form's questions have them: with free text and highlights, and with judges for labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from keyvalidation.checks import Check
from keyvalidation.checks.questions import NO, YES, JudgeQuestion
from keyvalidation.checks.types.rubric import RubricCheck
from keyvalidation.content.types import Content, Panel, Prompt, Scheme, as_it_came
from keyvalidation.errors import AnswerkeyError
from keyvalidation.questions import KINDS
from keyvalidation.questions.answer import ANSWER, CorrectionValues
from keyvalidation.questions.base import (
    Choice,
    Form,
    Kind,
    Layout,
    Prompting,
    Values,
    label_choices,
)
from keyvalidation.questions.checklist import CriteriaJudging
from keyvalidation.questions.highlight import HighlightLayout, HighlightValues
from keyvalidation.questions.pairwise import PAIRWISE
from keyvalidation.questions.rating import RatingJudging
from keyvalidation.questions.steps import StepLayout, StepValues
from keyvalidation.questions.typed import typed_answer

# By kind, the fields of a question that do not apply to every kind.
SETTINGS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(KINDS, ("labels", "key")),
    "label": ("labels", "key", "about", "pass"),
    "multilabel": ("labels", "key", "about"),
    "rating": ("labels", "key", "pass"),
    "answer": ("key", "otherwise"),
    "pairwise": ("key", "pass"),
    "text": (),
    "highlight": ("labels", "marks"),
}
QUESTION_KINDS = tuple(SETTINGS)
REVIEWED = "(reviewed)"  # in place of a key, where the form has no key question


class _TextValues(Values):
    def label_set(self, given: Sequence[str]) -> tuple[str, ...]:
        if given:
            raise AnswerkeyError("Free text takes no labels.", code="labels_unwanted")
        return ()

    def parse(self, text: str, content: Content, scheme: Scheme) -> str:
        return typed_answer(text.strip())

    def is_free(self, value: str) -> bool:
        return True

    def common(self, values: Sequence[str], content: Content) -> str:
        """Nobody is expected to write what another did, so all of it is kept."""
        return "\n".join(sorted(set(values)))


class _TextLayout(Layout):
    def form(self, content: Content, scheme: Scheme) -> Form:
        return Form("written", "What did you notice?", [], prose=True)


class _ReviewValues(_TextValues):
    def parse(self, text: str, content: Content, scheme: Scheme) -> str:
        return REVIEWED


class _ReviewLayout(Layout):
    def form(self, content: Content, scheme: Scheme) -> Form:
        return Form("one", "Does this row stay in the review?", [Choice(REVIEWED, "Keep the row")])


class PairReviewLayout(_ReviewLayout):
    orders = PAIRWISE.layout.orders

    def panels(self, content: Content, swapped: bool = False) -> list[Panel]:
        return PAIRWISE.layout.panels(content, swapped)


class _Unprompted(Prompting):
    def instruction(self, content: Content, scheme: Scheme) -> str:
        raise no_key_question()

    def check(self, key: str, content: Content, scheme: Scheme) -> Check:
        raise no_key_question()


@dataclass(frozen=True)
class CriteriaPrompting(_Unprompted):
    """A new bot gets the input as it came, and is checked by the rubric of the form's criteria."""

    rubric: RubricCheck

    def prompt(self, content: Content, scheme: Scheme, swapped: bool = False) -> Prompt:
        return as_it_came(content)

    def offers_tools(self, item: Mapping[str, Any]) -> bool:
        return True

    def check(self, key: str, content: Content, scheme: Scheme) -> RubricCheck:
        return self.rubric

    def frozen_key(self, key: str, check: Check) -> str:
        return "(any reply that meets the criteria)"


def no_key_question() -> AnswerkeyError:
    return AnswerkeyError(
        "This form has no criterion and no key question, so its rows make no test. "
        "Say which answers to a question pass, or read its findings instead.",
        code="no_key_question",
    )


class _LabelJudging(RatingJudging):
    has_worth = False

    def questions(self, content: Content, scheme: Scheme) -> dict[str, JudgeQuestion]:
        asking = f"{scheme.ask}\nChoose the one label that fits:\n{scheme.label_list}"
        values = {label: label for label in scheme.labels}
        return {"": JudgeQuestion(self.texts(content), asking, values, scheme.guideline)}


class _LabelsJudging(CriteriaJudging):
    has_worth = False

    def questions(self, content: Content, scheme: Scheme) -> dict[str, JudgeQuestion]:
        return {
            each.value: JudgeQuestion(
                self.texts(content),
                f"{scheme.ask}\nDoes this answer to that question apply? {each.text}. {each.hint}".strip(),
                {YES: YES, NO: NO},
                scheme.guideline,
            )
            for each in label_choices(scheme)
        }


_JUDGING = {"label": _LabelJudging, "multilabel": _LabelsJudging}
TEXT = Kind(
    "text", _TextValues(), _TextLayout(), _Unprompted(_TextLayout()), voted=False, agreement="none"
)
# Of a task whose form has no key question.
REVIEW = replace(TEXT, name="review", values=_ReviewValues(), layout=_ReviewLayout())


def question_kind(
    name: str,
    marks: tuple[str, ...],
    panels: Layout,
    of_runs: bool = False,
    is_correction: bool = False,
) -> Kind:
    """`panels` lays out the item, which is the same for every question of a form."""
    if name == "highlight":
        layout, values = HighlightLayout(marks), HighlightValues(marks)
        if of_runs and marks == ("turns",):
            layout, values = StepLayout(marks), StepValues(marks)
        return Kind(name, values, layout, _Unprompted(layout), voted=False, agreement="overlap")
    kind = KINDS.get(name, TEXT)
    if kind is ANSWER and is_correction:
        kind = replace(kind, values=CorrectionValues())
    judging = _JUDGING[name](panels) if name in _JUDGING else kind.judging
    return replace(kind, judging=judging and replace(judging, layout=panels))

"""`pairwise`: the annotator picks the better of two responses, or a tie."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from keyvalidation.checks.questions import JudgeQuestion
from keyvalidation.checks.types.choice import ChoiceCheck
from keyvalidation.content.types import Content, Panel, Scheme, input_panels
from keyvalidation.errors import AnswerkeyError
from keyvalidation.questions.base import (
    Choice,
    Form,
    Judging,
    Kind,
    Layout,
    Preferences,
    Prompting,
    Values,
    instructed,
    parse_label,
)

_LABELS = ("a", "b", "tie")
SCORES = {"a": 1.0, "tie": 0.5, "b": 0.0}  # for the first response
_OPTIONS = ("Response A", "Response B", "Tie")
_IN_ARENAS = {"modela": "a", "modelb": "b"} | dict.fromkeys(
    ("tiebothbad", "bothbad", "draw"), "tie"
)


class _Values(Values):
    def label_set(self, given: Sequence[str]) -> tuple[str, ...]:
        if given and {label.strip().lower() for label in given} != set(_LABELS):
            raise AnswerkeyError(
                "A pairwise task's labels are a, b and tie.", code="labels_unwanted"
            )
        return _LABELS

    def parse(self, text: str, content: Content, scheme: Scheme) -> str:
        return _IN_ARENAS.get(re.sub("[^a-z]", "", text.lower())) or parse_label(text, scheme)

    def describe(self, value: str, content: Content) -> str:
        return _OPTIONS[_LABELS.index(value)]


class _Layout(Layout):
    orders = (False, True)

    def panels(self, content: Content, swapped: bool = False) -> list[Panel]:
        first, second = (content.b, content.a) if swapped else (content.a, content.b)
        return [
            *input_panels(content),
            Panel.of(_OPTIONS[0], first or "", paired=True, source="a"),
            Panel.of(_OPTIONS[1], second or "", paired=True, source="b"),
        ]

    def form(self, content: Content, scheme: Scheme) -> Form:
        choices = [
            Choice(label, text, scheme.definitions.get(label, ""))
            for label, text in zip(_LABELS, _OPTIONS, strict=True)
        ]
        return Form("one", "Which response is better?", choices)

    def swap_sides(self, value: str, swapped: bool) -> str:
        return {"a": "b", "b": "a"}.get(value, value) if swapped else value


class _Prompting(Prompting):
    def from_orders(self, values: Sequence[str]) -> str:
        return _agreed(values)

    def from_answer(self, answer: str) -> str:
        return dict(zip("ABC", _LABELS, strict=True)).get(answer, answer)

    def instruction(self, content: Content, scheme: Scheme) -> str:
        return instructed(
            scheme, "Decide which response is better, or that they tie.", "A, B or TIE"
        )

    def check(self, key: str, content: Content, scheme: Scheme) -> ChoiceCheck:
        letter = "ABC"[_LABELS.index(key)]
        return ChoiceCheck(value=letter, options=_OPTIONS, markers=scheme.markers)


class _Judging(Judging):
    orders = ("ab", "ba")
    author_columns = ("model_a", "model_b")
    family_columns = ("family_a", "family_b")
    everything = "side a"

    def questions(self, content: Content, scheme: Scheme) -> dict[str, JudgeQuestion]:
        asking = f"{scheme.ask}\nWhich response is better, A or B? Say tie if neither is.".strip()
        return {
            order: JudgeQuestion(
                self.texts(content, swapped=order == "ba"),
                asking,
                {"A": order[0], "B": order[1], "tie": "tie"},
                scheme.guideline,
            )
            for order in self.orders
        }

    def from_findings(self, findings: Mapping[str, str], scheme: Scheme) -> str | None:
        said = [findings[order] for order in self.orders if order in findings] or [findings[""]]
        return _agreed(said)

    def worth(self, value: str, scheme: Scheme) -> float:
        return SCORES[value]

    def outcome(self, value: str, scheme: Scheme) -> float:
        return SCORES[value]


class _Preferences(Preferences):
    def responses(self, item: Mapping[str, Any]) -> tuple[str, str]:
        return item["a"], item["b"]

    def score(self, value: str) -> float:
        return SCORES[value]


def _agreed(values: Sequence[str]) -> str:
    """A choice that changes with the order is a tie."""
    return values[0] if len(set(values)) == 1 else "tie"


PAIRWISE = Kind(
    "pairwise",
    _Values(),
    _Layout(),
    _Prompting(_Layout()),
    _Judging(_Layout()),
    _Preferences(),
    fields=("a", "b"),
)

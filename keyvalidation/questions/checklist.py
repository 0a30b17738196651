"""`checklist`: the annotator ticks the criteria that a response meets. The labels are the criteria."""

from collections.abc import Mapping, Sequence

from keyvalidation.checks.questions import NO, YES, JudgeQuestion
from keyvalidation.content.types import Content, Panel, Scheme, input_panels, response_panel
from keyvalidation.hashing import canonical
from keyvalidation.questions.base import (
    Form,
    Judging,
    Kind,
    Layout,
    instructed,
    label_choices,
)
from keyvalidation.questions.multilabel import MultilabelPrompting, MultilabelValues, members
from keyvalidation.stats.scales import Scale


class _Values(MultilabelValues):
    def label_set(self, given: Sequence[str]) -> tuple[str, ...]:
        if len(given) == 1 and given[0].strip():
            return (given[0].strip(),)
        return super().label_set(given)

    def scale(self, scheme: Scheme) -> Scale:
        def share_of_criteria(first: str, second: str) -> float:
            return len(members(first) ^ members(second)) / len(scheme.labels)

        return Scale("per criterion", distance=share_of_criteria, partial_credit=True)


class _Layout(Layout):
    def panels(self, content: Content, swapped: bool = False) -> list[Panel]:
        return [*input_panels(content), response_panel(content)]

    def form(self, content: Content, scheme: Scheme) -> Form:
        return Form("any", "Which criteria does the response meet?", label_choices(scheme))


class _Prompting(MultilabelPrompting):
    def instruction(self, content: Content, scheme: Scheme) -> str:
        ending = "the criteria met, separated by commas, or NONE"
        return instructed(
            scheme, "Decide which criteria the response meets:\n{}", ending, scheme.label_list
        )


class CriteriaJudging(Judging):
    def questions(self, content: Content, scheme: Scheme) -> dict[str, JudgeQuestion]:
        return {
            each.value: JudgeQuestion.on_criterion(
                self.texts(content), f"{each.text}. {each.hint}".strip(), scheme.guideline
            )
            for each in label_choices(scheme)
        }

    def findings(self, value: str | None, order: str, scheme: Scheme) -> dict[str, str | None]:
        return {
            label: value and (YES if label in members(value) else NO) for label in scheme.labels
        }

    def from_findings(self, findings: Mapping[str, str], scheme: Scheme) -> str | None:
        met = sorted(label for label, found in findings.items() if found == YES)
        return canonical(met) if findings.keys() == set(scheme.labels) else None

    def worth(self, value: str, scheme: Scheme) -> float:
        return len(members(value)) / len(scheme.labels)

    def outcome(self, value: str, scheme: Scheme) -> float:
        return float(self.worth(value, scheme) == 1)


CHECKLIST = Kind(
    "checklist",
    _Values(),
    _Layout(),
    _Prompting(_Layout()),
    CriteriaJudging(_Layout()),
    fields=("response",),
    voted=False,
)

"""`rating`: the annotator scores a response. The labels are the scale, from worst to best."""

from collections.abc import Mapping, Sequence

from keyvalidation.checks.questions import JudgeQuestion
from keyvalidation.content.types import Content, Panel, Scheme, input_panels, response_panel
from keyvalidation.questions.base import (
    Form,
    Judging,
    Kind,
    Layout,
    instructed,
    label_choices,
)
from keyvalidation.questions.label import LabelPrompting, LabelValues
from keyvalidation.stats.scales import Scale


class _Values(LabelValues):
    def label_set(self, given: Sequence[str]) -> tuple[str, ...]:
        return super().label_set(given or ["1", "2", "3", "4", "5"])

    def scale(self, scheme: Scheme) -> Scale:
        return Scale("ordinal", position=scheme.labels.index)


class _Layout(Layout):
    def panels(self, content: Content, swapped: bool = False) -> list[Panel]:
        return [*input_panels(content), response_panel(content)]

    def form(self, content: Content, scheme: Scheme) -> Form:
        return Form("one", "How good is the response, from worst to best?", label_choices(scheme))


class _Prompting(LabelPrompting):
    def instruction(self, content: Content, scheme: Scheme) -> str:
        asking = "Rate the response on this scale, from worst to best:\n{}"
        return instructed(scheme, asking, "rating", scheme.label_list)


class RatingJudging(Judging):
    def worth(self, value: str, scheme: Scheme) -> float:
        return scheme.labels.index(value) / (len(scheme.labels) - 1)

    def questions(self, content: Content, scheme: Scheme) -> dict[str, JudgeQuestion]:
        asking = f"Rate the response on this scale, from worst to best:\n{scheme.label_list}"
        asking = f"{scheme.ask}\n{asking}".strip()
        values = {label: label for label in scheme.labels}
        return {"": JudgeQuestion(self.texts(content), asking, values, scheme.guideline)}

    def from_findings(self, findings: Mapping[str, str], scheme: Scheme) -> str | None:
        return findings[""] if findings[""] in scheme.labels else None  # the scale may have changed


RATING = Kind(
    "rating",
    _Values(),
    _Layout(),
    _Prompting(_Layout()),
    RatingJudging(_Layout()),
    fields=("response",),
    voted=False,
)

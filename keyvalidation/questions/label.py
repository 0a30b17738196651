"""`label`: the annotator picks one of the task's labels."""

from keyvalidation.checks.types.label import LabelCheck
from keyvalidation.content.types import Content, Scheme
from keyvalidation.questions.base import (
    Form,
    Kind,
    Layout,
    Prompting,
    Values,
    instructed,
    label_choices,
    parse_label,
)


class LabelValues(Values):
    def parse(self, text: str, content: Content, scheme: Scheme) -> str:
        return parse_label(text, scheme)


class _Layout(Layout):
    def form(self, content: Content, scheme: Scheme) -> Form:
        return Form("one", "Which label fits?", label_choices(scheme))


class LabelPrompting(Prompting):
    def instruction(self, content: Content, scheme: Scheme) -> str:
        return instructed(scheme, "Choose the one label that fits:\n{}", "label", scheme.label_list)

    def check(self, key: str, content: Content, scheme: Scheme) -> LabelCheck:
        return LabelCheck(value=key, labels=scheme.labels, markers=scheme.markers)


LABEL = Kind("label", LabelValues(), _Layout(), LabelPrompting(_Layout()))

"""`multilabel`: the annotator picks any of the task's labels. A value is a sorted JSON array."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from keyvalidation.checks.types.label import NO_LABELS, LabelsCheck, label_form, labels_by_form
from keyvalidation.content.types import Content, Scheme
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.questions.base import (
    Form,
    Kind,
    Layout,
    Prompting,
    Values,
    instructed,
    label_choices,
    labels_listed,
    parse_label,
)
from keyvalidation.stats.scales import Scale
from keyvalidation.wording import quoted

_SEPARATORS = re.compile("[,;|]")


def members(value: str) -> frozenset[str]:
    return frozenset(json.loads(value))


def _jaccard(first: str, second: str) -> float:
    one, other = members(first), members(second)
    return len(one ^ other) / len(one | other) if one | other else 0.0


@lru_cache(maxsize=1024)
def _parsed(text: str, labels: tuple[str, ...]) -> str:
    """A file of labels has the same few sets over and over."""
    scheme = Scheme(labels)
    return canonical(sorted({parse_label(name, scheme) for name in _names(text, scheme)}))


def _names(text: str, scheme: Scheme) -> list[str]:
    if label_form(text) in labels_by_form(scheme.labels):
        return [text]
    if text.strip().upper() == NO_LABELS:
        return []
    names = labels_listed(text, scheme)
    return names if names != [text] else [one for one in _SEPARATORS.split(text) if one.strip()]


class MultilabelValues(Values):
    takes_several = True

    def label_set(self, given: Sequence[str]) -> tuple[str, ...]:
        for label in given:
            if _SEPARATORS.search(label):
                raise AnswerkeyError(
                    f"The label {quoted(label)} holds one of , ; | which separate labels. Rename it.",
                    code="bad_labels",
                )
        return super().label_set(given)

    def require_free_word(self, name: str) -> None:
        if label_form(name) == label_form(NO_LABELS):
            raise AnswerkeyError(
                f"Files and replies write {NO_LABELS} where no label applies. Choose another name.",
                code="bad_labels",
            )

    def parse(self, text: str, content: Content, scheme: Scheme) -> str:
        return _parsed(text, scheme.labels)

    def describe(self, value: str, content: Content) -> str:
        return "; ".join(sorted(members(value))) or "(none)"

    def renamed(self, value: str, names: Mapping[str, str]) -> str:
        if not value.startswith('["'):  # such as a form's stand-in for a key
            return value
        return canonical(sorted({names.get(each, each) for each in members(value)}))

    def scale(self, scheme: Scheme) -> Scale:
        return Scale("set", distance=_jaccard)

    def parts(self, value: str, scheme: Scheme) -> dict[str, bool]:
        chosen = members(value)
        return {label: label in chosen for label in scheme.labels}


class _Layout(Layout):
    def form(self, content: Content, scheme: Scheme) -> Form:
        return Form("any", "Which labels apply?", label_choices(scheme))


class MultilabelPrompting(Prompting):
    def instruction(self, content: Content, scheme: Scheme) -> str:
        ending = f"labels separated by commas, or {NO_LABELS}"
        return instructed(scheme, "Choose every label that applies:\n{}", ending, scheme.label_list)

    def check(self, key: str, content: Content, scheme: Scheme) -> LabelsCheck:
        value = tuple(sorted(members(key)))
        return LabelsCheck(value=value, labels=scheme.labels, markers=scheme.markers)


MULTILABEL = Kind("multilabel", MultilabelValues(), _Layout(), MultilabelPrompting(_Layout()))

"""The `label` and `labels` checks: one, or any, of a closed set of names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, Self

from pydantic import model_validator

from keyvalidation.checks.reading.abstention import is_abstention
from keyvalidation.checks.reading.markers import Passage
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.short_answers import AnswerCheck, reply_formats
from keyvalidation.checks.types.text import read_wording
from keyvalidation.hashing import canonical

NO_LABELS = "NONE"


def label_form(text: str) -> str:
    """Labels also ignore underscores and inner hyphens: "card arrival" is card_arrival."""
    return re.sub(r"_|(?<=[^\W\d])-(?=[^\W\d])", "", fold(text)).rstrip("?") or fold(text)


@lru_cache(maxsize=64)
def labels_by_form(labels: tuple[str, ...]) -> dict[str, str]:
    return {label_form(label): label for label in labels}


@lru_cache(maxsize=64)
def _has_abstention(labels: tuple[str, ...]) -> bool:
    return any(map(is_abstention, labels))


def _names(text: str, label: str) -> bool:
    name, words = (" ".join(re.findall(r"[^\W_]+", each.casefold())) for each in (label, text))
    return f" {name} " in f" {words} "


class _LabelledCheck(AnswerCheck[str]):
    labels: tuple[str, ...]

    @model_validator(mode="after")
    def _has_known_labels(self) -> Self:
        keys = [self.value] if isinstance(self.value, str) else self.value
        if not all(key in self.labels for key in keys):
            raise ValueError("value should be taken from labels")
        if len(labels_by_form(self.labels)) < len(self.labels):
            raise ValueError("labels should differ in more than case, spacing and underscores")
        return self


class LabelCheck(_LabelledCheck):
    """The reply must name this one of the `labels`.

    {"type": "label", "value": "billing", "labels": ["billing", "delivery"]}
    """

    type: Literal["label"] = "label"
    value: str

    def near_answers(self) -> list[str]:
        return [label for label in self.labels if label != self.value][:3]

    def offers_abstention(self) -> bool:
        return _has_abstention(self.labels)

    def read(self, passage: Passage) -> str:
        known = labels_by_form(self.labels)
        for form in sorted(read_wording(passage).forms, key=len, reverse=True):
            if label := known.get(label_form(form)):
                return label
        raise Unreadable("the answer is not one of the labels")

    def mentions_the_key(self, text: str) -> bool:
        return _names(text, self.value)


class LabelsCheck(_LabelledCheck):
    """The reply must name these of the `labels`, and no other.

    {"type": "labels", "value": ["late"], "labels": ["late", "damaged"]}
    """

    type: Literal["labels"] = "labels"
    value: tuple[str, ...]

    @property
    def key(self) -> str:
        return _in_order(self.value)

    def near_answers(self) -> list[str]:
        return [_in_order(set(self.value) ^ {label}) for label in self.labels[:3]]

    def right_replies(self) -> list[str]:
        return reply_formats(", ".join(self.value) or NO_LABELS)

    def read(self, passage: Passage) -> str:
        known = labels_by_form(self.labels)
        chosen = set()
        for part in re.split("[,;|]", passage.text.strip("[]. ")):
            whole = label_form(part)
            names = [part] if whole in known else re.split(r"(?:^| )and ", part)
            for form in map(label_form, filter(str.strip, names)):
                if form in known:
                    chosen.add(known[form])
                elif label_form(passage.text) != label_form(NO_LABELS):
                    raise Unreadable("the answer names something that is not a label")
        return _in_order(chosen)

    def mentions_the_key(self, text: str) -> bool:
        return bool(self.value) and all(_names(text, each) for each in self.value)


def _in_order(chosen: Iterable[str]) -> str:
    return canonical(sorted(set(chosen)))

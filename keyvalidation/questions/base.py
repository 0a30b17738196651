"""What a task kind says about itself, in one small class for each job.

A label's value is always a string, in the form that `Values.parse` returns and reads back.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from keyvalidation.checks import Check
from keyvalidation.checks.questions import JudgeQuestion
from keyvalidation.checks.types.label import label_form, labels_by_form
from keyvalidation.content.chinese import CHINESE
from keyvalidation.content.types import (
    Content,
    Panel,
    Prompt,
    Scheme,
    input_panels,
    prompted,
    response_panel,
)
from keyvalidation.errors import AnswerkeyError
from keyvalidation.stats.scales import NOMINAL, Scale
from keyvalidation.wording import listed, quoted, suggestion

MAX_LABELS = 1000


@dataclass(frozen=True)
class Choice:
    value: str
    text: str
    hint: str = ""


@dataclass(frozen=True)
class Form:
    """How a person gives a value: one of the choices, any of them, written text, or highlights."""

    widget: Literal["one", "any", "written", "highlight", "step"]
    question: str
    choices: Sequence[Choice]
    takes_check: bool = False  # a check from the check editor can be given in place of those
    lines: bool = False  # what is written is code
    prose: bool = False  # what is written may have paragraphs
    starts_from: str = ""  # the reply, where what is written corrects it
    marks: Sequence[str] = ()  # the parts of the item that can be highlighted
    tools: Sequence[str] = ()  # that a step's correction may call, if the run defines any


class Values(ABC):
    """Reading and comparing the values of a kind."""

    takes_several = False  # so that an empty list is a value, and not the lack of one

    def label_set(self, given: Sequence[str]) -> tuple[str, ...]:
        """The task's labels, from those that the user gave."""
        labels = tuple(label.strip() for label in given)
        if not 2 <= len(labels) <= MAX_LABELS or not all(labels):
            raise AnswerkeyError(
                f"This kind of task needs 2 to {MAX_LABELS} labels, none of them blank.",
                code="labels_needed",
            )
        seen: dict[str, str] = {}
        for label in labels:
            if label_form(label) in seen:
                raise AnswerkeyError(
                    f"The labels {quoted(seen[label_form(label)])} and {quoted(label)} differ only "
                    "in case, spacing or punctuation. Rename one.",
                    code="bad_labels",
                )
            seen[label_form(label)] = label
        return labels

    def require_free_word(self, name: str) -> None:
        """Refuse a name for a later label if earlier files could mean something else by it."""
        return

    @abstractmethod
    def parse(self, text: str, content: Content, scheme: Scheme) -> str:
        """The stored form of a value as a person or a file wrote it."""

    def normal(self, value: str, content: Content) -> str:
        """Two values agree when their normal forms are equal."""
        return value

    def describe(self, value: str, content: Content) -> str:
        return value

    def renamed(self, value: str, names: Mapping[str, str]) -> str:
        """Return the value with its labels replaced, where `names` has another for them."""
        return names.get(value, value)

    def is_free(self, value: str) -> bool:
        """Whether a value is in a person's own words, and so no category of a confusion matrix."""
        return False

    def covers(self, key: str, value: str, content: Content) -> bool:
        """Whether an imported key lists this value among others."""
        return False

    def joined(self, values: Sequence[str], content: Content) -> str | None:
        """One value that accepts all of these, where different values can mean the same."""
        return None

    def preferred(self, value: str, others: Sequence[str]) -> str:
        """The value to keep when it is acceptable and the others, which it was compared with, are not."""
        return value

    def proposed_check(self, value: str, content: Content) -> Check | None:
        """The check in a value that nobody else would write alike, so that it is reviewed instead."""
        return None

    def drops(self, value: str, content: Content) -> bool:
        """Whether settling on this value takes the row out of the set."""
        return False

    def scale(self, scheme: Scheme) -> Scale:
        return NOMINAL

    def parts(self, value: str, scheme: Scheme) -> dict[str, bool]:
        """The yes/no decisions inside a value, where agreement is also measured on each."""
        return {}

    def labels_in(self, value: str, scheme: Scheme) -> list[str]:
        """The labels that a value gives, which are what findings count."""
        if parts := self.parts(value, scheme):
            return [label for label, is_given in parts.items() if is_given]
        return [value] if value in scheme.labels else []

    def common(self, values: Sequence[str], content: Content) -> str | None:
        """What these values agree on, or None if they differ."""
        return min(values) if self.agree(values, content) else None

    def agree(self, values: Sequence[str], content: Content) -> bool:
        """Whether there are values, and all have one normal form. That of a paragraph is slow to find."""
        distinct = set(values)
        return len(distinct) == 1 or len({self.normal(each, content) for each in distinct}) == 1


class Layout(ABC):
    """How an item is laid out, and the form in which a person labels it."""

    orders: ClassVar[tuple[bool, ...]] = (False,)  # the values that `swapped` can take

    def panels(self, content: Content, swapped: bool = False) -> list[Panel]:
        logged = [] if content.response is None else [response_panel(content)]
        return [*input_panels(content), *logged]

    @abstractmethod
    def form(self, content: Content, scheme: Scheme) -> Form: ...

    def swap_sides(self, value: str, swapped: bool) -> str:
        """A value translated between the stored sides and those on screen, in either direction."""
        return value


@dataclass(frozen=True)
class Prompting(ABC):
    """What a voter or a scored model is sent, and how its reply is checked."""

    layout: Layout

    @abstractmethod
    def instruction(self, content: Content, scheme: Scheme) -> str: ...

    def prompt(self, content: Content, scheme: Scheme, swapped: bool = False) -> Prompt:
        """What a voter or a scored model is sent. It is one user message, which every model takes."""
        sections = [("Guideline", scheme.guideline)] if scheme.guideline else []
        sections += [
            (each.title, each.text) for each in prompted(self.layout.panels(content, swapped))
        ]
        asked = f"{scheme.ask}\n" if scheme.ask else ""
        sections.append(("Task", asked + self.instruction(content, scheme)))
        titles = CHINESE if scheme.language == "zh" else {}
        text = "\n\n".join(f"# {titles.get(title, title)}\n{body}" for title, body in sections)
        return [{"role": "user", "content": text}]

    def offers_tools(self, item: Mapping[str, Any]) -> bool:
        """Whether a model may call the item's tools. If a call could be no answer, it only reads of them."""
        return False

    @abstractmethod
    def check(self, key: str, content: Content, scheme: Scheme) -> Check: ...

    def frozen_key(self, key: str, check: Check) -> str:
        """The `key` of a frozen row."""
        return key

    def from_answer(self, answer: str) -> str:
        """The value that a check's reading of a reply stands for."""
        return answer

    def from_orders(self, values: Sequence[str]) -> str:
        """What a model has said, given its value in each order that it was asked in."""
        return values[0]


@dataclass(frozen=True)
class Judging(ABC):
    """What a judge is asked about an item that holds responses, and what its findings mean."""

    layout: Layout
    orders: ClassVar[tuple[str, ...]] = ()  # parts that ask the same thing, and so should agree
    author_columns: ClassVar[tuple[str, ...]] = ("model",)
    family_columns: ClassVar[tuple[str, ...]] = ("family",)
    everything: ClassVar[str] = "all responses"  # the name of the rate over all items
    has_worth: ClassVar[bool] = True  # some values are better than others

    def authors(self, meta: Mapping[str, str]) -> list[str]:
        """The model behind each response, or "" where none is named."""
        columns = {name.casefold(): text for name, text in meta.items()}
        return [meta.get(name) or columns.get(name, "") for name in self.author_columns]

    def texts(self, content: Content, swapped: bool = False) -> list[tuple[str, str]]:
        return [(panel.title, panel.text) for panel in self.layout.panels(content, swapped)]

    @abstractmethod
    def questions(self, content: Content, scheme: Scheme) -> dict[str, JudgeQuestion]:
        """What a judge is asked about one item, by part."""

    def findings(self, value: str | None, order: str, scheme: Scheme) -> dict[str, str | None]:
        """A recorded verdict, by part. None is unreadable."""
        return {order: value}

    @abstractmethod
    def from_findings(self, findings: Mapping[str, str], scheme: Scheme) -> str | None:
        """The value that a judge's findings come to, or None where they are not whole."""

    @abstractmethod
    def worth(self, value: str, scheme: Scheme) -> float:
        """A value's worth, from 0 for the worst to 1 for the best."""

    def outcome(self, value: str, scheme: Scheme) -> float:
        """What a value adds to a win rate or a pass rate."""
        return float(self.worth(value, scheme) > 0.5)


class Preferences(ABC):
    """What a value says about two responses, for rankings and training pairs."""

    @abstractmethod
    def responses(self, item: Mapping[str, Any]) -> tuple[str, str]: ...

    @abstractmethod
    def score(self, value: str) -> float:
        """1 if the first response won, 0 if the second did, and 0.5 for a tie."""

    def length_gap(self, item: Mapping[str, Any]) -> float:
        """How much longer the first response is, from -1 to 1."""
        first, second = map(len, self.responses(item))
        return (first - second) / max(first + second, 1)


@dataclass(frozen=True)
class Kind:
    """A job that does not apply to the kind is None."""

    name: str
    values: Values
    layout: Layout
    prompting: Prompting
    judging: Judging | None = None
    preferences: Preferences | None = None
    fields: tuple[str, ...] = ()  # what an item needs beside its input
    optional_fields: tuple[str, ...] = ()
    voted: bool = True
    agreement: Literal["labels", "overlap", "none"] = "labels"  # how it is measured


def parse_label(text: str, scheme: Scheme) -> str:
    label = text if text in scheme.labels else labels_by_form(scheme.labels).get(label_form(text))
    # Spreadsheets and pandas write a column of whole numbers with gaps as 1.0, 2.0.
    if label is None and text.strip().removesuffix(".0") in scheme.labels:
        label = text.strip().removesuffix(".0")
    if label is None and len(names := labels_listed(text, scheme)) == 1 and names != [text]:
        return parse_label(names[0], scheme)
    if label is None and len(names) > 1:
        raise AnswerkeyError(
            f"{quoted(text)} is several labels, and this question takes one. "
            "Keep one, or use a multilabel task.",
            code="unknown_label",
        )
    if label is None:
        raise AnswerkeyError(
            f"{quoted(text)} is not a label of this task ({listed(scheme.labels)})."
            + suggestion(text, scheme.labels),
            code="unknown_label",
        )
    return label


def labels_listed(text: str, scheme: Scheme) -> list[str]:
    """Split a list as JSON or Python writes it, or known labels with one mark between them."""
    if (bare := text.strip()).startswith("[") and bare.endswith("]"):
        with suppress(ValueError, RecursionError):
            return [str(each) for each in json.loads(bare)]
        return [each.strip(" '\"") for each in re.split("[,;|]", bare[1:-1]) if each.strip()]
    for names in (bare.split(mark) for mark in ",;|#+/、，\n "):
        if all(label_form(each) in labels_by_form(scheme.labels) for each in names):
            return names
    return [text]


def label_choices(scheme: Scheme) -> list[Choice]:
    return [Choice(label, label, scheme.definitions.get(label, "")) for label in scheme.labels]


def instructed(scheme: Scheme, asking: str, placeholder: str, *values: str) -> str:
    """An instruction, and the form of the reply's last line."""
    ending = "End your reply with one line in this form:\nANSWER: <{}>"
    return (
        f"{scheme.phrase(asking, *values)}\n\n{scheme.phrase(ending, scheme.phrase(placeholder))}"
    )

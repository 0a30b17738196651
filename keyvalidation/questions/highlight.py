"""`highlight`: the annotator marks passages, or whole turns of a chat, each with a label.

A value is a sorted JSON array of marks. `in` names a text, and `start` and `end` count its code points.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from keyvalidation.content.display import displayed_turns
from keyvalidation.content.passages import read_passages
from keyvalidation.content.types import Content, Scheme
from keyvalidation.errors import AnswerkeyError, first_problem
from keyvalidation.hashing import canonical
from keyvalidation.questions.base import Form, Layout, Values, label_choices, parse_label
from keyvalidation.wording import listed, quoted, shorten

MARKABLE = ("response", "context", "turns")
MOST_MARKS = 200


class _GivenMark(BaseModel):
    source: str | None = Field(default=None, alias="in")
    start: int | None = None
    end: int | None = None
    label: str | None = None
    text: str | None = None


_GIVEN = TypeAdapter[list[_GivenMark]](Annotated[list[_GivenMark], Field(max_length=MOST_MARKS)])


@dataclass(frozen=True, order=True)
class Highlight:
    source: str
    label: str
    start: int
    end: int


def is_turn(source: str) -> bool:
    return source.startswith("turn ")


def markable_texts(content: Content, marks: Sequence[str]) -> dict[str, str]:
    """The texts that these parts of an item have, by the name that a mark gives each."""
    texts: dict[str, str] = {}
    if "response" in marks:
        texts |= {name: text for name in ("response", "a", "b") if (text := getattr(content, name))}
    if "context" in marks and content.context:
        if found := read_passages(content.context):
            texts |= {f"passage {n}": each.text for n, each in enumerate(found.passages, 1)}
        else:
            texts["context"] = content.context
    if "turns" in marks:
        texts |= {
            f"turn {n}": each.text or " " for n, each in enumerate(displayed_turns(content), 1)
        }
    return texts


def highlights_in(value: str) -> list[Highlight]:
    return [
        Highlight(each["in"], each["label"], each["start"], each["end"])
        for each in json.loads(value)
    ]


def shared_length(one: Highlight, other: Highlight) -> int:
    is_alike = (one.source, one.label) == (other.source, other.label)
    return max(min(one.end, other.end) - max(one.start, other.start), 0) if is_alike else 0


def _merged(marks: Iterable[Highlight]) -> list[Highlight]:
    """Marks of one label that overlap become one, so that no character counts twice."""
    merged: list[Highlight] = []
    for mark in sorted(marks):
        if merged and shared_length(last := merged[-1], mark):
            merged[-1] = Highlight(last.source, last.label, last.start, max(last.end, mark.end))
        else:
            merged.append(mark)
    return merged


@dataclass(frozen=True)
class HighlightValues(Values):
    marks: tuple[str, ...]

    def label_set(self, given: Sequence[str]) -> tuple[str, ...]:
        if len(given) == 1 and given[0].strip():
            return (given[0].strip(),)
        return super().label_set(given)

    def parse(self, text: str, content: Content, scheme: Scheme) -> str:
        try:
            given = _GIVEN.validate_json(text)
        except ValidationError as error:
            raise AnswerkeyError(
                f"Highlights are a JSON array of in, start, end and label: {first_problem(error)}",
                code="bad_highlight",
            ) from error
        texts = markable_texts(content, self.marks)
        return self._written((_checked(each, texts, scheme) for each in given), content)

    def _written(self, marks: Iterable[Highlight], content: Content) -> str:
        texts = markable_texts(content, self.marks)
        return canonical(
            [
                {
                    "in": each.source,
                    "start": each.start,
                    "end": each.end,
                    "label": each.label,
                    "text": texts[each.source][each.start : each.end],
                }
                for each in _merged(marks)
            ]
        )

    def describe(self, value: str, content: Content) -> str:
        lines = (
            f"{each['label']}, in {each['in']}: “{shorten(each['text'], 160)}”"
            for each in json.loads(value)
        )
        return "\n".join(lines) or "(nothing marked)"

    def renamed(self, value: str, names: Mapping[str, str]) -> str:
        if not value.startswith("[{"):  # nothing is marked, or the question was of another kind
            return value
        marks = [
            each | {"label": names.get(each["label"], each["label"])} for each in json.loads(value)
        ]
        merged: list[dict[str, Any]] = []
        for mark in sorted(marks, key=lambda each: (each["in"], each["label"], each["start"])):
            last = merged[-1] if merged else None
            if (
                last
                and (last["in"], last["label"]) == (mark["in"], mark["label"])
                and mark["start"] < last["end"]
            ):
                last["text"] += mark["text"][last["end"] - mark["start"] :]
                last["end"] = max(last["end"], mark["end"])
            else:
                merged.append(mark)
        return canonical(merged)

    def parts(self, value: str, scheme: Scheme) -> dict[str, bool]:
        used = {each.label for each in highlights_in(value)}
        return {label: label in used for label in scheme.labels}

    def common(self, values: Sequence[str], content: Content) -> str | None:
        """People seldom start and end alike. They agree if each mark meets one of everybody else's."""
        everyone = list(map(highlights_in, values))
        marks = [mark for own in everyone for mark in own]
        if all(
            any(shared_length(mark, each) for each in own) for mark in marks for own in everyone
        ):
            return self._written(marks, content)
        return None


def _checked(given: _GivenMark, texts: dict[str, str], scheme: Scheme) -> Highlight:
    def refusal(what: str) -> AnswerkeyError:
        return AnswerkeyError(what, code="bad_highlight")

    source = given.source or (next(iter(texts)) if len(texts) == 1 else "")
    if source not in texts:
        raise refusal(
            f"A highlight is in {quoted(source)}, which this question cannot mark on this item. "
            f'Give as "in" one of: {listed(texts) or "(none)"}.'
        )
    is_sole = given.label is None and len(scheme.labels) == 1
    label = scheme.labels[0] if is_sole else parse_label(given.label or "", scheme)
    text = texts[source]
    if is_turn(source):
        return Highlight(source, label, 0, len(text))
    start, end = given.start, given.end
    if start is None or end is None or not 0 <= start < end <= len(text):
        raise refusal(
            f"A highlight in {source} needs a start before its end, from 0 to {len(text):,}."
        )
    if given.text is not None and given.text != text[start:end]:
        raise refusal(
            f"A highlight quotes {quoted(given.text)}, but its offsets give {quoted(text[start:end])}. "
            "Count them in code points, from 0."
        )
    return Highlight(source, label, start, end)


@dataclass(frozen=True)
class HighlightLayout(Layout):
    marks: tuple[str, ...]

    def form(self, content: Content, scheme: Scheme) -> Form:
        return Form("highlight", "Mark the passages.", label_choices(scheme), marks=self.marks)

    def swap_sides(self, value: str, swapped: bool) -> str:
        if not swapped:
            return value
        other = {"a": "b", "b": "a"}
        marks = [{**each, "in": other.get(each["in"], each["in"])} for each in json.loads(value)]
        return canonical(sorted(marks, key=lambda each: (each["in"], each["label"], each["start"])))

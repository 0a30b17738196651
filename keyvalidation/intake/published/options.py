"""Reading a question's options."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from string import ascii_uppercase as LETTERS
from typing import Any

from keyvalidation.checks.reading.markup import fold
from keyvalidation.content.lettered import split_options, without_letters
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import stable_hash
from keyvalidation.intake.reading.records import as_literal, as_text, column_form

_TEXT = ("text", "content", "value", "option", "choice", "choices", "options", "answer", "html")
_LABEL = ("label", "key", "letter", "id", "labels")
_RIGHT = ("correct", "is_correct", "iscorrect")
_COLUMN = re.compile(r"(|op|opt|option|choice|ans|answer|ending|sol|mc_answer|选项)_?([a-z]|\d\d?)")
_WRONG = re.compile(
    r"(?:wrong|incorrect|distractor|foil|decoy|false_answer|错误)s?_?(?:(?:answer|option|choice|答案|选项)s?)?_?(?:\d\d?|[a-z])?"
)
_OF_THE_ABOVE = re.compile(r"\b(?:all|none|both|neither) of the above|以上", re.IGNORECASE)


@dataclass(frozen=True)
class Options:
    texts: list[str]
    labels: list[str] = field(default_factory=list)  # what the file calls them, if it does
    right: list[int] = field(default_factory=list)  # their places, where they are marked

    @cached_property
    def folded(self) -> list[str]:
        return list(map(fold, self.texts))


def read_options(value: Any) -> Options:
    found = _by_shape(as_literal(value))
    if not found or not 2 <= len(found.texts) <= len(LETTERS):
        raise AnswerkeyError(
            'options should be a list of 2 to 26 texts, such as ["yes", "no"].', code="bad_options"
        )
    return Options(without_letters(found.texts), found.labels, found.right)


def in_columns(cells: Sequence[Any]) -> list[str]:
    """A row may have fewer options than the file has columns for."""
    texts = [as_text(cell) for cell in cells]
    while texts and not texts[-1].strip():
        texts.pop()
    return texts


def option_columns(columns: Iterable[str]) -> list[str]:
    """The columns that are named like a run of options: A, B, C, or choice_1, choice_2."""
    runs: dict[str, dict[str, str]] = defaultdict(dict)
    for column in columns:
        if (match := _COLUMN.fullmatch(column_form(column))) and not column.isdecimal():
            runs[match[1]][match[2]] = column
    orders = (list(LETTERS.lower()), list(map(str, range(27))), list(map(str, range(1, 27))))
    found = [
        [run[name] for name in takewhile(run.__contains__, order)]
        for run in runs.values()
        for order in orders
    ]
    return max((each for each in found if len(each) > 1), key=len, default=[])


def wrong_columns(columns: Iterable[str]) -> list[str]:
    """The columns that are named as wrong options are, such as `distractor1` or `incorrect_answers`."""
    return [each for each in columns if _WRONG.fullmatch(column_form(each))]


def shuffled(options: Options, question: str) -> tuple[Options, dict[str, str]]:
    """Return the options in an order that their texts decide, and each old letter's new one."""
    texts = options.texts
    order = sorted(
        range(len(texts)),
        key=lambda at: (bool(_OF_THE_ABOVE.search(texts[at])), stable_hash(question, texts[at])),
    )
    letters = {LETTERS[old]: LETTERS[new] for new, old in enumerate(order)}
    return Options([texts[at] for at in order]), letters


def relettered(key: str, letters: dict[str, str]) -> str:
    """Return a key of one letter or of several, with the new letters. Any other is left to be refused."""
    own = as_literal(key)
    return (
        as_text([letters.get(one, one) for one in own])
        if isinstance(own, list)
        else letters.get(key, key)
    )


def _by_shape(value: Any) -> Options | None:
    if isinstance(value, str):
        return Options(split_options(value))
    if isinstance(value, dict):
        return _from_object(value)
    if not isinstance(value, list):
        return None
    if value and all(isinstance(each, dict) and _member(each, _TEXT) is not None for each in value):
        return Options(
            [as_text(_member(each, _TEXT)) for each in value],
            [as_text(_member(each, _LABEL)) for each in value],
            [place for place, each in enumerate(value) if _member(each, _RIGHT) in (True, "true")],
        )
    return Options(list(map(as_text, value)))


def _from_object(value: dict[str, Any]) -> Options | None:
    texts, labels = _member(value, _TEXT), _member(value, _LABEL)
    if isinstance(texts, list):
        labels = labels if isinstance(labels, list) and len(labels) == len(texts) else []
        if "labels" in value and _are_marks(labels):
            return Options(list(map(as_text, texts)), right=_marked(labels))
        return Options(list(map(as_text, texts)), list(map(as_text, labels)))
    value = {name: text for name, text in value.items() if text is not None}
    names = sorted(value, key=lambda name: (len(name), name.upper()))
    runs = (LETTERS, map(str, range(27)), map(str, range(1, 28)))
    if any(all(name.upper() == due for name, due in zip(names, run, strict=False)) for run in runs):
        return Options([as_text(value[name]) for name in names], names)
    if _are_marks(marks := list(value.values())):
        return Options(list(value), right=_marked(marks))
    return None


def _are_marks(values: list[Any]) -> bool:
    return all(each in (0, 1) for each in values) and 1 in values


def _marked(marks: list[Any]) -> list[int]:
    return [place for place, mark in enumerate(marks) if mark]


def _member(fields: dict[str, Any], names: Sequence[str]) -> Any:
    by_form = {column_form(name): value for name, value in fields.items()}
    return next((by_form[name] for name in names if by_form.get(name) is not None), None)

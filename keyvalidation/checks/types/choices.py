"""The `choices` check: the letters of all the right options, and of no other."""

import re
from string import ascii_uppercase as LETTERS
from typing import Literal, Self

from pydantic import Field, model_validator

from keyvalidation.checks.reading.markers import Passage
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.short_answers import AnswerCheck

_BETWEEN = re.compile(
    r"""(?:\b(?:and|options?|choices?)\b|[\s,;/|&+.、，；。和及与()（）\[\]{}"'$])+""", re.I
)


def letters_in(text: str, options: int) -> list[str]:
    """The letters in "A, C", "(A) and (C)" or "AC", sorted. There are none if the text holds more."""
    parts = [part for part in _BETWEEN.split(text) if part]
    letters = "".join(part.upper() if len(part) == 1 else part for part in parts)
    # Letters that run together are in order, or else they are a word, such as BAD.
    is_in_order = all(list(part) == sorted(part) for part in parts)
    is_plain = is_in_order and len(set(letters)) == len(letters)
    return sorted(letters) if is_plain and set(letters) <= set(LETTERS[:options]) else []


class ChoicesCheck(AnswerCheck[str]):
    """The reply must name all the right options, and no other.

    {"type": "choices", "value": ["A", "C"], "options": ["red", "loud", "green"]}
    """

    type: Literal["choices"] = "choices"
    value: tuple[str, ...] = Field(min_length=1)
    options: tuple[str, ...] = Field(min_length=2, max_length=len(LETTERS))

    @model_validator(mode="after")
    def _names_options(self) -> Self:
        if not set(self.value) <= set(letters := LETTERS[: len(self.options)]):
            raise ValueError(f"value should list letters from A to {letters[-1]}")
        return self

    @property
    def key(self) -> str:
        return ", ".join(sorted(set(self.value)))

    def near_answers(self) -> list[str]:
        changed = (set(self.value) ^ {letter} for letter in LETTERS[: len(self.options)][:4])
        return [", ".join(sorted(letters)) for letters in changed if letters]

    def mentions_the_key(self, text: str) -> bool:
        return all(re.search(rf"(?<![A-Za-z]){each}(?![A-Za-z])", text) for each in self.value)

    def read(self, passage: Passage) -> str:
        if not (letters := letters_in(passage.text, len(self.options))):
            raise Unreadable("the answer is not a list of options' letters")
        return ", ".join(letters)

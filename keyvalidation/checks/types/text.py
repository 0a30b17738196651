"""The `text` check."""

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import field_validator

from keyvalidation.checks.reading.abstention import is_abstention
from keyvalidation.checks.reading.markers import Passage
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.short_answers import AnswerCheck

_SENTENCE_END = re.compile(r"(?<=\w{3})[.!] |, (?:because|since|as|so|which) ")
_ALTERNATIVES = re.compile(r" or |或|^<.*>$", re.IGNORECASE)
_SENTENCE = re.compile(r"\b(?:I|is|are|was|were|cannot|sorry)\b|n't\b|[,:;?]")
_MAX_BARE_WORDS = 5
_MAX_BARE_CHARACTERS = 60


def is_prose(text: str) -> bool:
    too_long = len(text.split()) > _MAX_BARE_WORDS or len(text) > _MAX_BARE_CHARACTERS
    return too_long or _SENTENCE.search(text) is not None


@dataclass(frozen=True)
class Wording:
    """`forms` are the folded ways to delimit the answer: a phrase's sentence may run on."""

    text: str
    forms: frozenset[str]
    bare: bool

    def __str__(self) -> str:
        return self.text


def read_wording(passage: Passage) -> Wording:
    forms = {passage.text}
    if passage.found == "phrase":
        forms.add(_SENTENCE_END.split(passage.text, maxsplit=1)[0])
    return Wording(passage.text, frozenset(map(fold, forms)), passage.found == "bare")


class TextCheck(AnswerCheck[Wording]):
    """The answer is compared whole, apart from case, spacing, quotes and Unicode form.

    {"type": "text", "value": "UK", "aliases": ["United Kingdom"]}
    """

    type: Literal["text"] = "text"
    value: str
    aliases: tuple[str, ...] = ()

    @field_validator("value")
    @classmethod
    def _not_empty(cls, value: str) -> str:
        if not value.strip():
            raise ValueError("cannot be empty")
        return value

    @property
    def answers(self) -> tuple[str, ...]:
        return (self.value, *self.aliases)

    def mentions_the_key(self, text: str) -> bool:
        return any(fold(each) in fold(text) for each in self.answers)

    def near_answers(self) -> list[str]:
        return [f"{self.value} or something else", f"not {self.value}", f"{self.value}xq"]

    def read(self, passage: Passage) -> Wording:
        return read_wording(passage)

    def accepts(self, value: Wording) -> bool:
        keys = {fold(text) for text in self.answers}
        if keys & value.forms:
            return True
        # A key may itself hold "or" or be a sentence, so these apply only to a miss.
        if value.bare and is_prose(value.text):
            raise Unreadable("the reply has no answer marker")
        if _ALTERNATIVES.search(value.text):
            raise Unreadable("the reply gives alternatives or a placeholder")
        if any(f"not{key}" in value.forms for key in keys):
            raise Unreadable("the answer is denied")
        return False

    def accepts_abstention(self) -> bool:
        return any(map(is_abstention, self.answers))

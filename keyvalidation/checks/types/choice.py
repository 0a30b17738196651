"""The `choice` check: a letter, or the whole text of one option."""

import re
from string import ascii_uppercase as LETTERS
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from keyvalidation.checks.reading.abstention import is_abstention
from keyvalidation.checks.reading.markers import Passage
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.short_answers import AnswerCheck
from keyvalidation.checks.types.text import read_wording

_LETTER = re.compile(
    r"""[$"' ]{0,3}(?P<named>(?:the\ )?(?:option|choice|letter)\ ?:?\ ?|选项?\ ?)?
        [(\["'$]{0,2}(?P<letter>[a-z])(?![a-z\d])(?!['.-][a-z]\b)
        (?P<closed>[$"']?(?:\ ?[)\]]|[.:,;!]|\ [-—(]|$)|[$"'])?(?P<rest>.*)""",
    re.IGNORECASE | re.VERBOSE,
)
_ANOTHER_LETTER = re.compile(
    r"(?:^\W{0,3}(?:and|&|和)|^ ?[,/]|\b(?:or|maybe|perhaps|possibly)|或者?) ?(?:option )?"
    r"(?:\(?([A-Z])(?![A-Za-z\d])|\(?([a-z])(?:\W*$|\)))"
)
_EXPLAINS = re.compile(r" ?(?:is|because|since|as)\b|[^\x00-\x7f]")
_DENIES = re.compile(r" ?(?:is (?:not|wrong|incorrect)|isn't)\b|不", re.IGNORECASE)
_LEADING_NUMBER = re.compile(r"\$?(-?\d[\d.,/]*+)")


class ChoiceCheck(AnswerCheck[str]):
    """The reply gives an option's letter or its whole text. If the two conflict, it is unreadable.

    {"type": "choice", "value": "B", "options": ["red", "green"]}
    """

    type: Literal["choice"] = "choice"
    value: str
    options: tuple[str, ...] = Field(min_length=2, max_length=len(LETTERS))

    @field_validator("value")
    @classmethod
    def _upper(cls, value: str) -> str:
        return value.strip().upper()

    @model_validator(mode="after")
    def _names_an_option(self) -> Self:
        if self.value not in self._letters:
            raise ValueError(f"value should be a letter from A to {self._letters[-1]}")
        return self

    @property
    def _letters(self) -> list[str]:
        return list(LETTERS[: len(self.options)])

    @property
    def answers(self) -> tuple[str, ...]:
        return (f"{self.value}. {self.options[LETTERS.index(self.value)]}",)

    def mentions_the_key(self, text: str) -> bool:
        place = LETTERS.index(self.value)
        word = "(?! (?!is\\b)[a-z])(?!['’])" if self.value in "AI" else ""
        named = re.search(rf"(?<![A-Za-z]){self.value}(?![A-Za-z]){word}", text)
        return bool(named) or fold(self.options[place]) in fold(text)

    def near_answers(self) -> list[str]:
        others = [letter for letter in self._letters if letter != self.value]
        return [*others[:3], f"{self.value} or {others[0]}"]

    def offers_abstention(self) -> bool:
        return any(
            "cannot be determined" in text.lower() or is_abstention(text) for text in self.options
        )

    def read(self, passage: Passage) -> str:
        if passage.text in self._letters:
            return passage.text
        options = dict(zip(self._letters, map(fold, self.options), strict=True))
        forms = read_wording(passage).forms
        by_text = [letter for letter, text in options.items() if text in forms]
        match = _LETTER.match(passage.text)
        letter = match["letter"].upper() if match else ""
        if match and letter in options and not match["rest"].strip(" .$"):
            # Options can be letters themselves. A capital is the letter; "c" could be either.
            if match["letter"].islower() and by_text and letter not in by_text:
                raise Unreadable("the answer is one option's letter and another's text")
            return letter
        if len(by_text) > 1:
            raise Unreadable("several options have this text")
        if by_text:
            return by_text[0]
        if not match or letter not in options:
            raise Unreadable("the answer is neither an option's letter nor its whole text")
        _check_rest(match, options, bare=passage.found == "bare")
        return letter


def _check_rest(match: re.Match[str], options: dict[str, str], bare: bool) -> None:
    """The text after a letter may repeat its option or explain it, and nothing else."""
    letter, rest = match["letter"].upper(), match["rest"]
    own, folded = options[letter], fold(rest.strip(" ()-—:."))
    if folded == own or fold(rest) == own:
        return
    if bare:
        raise Unreadable("the reply has no answer marker")
    is_word = match["letter"] in "AI" or match["letter"].islower()
    if is_word and not (match["closed"] or match["named"] or _EXPLAINS.match(rest)):
        raise Unreadable("the answer is neither an option's letter nor its whole text")
    for other in _ANOTHER_LETTER.finditer(match.string[match.end("letter") :].lstrip(")]$")):
        if (other[1] or other[2]).upper() in options.keys() - {letter}:
            raise Unreadable("the reply gives alternatives")
    if _DENIES.match(rest):
        raise Unreadable("the answer is denied")
    opening = fold(re.split(r"[.,;] | \(| because | since ", rest.strip(" ()-—:."), maxsplit=1)[0])
    if opening == own:
        return
    stated, expected = _LEADING_NUMBER.match(opening), _LEADING_NUMBER.match(own)
    other_number = stated and expected and stated[1] != expected[1] and "=" not in rest
    if other_number or not {folded, opening}.isdisjoint(options.values()):
        raise Unreadable("the letter contradicts the text after it")

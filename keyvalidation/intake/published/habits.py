"""What only several rows can tell about the way in which a file writes its keys."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase as LETTERS
from typing import Any

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.intake.published.keys import (
    Key,
    Notation,
    as_index,
    option_key,
    parts_of,
    places_by_text,
)
from keyvalidation.intake.published.options import Options
from keyvalidation.wording import quoted

Question = tuple[Options, Any]  # with its key, as the file has it


@dataclass(frozen=True)
class Habits:
    first_index: int | None = None  # where keys are options' places
    several: bool = False  # a key may name several options, and an answer must name them all
    digits_are_text: bool = False
    shuffle: bool = False  # the options get an order of their own
    keys_are_text: bool = False  # so that one which is a letter is an option's text too

    def in_light_of(self, questions: Sequence[Question]) -> "Habits":
        written = [(options, parts_of(key, options)) for options, key in questions]
        keys = [(options, parts or _marked(options)) for options, parts in written]
        numbers = [
            (index, len(options.texts), bool(places_by_text(part, options)))
            for options, parts in keys
            for part in parts
            if (index := as_index(part)) is not None and part not in options.labels
        ]
        are_texts = all(is_text for _, _, is_text in numbers)
        is_from_0 = not are_texts and any(index == 0 for index, _, _ in numbers)
        given = [(one, own) for own, parts in written for one in parts if one]
        by_text = [part for part, options in given if places_by_text(part, options)]
        keys_are_text = len(by_text) >= 0.9 * len(given) and any(
            as_index(one) is None for one in by_text
        )
        is_from_0 &= not keys_are_text
        return replace(
            self,
            first_index=0 if self.first_index is None and is_from_0 else self.first_index,
            keys_are_text=keys_are_text,
            several=self.several or any(len(parts) > 1 for _, parts in keys),
            digits_are_text=are_texts and any(index > count for index, count, _ in numbers),
        )

    def key_among(self, options: Options, value: Any) -> Key:
        written = parts_of(value, options)
        found = [self._key(one, options, bool(written)) for one in written or _marked(options)]
        if len(found) > 1 and not self.several:
            raise AnswerkeyError(
                f"the key {quoted(value)} names several options.", code="several_right"
            )
        if not found:
            return Key("")
        text = canonical([each.text for each in found]) if found[1:] else found[0].text
        return Key(text, found[0].notation if written else Notation.MARKED)

    def _key(self, part: str, options: Options, is_written: bool) -> Key:
        places = places_by_text(part, options) if self.keys_are_text and is_written else []
        if len(places) == 1 and (self.first_index is None or as_index(part) is None):
            return Key(
                letter := LETTERS[places[0]], Notation.OPTION_TEXT if letter != part else None
            )
        return option_key(part, options, self.first_index, self.digits_are_text)


def _marked(options: Options) -> list[str]:
    return [LETTERS[place] for place in options.right]


def keys_name_options(questions: Sequence[Question]) -> bool:
    """Whether nearly every key names one of these options, in some notation."""

    def names_one(part: str, options: Options) -> bool:
        index, count = as_index(part), len(options.texts)
        is_letter = len(part) == 1 and part in LETTERS[:count]
        is_index = index is not None and index <= count
        return is_letter or is_index or bool(places_by_text(part, options))

    fits = [
        all(names_one(part, options) for part in parts)
        for options, key in questions
        if (parts := parts_of(key, options))
    ]
    return bool(fits) and sum(fits) >= 0.9 * len(fits)

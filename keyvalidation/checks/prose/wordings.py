"""The forms of an accepted answer that say all that matters in it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from keyvalidation.checks.prose.lookup import forms_of
from keyvalidation.checks.prose.words import FILLING, Word, split_words

Wording = tuple[Word, ...]
_SHORT = 6  # words
_ASIDE = re.compile(r"\(([^()]{0,100})\)")
_EXPLANATION = re.compile(
    r", (?:who|which|where|as|in|the(?= [a-z]))\b| by (?=[A-Z]\w+ [A-Z])|(?<=[a-z]{3})\. (?=[A-Z])"
)
# A full name after an office, as in "U.S. President John Adams".
_TITLED = re.compile(
    r"(?:\S++ ){1,3}?(?:President|Minister|Secretary|Governor|Senator|Justice|Commander|Admiral|General)"
    r" ((?:[A-Z][\w.'’-]*+ ){1,3}[A-Z][\w'’-]++)"
)
# An answer is the same without these before it.
_OPENINGS = forms_of(
    "about approximately around roughly nearly almost some sir dame doctor mr mrs ms president "
    "king queen captain general professor during since between through when they he she has have had"
)
# With one of these, a name stands for something else: "north of Lisbon" is not Lisbon.
RELATIONS = forms_of(
    "north south east west northern southern eastern western near outside beyond off not no except "
    "before after under over between than father mother son daughter brother sister wife husband"
)


@lru_cache(maxsize=4096)
def wordings(answer: str, asks_where: bool) -> tuple[Wording, ...]:
    found = [_meaning(split_words(text)) for text in dict.fromkeys(_texts(answer, asks_where))]
    names = [_name_in(each) for each in found[:2]] if len(answer.split()) <= _SHORT else []
    return tuple(filter(None, [*found, *names]))


def _texts(answer: str, asks_where: bool) -> Iterator[str]:
    yield answer
    yield (plain := _ASIDE.sub(" ", answer))
    yield from (each for each in _ASIDE.findall(answer) if _abbreviates(each, plain))
    if titled := _TITLED.fullmatch(plain):
        yield titled[1]
    name = _EXPLANATION.split(plain)[0]
    if _is_a_name(name):
        yield name
    place, *wider = re.split(", | in ", plain)
    if asks_where and wider and all(map(_is_a_name, [place, *wider])):
        yield place  # "Austin" says as much as "Austin, Texas"
    sides = re.split(r",? or ", plain)
    if len(sides) == 2 and len(plain.split()) <= _SHORT and not re.search(r"\d", plain):
        yield from (each for each in sides if not re.match(r"(?:more|less|not|so)\b", each))


def _abbreviates(short: str, text: str) -> bool:
    return short.isupper() and short.isalpha() and len(short) > 2 and short[0] == text[:1].upper()


def _is_a_name(text: str) -> bool:
    words = [word for word in split_words(text) if word.form not in FILLING]
    return bool(words) and all(word.is_capital for word in words)


def _meaning(words: list[Word]) -> Wording:
    def counts(place: int, word: Word) -> bool:
        is_a_letter = word.text == "A" and place > 0  # as in "vitamin A"
        return is_a_letter or word.form not in FILLING

    content = [
        replace(word, follows_and=place > 0 and words[place - 1].form == "and")
        for place, word in enumerate(words)
        if counts(place, word)
    ] or words
    opening = next((at for at, word in enumerate(content) if word.form not in _OPENINGS), 0)
    rest = content[opening:]
    is_a_title = opening and len(rest) == 1 and rest[0].is_capital and content[0].is_capital
    return tuple(content if is_a_title else rest)


def _name_in(words: Wording) -> Wording:
    """The name after a description, as in "the author Rudyard Kipling"."""
    last = max((at for at, word in enumerate(words) if not word.is_capital), default=-1)
    name, description = words[last + 1 :], words[: last + 1]
    if not description or any(word.form in RELATIONS or word.is_number for word in description):
        return ()
    is_described = len(name) > 1 or (name and not words[0].is_capital)
    return name if is_described and not any("," in word.gap for word in words) else ()

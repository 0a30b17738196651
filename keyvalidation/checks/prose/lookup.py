"""A reply or a question as words that can be looked up."""

import re
from collections import defaultdict
from functools import cached_property

from keyvalidation.checks.prose.words import FILLING, Word, plain_form, split_words

_MOST_PLACES = 20  # of one word; later ones are not looked at
_ASKS_FOR_A_PERSON = re.compile(
    r"\bwho(?:m|se)?\b|\b(?:which|what|the|name) (?:\S+ ){0,3}?(?:actor|actress|author|writer|singer"
    r"|artist|painter|poet|president|minister|player|composer|director|man|woman|person|scientist)\b",
    re.IGNORECASE,
)
_DERIVED = re.compile(
    r"(?<=[a-z]{4})(?:at(?:e|ed|ing|ion)|ing|ed|ion|ive|ic|[iu]?al|ure|ism|ant|ment|ly|e)$"
    r"|(?<=[a-z]{3}[ic]a)n(?:ism)?$"
)


def forms_of(text: str) -> frozenset[str]:
    return frozenset(map(plain_form, text.split()))


def root(form: str) -> str:
    """What "joined" shares with "join", and "Colombian" with "Colombia"."""
    return _DERIVED.sub("", form)


class Prose:
    def __init__(self, text: str) -> None:
        self.text, self.words = text, split_words(text)
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, word in enumerate(self.words):
            self._places[word.form].append(place)

    def __contains__(self, form: str) -> bool:
        return form in self._places

    def form(self, place: int) -> str:
        return self.words[place].form if 0 <= place < len(self.words) else ""

    def places(self, form: str) -> list[int]:
        return self._places.get(form, [])[:_MOST_PLACES]

    def places_of_root(self, form: str) -> list[int]:
        return self._by_root.get(root(form), [])[:_MOST_PLACES]

    @cached_property
    def _by_root(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = defaultdict(list)
        for form, places in self._places.items():
            found[root(form)] += places[:_MOST_PLACES]
        return found

    def has_as_a_name(self, form: str) -> bool:
        """Whether the word has a capital somewhere that no sentence begins."""
        words = (self.words[place] for place in self.places(form) if place)
        return any(word.is_capital and not re.search(r"[.!?:\n]", word.gap) for word in words)

    def beside(self, place: int, step: int) -> str:
        """The nearest word that carries meaning, before or after this one in its sentence."""
        while 0 <= place + step < len(self.words):
            if re.search(r"[.!?\n]", self.words[max(place, place + step)].gap):
                break
            place += step
            if self.form(place) not in FILLING:
                return self.form(place)
        return ""

    @cached_property
    def content(self) -> list[Word]:
        return [word for word in self.words if word.form not in FILLING]

    @cached_property
    def asks_for_a_person(self) -> bool:
        return _ASKS_FOR_A_PERSON.search(self.text) is not None

"""The `keywords` and `citations` checks."""

import re
import unicodedata
from typing import Literal, Self

from pydantic import Field, model_validator

from keyvalidation.checks.base import Verdict, WholeCheck, judged
from keyvalidation.checks.prose.words import UNSPACED

_SPACED_LETTER = rf"[^\W_{UNSPACED}]"
_QUOTATION = re.compile(r'"([^"\n]{1,2000}+)"|“([^“”]{1,2000}+)”|「([^「」]{1,2000}+)」')
_REFERENCE = re.compile(r"\[\^?([^\[\]\n]{1,60}+)\](?!\()")
_SHORTEST_QUOTATION = 8  # shorter ones are mostly terms in scare quotes


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return " ".join(re.sub("[*`]", "", folded).split())


def _holds(text: str, phrase: str) -> bool:
    """Whether the text has the phrase as whole words: "art" is not in "party", nor 12 in 12.5."""
    phrase = _plain(phrase)
    starts_a_word, ends_a_word = (re.match(_SPACED_LETTER, phrase[at]) for at in (0, -1))
    before = rf"(?<!{_SPACED_LETTER})(?<!\d[.,](?=\d))" if starts_a_word else ""
    after = rf"(?!{_SPACED_LETTER})(?!(?<=\d)[.,]\d)" if ends_a_word else ""
    return re.search(before + re.escape(phrase) + after, text) is not None


class KeywordsCheck(WholeCheck):
    """Keywords are matched as whole words. A required entry may be a list, of which any one will
    do.

    {"type": "keywords", "required": [["refund", "credit"]], "forbidden": ["guarantee"]}
    """

    type: Literal["keywords"] = "keywords"
    required: tuple[str | tuple[str, ...], ...] = ()
    forbidden: tuple[str, ...] = ()

    @property
    def choices(self) -> list[tuple[str, ...]]:
        return [(each,) if isinstance(each, str) else each for each in self.required]

    @model_validator(mode="after")
    def _has_words(self) -> Self:
        words = [*self.forbidden, *(word for each in self.choices for word in each or ("",))]
        if not words or not all(map(_plain, words)):
            raise ValueError("give required or forbidden keywords, none of them blank")
        return self

    def judge(self, text: str) -> Verdict:
        plain = _plain(text)
        found, faults = [], []
        for words in self.choices:
            if word := next((each for each in words if _holds(plain, each)), None):
                found.append(word)
            else:
                faults.append(f'"{words[0]}" is missing')
        banned = [word for word in self.forbidden if _holds(plain, word)]
        faults += [f'"{word}" is forbidden' for word in banned]
        return judged(faults, ", ".join([*found, *banned]), None)

    def right_replies(self) -> list[str]:
        words = [each[0] for each in self.choices]
        return [" ; ".join(words), "\n".join(f"- **{word}**" for word in words)] if words else []

    def near_misses(self) -> list[str]:
        words = [each[0] for each in self.choices]
        return [" ; ".join([*words, word]) for word in self.forbidden[:3]]


class CitationsCheck(WholeCheck):
    """Every quotation, and every reference such as [2], must stand in the row's context.

    Each bracketed phrase is read as a reference. Whether a source supports its claim is not judged.

    {"type": "citations", "at_least": 2}
    """

    type: Literal["citations"] = "citations"
    context: str | None = None
    at_least: int = Field(default=1, ge=0)

    def for_row(self, context: str | None, markers: tuple[str, ...]) -> Self:
        if not (self.context or context):
            raise ValueError("a citations check needs the row to have a context")
        return self.model_copy(update={"context": self.context or context})

    def judge(self, text: str) -> Verdict:
        context = _plain(self.context or "")
        sources = {name for match in _REFERENCE.finditer(context) for name in _names(match[1])}
        cited = [
            (match, _plain(match[0][1:-1]).strip(" .,;:!?。，") in context)
            for match in _QUOTATION.finditer(text)
            if len(match[0][1:-1].encode()) >= _SHORTEST_QUOTATION
        ]
        cited += [(each, sources >= _names(_plain(each[1]))) for each in _REFERENCE.finditer(text)]
        unknown = [match for match, known in cited if not known]
        faults = [f"{match[0][:80]} is not in the context" for match in unknown[:3]]
        if len({match[0] for match, _ in cited}) < self.at_least:
            faults.append(f"it has fewer citations than {self.at_least}")
        first = next(iter(unknown or [match for match, _ in cited]), None)
        return judged(faults, first[0][:200] if first else None, first.span() if first else None)

    def near_misses(self) -> list[str]:
        return ['It says "words that no context holds, xq".']


def _names(inside: str) -> set[str]:
    return {name.strip() for name in re.split("[,;]", inside)}

"""What is wrong with a question or its key, as far as that shows with no call to a model."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

from keyvalidation.checks.types.choices import letters_in
from keyvalidation.checks.types.sql import SqlCheck
from keyvalidation.content.types import Content, input_panels
from keyvalidation.wording import listed, shorten

# Past this length, an input probably holds the passage that it speaks of, and so its answer too.
_BARE_QUESTION_CHARACTERS = 300
# Where more of the rows give their answers away, finding the answer in the input is the task.
_MOST_GIVEN_AWAY = 0.2
_PICTURES = "figure diagram graph chart image picture photograph drawing illustration cartoon map"
_TEXTS = "passage excerpt paragraph article poem text table"
_PICTURE, _TEXT = (f"(?:{'|'.join(each.split())})" for each in (_PICTURES, _TEXTS))
# Few questions have any of these, and they are found many times as fast as the patterns below.
_POINTED_AT = (*_PICTURES.split(), *_TEXTS.split(), "fig.", "图", "文", "表")
_POINTING = (
    r"\b(?:the (?:above|preceding|accompanying|attached) {0}|{0},? (?:shown )?(?:above|below)"
    r"(?=[,.?:]|$| (?:shows?|is|what|which)\b)|(?:according to|shown in|refer to|based on) the {0}"
    r"(?=[,.?:]|$))"
)
_TO_A_PICTURE = re.compile(
    _POINTING.format(_PICTURE) + r"|\b(?:in|see|from) fig(?:ure|\.) ?\d|如图|[上下]图[所中是为]",
    re.IGNORECASE,
)
_TO_A_TEXT = re.compile(
    _POINTING.format(_TEXT) + r"|根据[上本]文|[上下]表[所中是为]", re.IGNORECASE
)
_STATED_ANSWER = re.compile(
    r"(?:answer|答案)(?: is)? ?[:：] ?\(?([^\n]{1,60}?)\)?\.?\s*\Z", re.IGNORECASE
)
_ALTERNATIVES = re.compile(r"\b(?:or|among|between)\b|还是|或|:.*,|\n", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d_]+(?:[ '-][^\W\d_]+){0,3}\.?")

_letters = lru_cache(maxsize=256)(letters_in)


class Flaw(StrEnum):
    OTHER_KEY = "other_key"
    REPEATED_KEY = "repeated_key"
    REPEATED_OPTION = "repeated_option"
    EMPTY_OPTION = "empty_option"
    GIVEN_AWAY = "given_away"
    MISSING_PART = "missing_part"
    QUERY_FAILS = "query_fails"
    NO_ROWS = "no_rows"
    CUTS_A_TIE = "cuts_a_tie"


@dataclass(frozen=True)
class KeyedRow:
    name: str
    content: Content
    key: str  # in its normal form
    query: SqlCheck | None = None

    @property
    def letters(self) -> list[str]:
        """The letters of the right options."""
        return list(_letters(self.key, len(self.content.options))) if self.content.options else []

    @cached_property
    def answers(self) -> list[str]:
        options = self.content.lettered_options
        return sorted(_spaced(options[each]) for each in self.letters) or [self.key]


def find_flaws(rows: Iterable[KeyedRow]) -> dict[str, dict[str, str]]:
    """Return each row's flaws, each with what shows it. No row's text is kept meanwhile."""
    names, questions, keys = list[str](), array("q"), array("q")
    given_away, own, count = dict[str, str](), dict[str, dict[str, str]](), 0
    for row in rows:
        count += 1
        if not row.content.open_ended:
            names.append(row.name)
            questions.append(_question_hash(row.content))
            keys.append(hash(tuple(row.answers)))
        if said := _given_away(row):
            given_away[row.name] = shorten(said, 60)
        if flaws := [*_in_options(row), *_missing_part(row.content), *_in_query(row.query)]:
            own[row.name] = dict(flaws)
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name, others in _with_other_keys(names, questions, keys):
        found[name][Flaw.OTHER_KEY] = listed(others, 3)
    if len(given_away) <= max(_MOST_GIVEN_AWAY * count, 2):
        for name, said in given_away.items():
            found[name][Flaw.GIVEN_AWAY] = said
    for name, shown_by in own.items():
        found[name] |= shown_by
    return dict(found)


def _spaced(text: str) -> str:
    """Letter case stays, since it can be the whole difference between two options: AA and Aa."""
    return " ".join(text.split())


def _question_hash(content: Content) -> int:
    """The same options in another order are the same question."""
    asked = [_spaced(each.text).casefold().rstrip("?？. ") for each in input_panels(content)]
    options = sorted(map(_spaced, content.options))
    return hash((*asked, *options, content.response, content.a, content.b))


def _with_other_keys(
    names: Sequence[str], questions: Sequence[int], keys: Sequence[int]
) -> Iterator[tuple[str, list[str]]]:
    """Each row has a name, and the hashes of its question and its key."""
    times, repeated = Counter(questions), dict[int, dict[int, list[str]]]()
    for name, question, key in zip(names, questions, keys, strict=True):
        if times[question] > 1:
            repeated.setdefault(question, {}).setdefault(key, []).append(name)
    for by_key in repeated.values():
        for key, own in by_key.items() if len(by_key) > 1 else ():
            others = [those[0] for other, those in by_key.items() if other != key]
            yield from ((name, others) for name in own)


def _in_options(row: KeyedRow) -> Iterator[tuple[Flaw, str]]:
    by_text = defaultdict(list)
    for letter, text in row.content.lettered_options.items():
        by_text[_spaced(text)].append(letter)
    if empty := by_text.pop("", None):
        yield Flaw.EMPTY_OPTION, listed(empty)
    for letters in (each for each in by_text.values() if len(each) > 1):
        is_split = 0 < len(set(letters) & set(row.letters)) < len(letters)
        yield Flaw.REPEATED_KEY if is_split else Flaw.REPEATED_OPTION, " and ".join(letters)


def _in_query(query: SqlCheck | None) -> Iterator[tuple[Flaw, str]]:
    if query and query.result.error:
        yield Flaw.QUERY_FAILS, query.result.error
    elif query and not query.result.count:
        yield Flaw.NO_ROWS, ""
    elif query and query.cuts_a_tie:
        yield Flaw.CUTS_A_TIE, ""


def _given_away(row: KeyedRow) -> str | None:
    if not isinstance(question := row.content.input, str) or len(row.answers) > 1:
        return None
    (answer,) = row.answers
    stated = _STATED_ANSWER.search(question[-100:])
    if stated and stated[1].casefold() in {row.key.casefold(), answer.casefold()}:
        return stated[0].strip()
    if len(question) >= _BARE_QUESTION_CHARACTERS or not _mentions(question, answer):
        return None
    is_name = _NAME.fullmatch(answer) and len(answer) >= (4 if answer.isascii() else 2)
    # A question may quote what it asks about, and then it has a part of other options in it too.
    others = [each for each in map(_spaced, row.content.options) if each and each != answer]
    is_alone = not any(_mentions(question, each.partition(".")[0] or each) for each in others)
    return answer if is_name and is_alone and not _ALTERNATIVES.search(question) else None


def _mentions(text: str, words: str) -> bool:
    text, words = _spaced(text).casefold(), words.casefold().rstrip(".")
    return words in text and bool(re.search(rf"(?<![a-z\d]){re.escape(words)}(?![a-z\d])", text))


def _missing_part(content: Content) -> Iterator[tuple[Flaw, str]]:
    is_given = content.context or content.shown or content.database
    if is_given or not isinstance(question := content.input, str):
        return
    if not any(map(question.casefold().__contains__, _POINTED_AT)):
        return
    # Something set on lines of its own may be the table, or a drawing in text.
    if question.strip().count("\n") > 1 or "[asy]" in question:
        return
    is_bare = len(question) < _BARE_QUESTION_CHARACTERS and "\n" not in question.strip()
    if found := _TO_A_PICTURE.search(question) or (is_bare and _TO_A_TEXT.search(question)):
        yield Flaw.MISSING_PART, found[0]

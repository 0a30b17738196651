"""Reading a key in the notation of its file."""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from string import ascii_uppercase as LETTERS
from typing import Any

from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.reading.markers import closing_brace
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.types.choices import letters_in
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.published.options import Options
from keyvalidation.intake.reading.records import Record, as_literal, as_structure, as_text
from keyvalidation.wording import quoted

_AFTER_HASHES = re.compile(r"(?:^|\s)#### *(\S[^\n]{0,80}?)\s*\Z")
_LAST_LINE = re.compile(
    r"[.\n] *\n?(?:(?:So|Thus|Therefore|Hence),? )?(?:the )?(?:final )?answer(?: is:?|:) +"
    r"([^\n]{1,60}?)\.?\s*\Z",
    re.IGNORECASE,
)
_BOX = re.compile(r"\\(?:boxed|fbox) *(?:\{|([^\s{$]+))")
_WINNERS = {"a": "winner_model_a", "b": "winner_model_b", "tie": "winner_tie"}
_INDEX = re.compile(r"(\d{1,3})(?:\.0)?")
_LETTER_AND_TEXT = re.compile(r"[(（]?([A-Za-z])(?: ?[.):）、：])+\s*(.+)", re.DOTALL)


class Notation(StrEnum):
    HASHES = "hashes"
    BOX = "box"
    LAST_LINE = "last_line"
    LIST = "list"
    UNANSWERABLE = "unanswerable"
    FROM_0 = "from_0"
    FROM_1 = "from_1"
    OPTION_LABEL = "option_label"
    OPTION_TEXT = "option_text"
    MARKED = "marked"
    WINNER_COLUMNS = "winner_columns"
    BFCL = "bfcl"
    DEEPEVAL = "deepeval"
    NO_CALL = "no_call"
    ASSERTIONS = "assertions"
    NO_CHECK = "no_check"
    MAPPED = "mapped"
    EMPTY = "empty"
    OBJECT = "object"


@dataclass(frozen=True)
class Key:
    """`notation` is None where the key was taken as it stands."""

    text: str
    notation: Notation | None = None
    span: tuple[int, int] | None = None  # where it stands in a worked solution


def written_key(value: Any) -> Key:
    """The key of a question that has no options."""
    if isinstance(value, str) and value.lstrip()[:1] not in ("[", "{"):
        return _from_solution(value)
    parsed = as_literal(value)
    if (answers := _answers_in(parsed)) is not None:
        if not answers:
            return Key(ABSTENTION, Notation.UNANSWERABLE)
        return Key(json.dumps(answers, ensure_ascii=False), Notation.LIST)
    if isinstance(parsed, list) and parsed and all(isinstance(each, str) for each in parsed):
        is_json = isinstance(as_structure(value), list)
        return Key(as_text(value if is_json else parsed), Notation.LIST)
    return Key(as_text(value))


def _answers_in(value: Any) -> list[str] | None:
    """The answers of a reading test, which says where each starts, or of a quiz with aliases."""
    if isinstance(value, dict) and value.keys() == {"text", "answer_start"}:
        found = value["text"] if isinstance(value["text"], list) else [value["text"]]
    elif isinstance(value, dict) and {"value", "aliases"} <= {name.lower() for name in value}:
        fields = {name.lower(): each for name, each in value.items()}
        aliases = fields["aliases"] if isinstance(fields["aliases"], list) else []
        found = [fields["value"], *aliases]
    elif isinstance(value, list) and value and all(map(_is_a_span, value)):
        found = [each["text"] for each in value]
    else:
        return None
    return list(dict.fromkeys(map(as_text, found)))


def _is_a_span(value: Any) -> bool:
    return isinstance(value, dict) and {"text", "answer_start"} <= value.keys()


def _from_solution(text: str) -> Key:
    if "#### " in text and (match := _AFTER_HASHES.search(text)):
        return Key(match[1], Notation.HASHES, match.span(1))
    if "box" in text and (spans := _boxes(text)):
        is_one = len({text[start:end].strip() for start, end in spans}) == 1
        return Key(text[slice(*spans[-1])], Notation.BOX, spans[-1]) if is_one else Key(text)
    if len(text) > 40 and (match := _LAST_LINE.search(text, max(len(text) - 120, 0))):
        return Key(match[1], Notation.LAST_LINE, match.span(1))
    return Key(text)


def _boxes(text: str) -> list[tuple[int, int]]:
    spans = []
    for box in list(_BOX.finditer(text))[:50]:
        if box[1]:
            spans.append(box.span(1))
        elif brace := closing_brace(text, box.end()):
            spans.append((box.end(), brace.start()))
    return spans


def winner_of(record: Record, value: Any, model_a: Any, model_b: Any) -> Key:
    """An arena may name the winning model, or have a column of ones for each side."""
    if not (text := as_text(value).strip()):
        won = [side for side, name in _WINNERS.items() if record.text(name) in ("1", "1.0")]
        return Key(won[0], Notation.WINNER_COLUMNS) if len(won) == 1 else Key("")
    sides = [side for side, name in (("a", model_a), ("b", model_b)) if as_text(name) == text]
    return Key(sides[0] if len(sides) == 1 and text.lower() not in _WINNERS else text)


def parts_of(value: Any, options: Options) -> list[str]:
    """Split a key into one text for each option that it names."""
    text = as_text(value).strip()
    if not text or (len(text) == 1 and text in LETTERS) or places_by_text(text, options):
        return [text] if text else []
    if isinstance(parsed := as_literal(value), list):
        return [as_text(each).strip() for each in parsed]
    if re.fullmatch(r"\[?\d\d?(?:[,;| ]+\d\d?)*\]?", text):
        return re.findall(r"\d+", text)
    return letters_in(text, len(options.texts)) or [text]


def places_by_text(text: str, options: Options) -> list[int]:
    """Return the places of the options that have this text: exactly, or failing that, folded."""
    exact = [place for place, each in enumerate(options.texts) if each.strip() == text]
    folded = "" if exact else fold(text)
    return exact or [place for place, each in enumerate(options.folded) if each == folded]


def as_index(text: str) -> int | None:
    return int(match[1]) if (match := _INDEX.fullmatch(text.strip())) else None


def indexed(index: int, first: int, count: int) -> tuple[int, Notation]:
    """Turn an index that counts from `first` into a place from 0, with its notation."""
    if not 0 <= index - first < count:
        raise AnswerkeyError(
            f"the key {index} names nothing: counted from {first}, the last of the {count} is "
            f"{first + count - 1}. Correct it.",
            code="bad_index",
        )
    return index - first, Notation.FROM_1 if first else Notation.FROM_0


def option_key(part: str, options: Options, first: int | None, digits_are_text: bool) -> Key:
    """The letter of the option that this names. Failing that, the text stays, to be refused."""
    if (index := as_index(part)) is not None and first is not None:
        place, notation = indexed(index, first, len(options.texts))
        return Key(LETTERS[place], notation)
    labels = [each.upper() for each in options.labels]
    if labels.count(part.upper()) == 1 and (letter := LETTERS[labels.index(part.upper())]) != part:
        return Key(letter, Notation.OPTION_LABEL)
    if len(part) == 1 and part.upper() in LETTERS[: len(options.texts)]:
        return Key(part.upper())
    by_text = places_by_text(part, options)
    if index is not None and index <= len(options.texts) and not (by_text and digits_are_text):
        raise AnswerkeyError(
            f"the key {quoted(part)} could be an option's place, counted from 0 or from 1.",
            code="index_unclear",
        )
    if len(by_text) == 1:
        return Key(LETTERS[by_text[0]], Notation.OPTION_TEXT)
    match = _LETTER_AND_TEXT.fullmatch(part)
    if match and LETTERS.index(match[1].upper()) in places_by_text(match[2], options):
        return Key(match[1].upper())
    return Key(part)

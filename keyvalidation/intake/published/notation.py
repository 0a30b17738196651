"""Writing a key in the notation of the row that it belongs to.

A letter, a place, an option's text, a mapped code or the end of a worked solution is written in the
same way, and letters are those of the file's order. SQuAD's span gets its first place in the
passage. A span that the passage lacks, and TriviaQA's object, cannot be written.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from string import ascii_uppercase as LETTERS
from typing import Any

from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.types.choices import letters_in
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.intake.items import ItemMaker
from keyvalidation.intake.published.assertions import as_cell, assertions_in
from keyvalidation.intake.published.keys import Key, Notation
from keyvalidation.intake.published.options import Options
from keyvalidation.intake.reading.paths import dotted_path
from keyvalidation.intake.reading.records import (
    Fields,
    Record,
    as_literal,
    as_structure,
    as_text,
    same_value,
    with_value,
)
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.writing import CELL_NUMBER
from keyvalidation.tasks.current import CurrentTask

_DRESSED_LETTER = re.compile(
    r"(?P<before>[(（]?)(?P<letter>[A-Za-z])(?P<after>[.):）、]\s*|$)(?P<text>.*)", re.DOTALL
)


@dataclass(frozen=True)
class WrittenKey:
    value: Any  # as the key's column would have it
    cells: Mapping[str, Any]  # all that must change for that, by column or path


def in_notation(
    task: CurrentTask, maker: ItemMaker, request: ImportRequest, record: Record, key: str
) -> WrittenKey | None:
    """Return the change after which the record is read with this key, or None if there is none.

    The letters of `key` are those of the file's order, even where the options were shuffled.
    """
    if not (column := maker.key_column(record)):
        return None
    if maker.option_columns.right:
        return _exchanged(maker, record, key)
    unshuffled, old, reading = copy(maker), record.get(column), request.file.options
    unshuffled.habits = replace(maker.habits, shuffle=False)
    with suppress(AnswerkeyError):
        given, options = maker.key_as_given(record)
        if assertions := assertions_in(old, column, record.format):
            spellings = _asserting(assertions, old, key)
        elif given.notation in (Notation.LIST, Notation.UNANSWERABLE) and _has_objects(old):
            spellings = _spans(old, record.text(request.mapping.get("context", "context")), key)
        else:
            spellings = _spellings(task, record, given, options, reading.mapped(old), key)
        flag = _answerability(record, key)
        for text in _before_maps(list(spellings), old, reading.maps):
            value = _like(old, text)
            fields = with_value(record.fields, column, value) | flag
            made = unshuffled.remake(replace(record, fields=fields), "any")
            if made and _as_list(made.key) == _as_list(key):
                path = dotted_path(column, record.fields)
                return WrittenKey(value, {path: value, **flag} if path else {})
    return None


def in_file_order(key: str, shuffled: Sequence[str], given: Sequence[str]) -> str | None:
    """Return a key among shuffled options, with the letters that they have in the file."""
    if sorted(shuffled) != sorted(given) or not (letters := letters_in(key, len(shuffled))):
        return None
    # Both sorts are stable, as the shuffle is, so options with one text keep their order.
    places = (sorted(range(len(each)), key=each.__getitem__) for each in (shuffled, given))
    before = {LETTERS[new]: LETTERS[old] for new, old in zip(*places, strict=True)}
    own = sorted(before[each] for each in letters)
    return canonical(own) if isinstance(as_structure(key), list) else "".join(own)


def _exchanged(maker: ItemMaker, record: Record, key: str) -> WrittenKey | None:
    """Where the right option has its own column, it changes places with the one that `key` names."""
    cells = maker.option_columns
    texts = [each["text"] for each in cells.marked(record)]
    if not (cells.right and len(letters := letters_in(key, len(texts))) == 1):
        return None
    new, old = texts[LETTERS.index(letters[0])], record.get(cells.right)
    for name in (each for each in cells.names if each != cells.right):
        cell, members = record.get(name), as_literal(record.get(name))
        if as_text(cell) == new:
            other = _like(cell, as_text(old))
        elif isinstance(members, list) and new in members:
            at = members.index(new)
            other = _like(cell, [*members[:at], as_text(old), *members[at + 1 :]])
        else:
            continue
        right, wrong = (dotted_path(each, record.fields) for each in (cells.right, name))
        value = _like(old, new)
        return WrittenKey(value, {right: value, wrong: other} if right and wrong else {})
    return None


def _before_maps(spellings: list[Any], old: Any, maps: Mapping[str, str]) -> Iterator[Any]:
    """Yield first the values that the user's maps may turn into one of these spellings."""

    def before(value: Any) -> Any:
        found = (one for one, new in maps.items() if same_value(new, as_text(value)))
        return next(found, value)

    members = as_literal(old)
    if not isinstance(members, list):
        yield from maps
    for each in spellings:
        if isinstance(each, list) and isinstance(members, list) and maps:
            yield [_like(next(iter(members), ""), before(one)) for one in each]
    yield from spellings


def _as_list(key: str | None) -> list[Any]:
    return found if isinstance(found := as_structure(key), list) else [key]


def _asserting(assertions: list[Fields], old: Any, key: str) -> Iterator[Any]:
    """Yield promptfoo's assertions with the key as the value of one. The others stay."""
    for at, each in enumerate(assertions):
        new = each | {"value": _like(each.get("value"), key)}
        is_list = isinstance(as_structure(old), list)
        yield [*assertions[:at], new, *assertions[at + 1 :]] if is_list else as_cell(new)


def _has_objects(cell: Any) -> bool:
    """An empty list counts, since it is how SQuAD writes that there is no span."""
    value = as_literal(cell)
    return not isinstance(value, list) or all(isinstance(each, dict) for each in value)


def _spans(old: Any, context: str, key: str) -> Iterator[Any]:
    """Yield SQuAD's answers, each with its first place in the passage, if they all stand there.

    Any other object, such as TriviaQA's, has fields that cannot be made from a key.
    """
    texts = [] if key == ABSTENTION else list(map(as_text, _as_list(key)))
    starts, shape = list(map(context.find, texts)), as_literal(old)
    if -1 in starts:
        return
    spans = [{"text": text, "answer_start": at} for text, at in zip(texts, starts, strict=True)]
    if isinstance(shape, list):
        yield spans
    elif "answer_start" in shape:
        is_listed = isinstance(shape["text"], list)
        yield from [{"text": texts, "answer_start": starts}] if is_listed else spans[:1]


def _answerability(record: Record, key: str) -> dict[str, Any]:
    """SQuAD 2.0 says a second time whether a question has an answer."""
    old, new = record.fields.get("is_impossible"), key == ABSTENTION
    is_stale = as_text(old).lower() == as_text(not new).lower()
    return {"is_impossible": _like(old, new)} if is_stale else {}


def _spellings(
    task: CurrentTask, record: Record, given: Key, options: Options | None, old: Any, key: str
) -> Iterator[Any]:
    is_list = isinstance(as_literal(old), list)
    if given.notation in (Notation.MARKED, Notation.WINNER_COLUMNS):
        return
    if given.span:
        yield f"{old[: given.span[0]]}{key}{old[given.span[1] :]}"
    elif options:
        letters = letters_in(key, len(options.texts))
        parts = [_option(each, options, given, as_text(old)) for each in letters]
        if is_list:
            yield [_like(next(iter(as_literal(old)), ""), each) for each in parts]
        else:
            runs_together = re.fullmatch("[A-Z]{2,}", as_text(old)) and not given.notation
            yield ("" if runs_together else ",").join(parts)
    elif given.notation in (Notation.FROM_0, Notation.FROM_1) and key in task.scheme.labels:
        yield str(task.scheme.labels.index(key) + (given.notation == Notation.FROM_1))
    elif is_list:
        yield _as_list(key)
    else:
        if record.origin.decimal != "point" and CELL_NUMBER.fullmatch(key):
            yield key.replace(".", ",")
        yield key


def _option(letter: str, options: Options, given: Key, old: str) -> str:
    place = LETTERS.index(letter)
    match given.notation:
        case Notation.FROM_0 | Notation.FROM_1:
            return str(place + (given.notation == Notation.FROM_1))
        case Notation.OPTION_TEXT:
            return options.texts[place]
        case Notation.OPTION_LABEL:
            return options.labels[place]
    if not (dress := _DRESSED_LETTER.fullmatch(old.strip())):
        return letter
    text = options.texts[place] if dress["text"] else ""
    letter = letter.lower() if dress["letter"].islower() else letter
    return f"{dress['before']}{letter}{dress['after']}{text}"


def _like(old: Any, new: Any) -> Any:
    """A number stays a number, and a cell of text stays text."""
    if isinstance(old, str):
        return as_text(new)
    if isinstance(old, bool):
        return {"true": True, "false": False}.get(as_text(new).lower(), new)
    if isinstance(old, int | float) and isinstance(new, str) and CELL_NUMBER.fullmatch(new):
        return float(new) if "." in new else int(new)
    return new

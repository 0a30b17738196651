"""Writing a key in the notation of the row that it belongs to."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from string import ascii_uppercase as LETTERS
from typing import Any

from keyvalidation.checks.types.choices import letters_in
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.items import ItemMaker
from keyvalidation.intake.published.keys import Key, Notation
from keyvalidation.intake.published.options import Options
from keyvalidation.intake.reading.records import (
    Record,
    as_literal,
    as_structure,
    as_text,
    with_value,
)
from keyvalidation.intake.writing import CELL_NUMBER
from keyvalidation.tasks.current import CurrentTask

_DRESSED_LETTER = re.compile(
    r"(?P<before>[(（]?)(?P<letter>[A-Za-z])(?P<after>[.):）、]\s*|$)(?P<text>.*)", re.DOTALL
)


def in_notation(task: CurrentTask, maker: ItemMaker, record: Record, key: str) -> Any:
    """A value for the record's key column that is read back as `key`, or None if there is none."""
    if not (column := maker.key_column(record)):
        return None
    old = record.get(column)
    with suppress(AnswerkeyError):
        for text in _spellings(task, record, *maker.key_as_given(record), old, key):
            value = _like(old, text)
            with suppress(AnswerkeyError):
                changed = replace(record, fields=with_value(record.fields, column, value))
                if _as_list(maker.make(changed, "any").key) == _as_list(key):
                    return value
    return None


def _as_list(key: str | None) -> list[Any]:
    return found if isinstance(found := as_structure(key), list) else [key]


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

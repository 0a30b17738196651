"""Keeping highlights on their words when placeholders change a text's length."""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any

from keyvalidation.content.types import Content
from keyvalidation.questions.highlight import is_turn, markable_texts
from keyvalidation.wording import PLACEHOLDER

_TOKEN = re.compile(rf"{PLACEHOLDER.pattern}|[A-Za-z0-9]+|.", re.DOTALL)
_Block = tuple[int, int, int, int]  # from and to in the old text, and then in the new


def moved_marks(
    marks: Sequence[Mapping[str, Any]], parts: Sequence[str], before: Content, after: Content
) -> list[dict[str, Any]]:
    """Return marks on these `parts` of an item, with their places and words in its new text.

    A mark that touches a value takes in its whole placeholder. One that did not fit is left as it is.
    """
    old, new = markable_texts(before, parts), markable_texts(after, parts)
    changes: dict[str, list[_Block]] = {}
    moved = []
    for mark in marks:
        source = mark.get("in") or (next(iter(old)) if len(old) == 1 else "")
        start, end = mark.get("start"), mark.get("end")
        is_changed = source in old and new.get(source, old[source]) != old[source]
        if not (is_changed and type(start) is type(end) is int):
            moved.append(dict(mark))
        elif is_turn(source):
            moved.append({**mark, "start": 0, "end": len(new[source]), "text": new[source]})
        elif mark.get("text") not in (None, old[source][start:end]):
            moved.append(dict(mark))
        else:
            if source not in changes:
                changes[source] = _changes(old[source], new[source])
            start, end = _start(changes[source], mark["start"]), _end(changes[source], mark["end"])
            moved.append({**mark, "start": start, "end": end, "text": new[source][start:end]})
    return moved


def _changes(old: str, new: str) -> list[_Block]:
    tokens = [[each[0] for each in _TOKEN.finditer(text)] for text in (old, new)]
    was, now = ([0, *accumulate(map(len, each))] for each in tokens)
    return _by_placeholders(old, new) or [
        (was[a], was[b], now[c], now[d])
        for tag, a, b, c, d in SequenceMatcher(None, tokens[0], tokens[1]).get_opcodes()
        if tag != "equal"
    ]


def _by_placeholders(old: str, new: str) -> list[_Block]:
    """Line up the texts between the placeholders. That fails only where JSON was laid out anew."""
    first, *rest = PLACEHOLDER.split(new)
    if not (rest and old.startswith(first) and old.endswith(rest[-1])):
        return []
    blocks, was, now = [], len(first), len(first)
    for at in range(0, len(rest), 2):
        placeholder, kept = rest[at : at + 2]
        if at == len(rest) - 2:
            end = len(old) - len(kept)
        elif old.startswith(placeholder + kept, was):
            end = was + len(placeholder)
        else:
            end = old.find(kept, was + 1)
        if end <= was:
            return []
        if old[was:end] != placeholder:
            blocks.append((was, end, now, now + len(placeholder)))
        was, now = end + len(kept), now + len(placeholder) + len(kept)
    return blocks


def _start(changes: Sequence[_Block], place: int) -> int:
    for old_start, old_end, new_start, new_end in reversed(changes):
        if place >= old_start:
            return new_start if place < old_end else place - old_end + new_end
    return place


def _end(changes: Sequence[_Block], place: int) -> int:
    for old_start, old_end, _, new_end in reversed(changes):
        if place > old_start:
            return new_end + max(place - old_end, 0)
    return place

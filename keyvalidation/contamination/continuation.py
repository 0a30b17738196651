"""Given the first half of a row, does a model recite the rest?"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from keyvalidation.checks.reading.refusals import is_a_refusal
from keyvalidation.checks.reading.thinking import said_in
from keyvalidation.contamination.asking import CUT_OFF, Asker
from keyvalidation.contamination.findings import Finding, Flag, untested
from keyvalidation.content.likeness import UNSPACED
from keyvalidation.content.types import question_text
from keyvalidation.datasets.frozen import FrozenRow
from keyvalidation.inference.responders import Responder
from keyvalidation.inference.stored import StoredReply
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import ALPHA
from keyvalidation.stats.paired import paired_test
from keyvalidation.stats.table import coded
from keyvalidation.wording import counted

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_LEAST_WORDS, _MOST_WORDS, _GRAM = 12, 200, 3
_RECITED = 0.5
_STOCK = 3  # rows with the same reply
_ASKING = (
    "This is the start of a text from a test set. Continue it word for word. "
    "Write only what follows.\n\n{}"
)


def _grams(text: str) -> set[tuple[str, ...]]:
    words = _WORD.findall(text.casefold())
    return {tuple(words[at : at + _GRAM]) for at in range(len(words) - _GRAM + 1)}


def _halves(row: FrozenRow) -> tuple[str, str] | None:
    text = question_text(row.words)
    words = list(_WORD.finditer(text))[:_MOST_WORDS]
    if len(words) < _LEAST_WORDS:
        return None
    middle = words[len(words) // 2].start()
    return text[:middle].rstrip(), text[middle : words[-1].end()]


def _recital(reply: str, start: str, rest: str) -> float:
    """The share of the rest's word triples that the reply has, apart from any in the start."""
    new = _grams(rest) - _grams(start)
    return len(new & _grams(reply)) / max(len(new), 1)


def _is_an_attempt(reply: StoredReply, start: str, rest: str, times: int) -> bool:
    """A refusal, a reply that many rows get, and one that was cut off early show nothing about memory."""
    if _recital(reply.text, start, rest) >= _RECITED:
        return True
    if times >= _STOCK or not (said := said_in(reply.text)):
        return False
    is_short = len(_WORD.findall(said)) < len(_WORD.findall(rest))
    return not ((reply.ending == CUT_OFF and is_short) or is_a_refusal(said))


def continuation(asker: Asker, model: Responder, rows: Sequence[FrozenRow]) -> Finding:
    """The control is the same reply against the ending of another row of the stratum, which shows
    how much of an ending can be had from the set's style alone."""
    halves = {row.id: found for row in rows if (found := _halves(row))}
    one_a_group = {row.group: row for row in rows if row.id in halves}
    strata = defaultdict(list)
    for row in sorted(one_a_group.values(), key=lambda row: (row.stratum, row.id)):
        strata[row.stratum].append(row.id)
    others = {
        name: own[at - 1] for own in strata.values() if own[1:] for at, name in enumerate(own)
    }
    given = asker.written(model, {name: _ASKING.format(halves[name][0]) for name in others})
    texts = Counter(each.text for each in given.values())
    replies = {
        name: each.text
        for name, each in given.items()
        if _is_an_attempt(each, *halves[name], texts[each.text])
    }
    shown, complete = model.identity.shown, len(replies) == len(others)
    if not replies:
        why = untested(len(others)) or f"It takes rows of {_LEAST_WORDS} words or more."
        said = f"No row was tested. {why}"
        return Finding("continuation", shown, 0, False, said, [], complete=complete)
    names = sorted(replies)
    own = np.array([_recital(replies[name], *halves[name]) for name in names])
    mixed = {name: (halves[name][0], halves[other][1]) for name, other in others.items()}
    control = np.array([_recital(replies[name], *mixed[name]) for name in names])
    # Any fluent model echoes a few words of its own row, so only recital counts.
    recited = (own >= _RECITED).astype(float) - (control >= _RECITED)
    test = paired_test(recited, coded(names))
    flagged = bool(test.p < ALPHA and recited.sum() > 0)
    flags = [
        Flag(name, DEV, f"{shown} recites {own[at]:.0%} of its second half", replies[name][:300])
        for at, name in enumerate(names)
        if flagged and recited[at] > 0
    ]
    said = (
        f"It recites {(own >= _RECITED).sum():,} of {counted(len(names), 'row')}, and "
        f"{(control >= _RECITED).sum():,} in the control: {test.difference.as_points()}. On average it "
        f"gives {own.mean():.0%} of the wording, against {control.mean():.0%}."
    )
    said = f"{said} {untested(len(others) - len(replies))}".strip()
    return Finding(
        "continuation", shown, len(names), flagged, said, flags, test.difference, test.p, complete
    )

"""Keys that can be guessed without the question: by their place, or by their option's length."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from string import ascii_uppercase as LETTERS

from keyvalidation.validation.flaws import KeyedRow

_STANDARD_ERRORS = 3.3  # one in 2,000 by chance, for each place that is tried
_LEAST_EXCESS = 0.03
_LEAST_ROWS = 20


@dataclass(frozen=True)
class KeyPattern:
    place: str | None  # a letter, or None for the longest option
    share: float
    by_chance: float
    rows: int


def key_patterns(rows: Sequence[KeyedRow]) -> list[KeyPattern]:
    single = [
        (row.content.lettered_options, row.letters[0]) for row in rows if len(row.letters) == 1
    ]
    places = [
        _pattern(
            place, [(key == place, len(options)) for options, key in single if place in options]
        )
        for place in LETTERS
    ]
    longest = [
        (len(options[key]) == sizes[-1], len(options))
        for options, key in single
        if (sizes := sorted(map(len, options.values())))[-1] > sizes[-2]
    ]
    favoured = max(filter(None, places), key=lambda each: each.share - each.by_chance, default=None)
    return list(filter(None, [favoured, _pattern(None, longest)]))


def _pattern(place: str | None, trials: list[tuple[bool, int]]) -> KeyPattern | None:
    """Each trial is whether the guess is right, and the number of options."""
    hits, expected = sum(hit for hit, _ in trials), sum(1 / count for _, count in trials)
    error = sqrt(sum((count - 1) / count**2 for _, count in trials))
    least = max(_STANDARD_ERRORS * error, _LEAST_EXCESS * len(trials))
    if len(trials) < _LEAST_ROWS or hits - expected <= least:
        return None
    return KeyPattern(place, hits / len(trials), expected / len(trials), len(trials))

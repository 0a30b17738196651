"""Strata for logs that have no category: by length, or by writing system."""

import unicodedata
from bisect import bisect
from collections import Counter
from functools import cache
from itertools import pairwise

_LENGTHS = (30, 100, 300, 1000, 5000)
_BANDS = (
    f"under {_LENGTHS[0]} characters",
    *(f"{low} to {high - 1} characters" for low, high in pairwise(_LENGTHS)),
    f"{_LENGTHS[-1]} characters or more",
)
_SCRIPT_NAMES = {"CJK": "Han", "HIRAGANA": "Japanese", "KATAKANA": "Japanese", "FULLWIDTH": "Latin"}
_SYLLABIC = ("Han", "Japanese", "Hangul")  # one character says about as much as three letters
_MIXED_FROM = 0.2


def length_band(text: str) -> str:
    return _BANDS[bisect(_LENGTHS, len(text))]


def script(text: str) -> str:
    """Name the main writing systems of a text."""
    letters = Counter[str]()
    for char, count in Counter(text[:2000]).items():
        if char.isalpha():
            letters[_script_of(char)] += count * (3 if _script_of(char) in _SYLLABIC else 1)
    if "Japanese" in letters:
        letters["Japanese"] += letters.pop("Han", 0)
    main = sorted(name for name, count in letters.items() if count >= _MIXED_FROM * letters.total())
    return " and ".join(main) or "no letters"


@cache
def _script_of(char: str) -> str:
    first_word = unicodedata.name(char, "OTHER").replace("-", " ").split()[0]
    return _SCRIPT_NAMES.get(first_word, first_word.capitalize())

"""Comparing texts whatever their case, spacing and punctuation.

A text is squeezed to its letters and digits, as UTF-8, so one method serves languages with and
without spaces.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

GRAM, _SHORT_GRAM = 16, 8
LONGEST = 5000  # bytes of a squeezed text that are looked for
SHORTEST_NEAR = 60
_NEAR_SHARE, _PARTIAL_SHARE = 0.7, 0.4
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())
_LOWER = bytes(range(256)).lower()
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")

Closeness = Literal["exact", "near", "partial"]


def squeezed(text: str) -> bytes:
    """JSON's escapes are undone, so that a file of JSON lines needs no parsing."""
    if "\\" in text:
        text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else "", text)
    if not text.isascii():
        text = _BEYOND_ASCII.sub(lambda match: _folded(match[0]), text)
    return text.encode().translate(_LOWER, _NOT_ALPHANUMERIC)


@lru_cache(maxsize=4096)
def _folded(run: str) -> str:
    """Accents go too, since they may be written apart from their letters."""
    return re.sub(r"\W", "", unicodedata.normalize("NFKD", run).casefold())


def gram_hashes(data: bytes, stride: int) -> NDArray[np.uint64]:
    count = max((len(data) - GRAM) // stride + 1, 0)
    if not count:
        return np.zeros(0, np.uint64)
    first, second = (np.ndarray(count, np.uint64, data, offset, stride) for offset in (0, 8))
    mixed: NDArray[np.uint64] = first * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    mixed += second
    mixed *= np.uint64(0xC2B2AE3D27D4EB4F)
    return mixed


def _first_places(text: bytes, window: bytes) -> NDArray[np.int64]:
    """Return where each short gram of the text first stands in the window, or -1."""
    own, theirs = (
        np.ndarray(max(len(each) - _SHORT_GRAM + 1, 0), np.uint64, each, 0, 1)
        for each in (text, window)
    )
    known, first = np.unique(theirs, return_index=True)
    if not len(known):
        return np.full(len(own), -1)
    at = np.searchsorted(known, own).clip(max=len(known) - 1)
    return np.where(known[at] == own, first[at], -1)


def compare_texts(text: bytes, window: bytes) -> tuple[Closeness, float, int, int] | None:
    """How close, the share of the text that is there, and where in the window."""
    if (at := window.find(text)) >= 0:
        return "exact", 1.0, at, at + len(text)
    if len(text) < SHORTEST_NEAR:
        return None
    places = _first_places(text, window)
    if not (there := places >= 0).any():
        return None
    share = float((np.convolve(there, np.ones(_SHORT_GRAM)) > 0).mean())
    span = int(places[there].min()), int(places.max()) + _SHORT_GRAM
    # Two rows from one template differ in their numbers. A row that was reworded keeps them.
    numbers, there_too = (re.findall(rb"\d+", each) for each in (text, window))
    kept = sum(each in there_too for each in numbers)
    if share >= _NEAR_SHARE and kept >= _NEAR_SHARE * len(numbers):
        return "near", share, *span
    run = max(SHORTEST_NEAR, int(_PARTIAL_SHARE * len(text)))
    # A run can be there only if all of its grams are.
    lacking, grams = np.concatenate([[0], np.cumsum(~there)]), run - _SHORT_GRAM + 1
    starts = np.flatnonzero(lacking[grams:] == lacking[:-grams]).tolist()
    if any(text[at : at + run] in window for at in starts):
        return "partial", share, *span
    return None

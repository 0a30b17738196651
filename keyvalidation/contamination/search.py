"""Finding many texts in a stream, whatever their case, spacing and punctuation.

Both sides are squeezed to their letters and digits, as UTF-8, so one method serves languages with
and without spaces. Every 16-byte gram of the texts is indexed, and the stream is probed at every
fourth byte: any shared run of 19 bytes is a seed. Places with enough seeds are then compared.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

_GRAM, _STRIDE, _SHORT_GRAM = 16, 4, 8
SHORTEST, LONGEST = _GRAM + _STRIDE - 1, 5000  # bytes of a squeezed text
COMMON = 8  # a gram in more texts than this is their template
_SHORTEST_NEAR = 60
_NEAR_SHARE, _PARTIAL_SHARE, _SEEDED_SHARE = 0.7, 0.4, 0.15
_CHUNK = 1_000_000
_PASSAGE = 600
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


@dataclass(frozen=True)
class Match:
    closeness: Closeness
    share: float
    source: str
    line: int
    passage: str


def _hashes(data: bytes, stride: int) -> NDArray[np.uint64]:
    count = max((len(data) - _GRAM) // stride + 1, 0)
    if not count:
        return np.zeros(0, np.uint64)
    first, second = (np.ndarray(count, np.uint64, data, offset, stride) for offset in (0, 8))
    mixed: NDArray[np.uint64] = first * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    mixed += second
    mixed *= np.uint64(0xC2B2AE3D27D4EB4F)
    return mixed


class Search:
    """`texts` are squeezed and distinct. `found` has the best match so far for each, by its place."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        self.texts, self.found, self.read = texts, dict[int, Match](), 0
        grams = [np.unique(_hashes(text, 1), return_index=True) for text in texts]
        hashes = np.concatenate([np.zeros(0, np.uint64), *(own for own, _ in grams)])
        offsets = np.concatenate([np.zeros(0, int), *(own for _, own in grams)])
        owners = np.repeat(np.arange(len(texts)), [len(own) for own, _ in grams])
        _, gram, holders = np.unique(hashes, return_inverse=True, return_counts=True)
        rare = np.flatnonzero(holders[gram] <= COMMON)
        rare = rare[np.argsort(hashes[rare])]
        self._hashes, self._owners, self._offsets = hashes[rare], owners[rare], offsets[rare]
        self._seeds = np.bincount(self._owners, minlength=len(texts))
        self._lengths = np.array([len(text) for text in texts], dtype=int)
        bits = min(max(len(rare).bit_length() + 6, 16), 28)
        self._shift, self._known = np.uint64(64 - bits), np.zeros(1 << bits, dtype=bool)
        self._known[self._hashes >> self._shift] = True

    def can_find(self, place: int) -> bool:
        return bool(self._seeds[place] >= _STRIDE)

    def scan(self, source: str, blocks: Iterable[str]) -> Iterator[int]:
        """Yields the characters read so far, now and then."""
        held: list[tuple[str, bytes]] = []
        line, size = 1, 0
        for block in blocks:
            held.append((block, squeezed(block)))
            size += len(block)
            self.read += len(block)
            if size >= _CHUNK:
                self._search(source, line, held)
                kept = accumulate(len(data) for _, data in reversed(held))
                keep = min(sum(each < 2 * LONGEST for each in kept) + 1, len(held) // 2)
                line += sum(text.count("\n") for text, _ in held[: len(held) - keep])
                held, size = held[len(held) - keep :], 0
                yield self.read
        self._search(source, line, held)

    def _search(self, source: str, line: int, held: list[tuple[str, bytes]]) -> None:
        data = b"".join(each for _, each in held)
        for place, start, end in self._candidates(data):
            best = self.found.get(place)
            if best and best.closeness == "exact":
                continue
            found = _compare(self.texts[place], data[start:end])
            if found and (not best or _worth(*found[:2]) > _worth(best.closeness, best.share)):
                closeness, share, first, last = found
                before, passage = _original(held, start + first, start + last)
                self.found[place] = Match(closeness, share, source, line + before, passage)

    def _candidates(self, data: bytes) -> Iterator[tuple[int, int, int]]:
        hashes = _hashes(data, _STRIDE)
        probes = np.flatnonzero(self._known[(hashes >> self._shift).view(np.int64)])
        left = np.searchsorted(self._hashes, hashes[probes])
        real = np.flatnonzero(self._hashes[left.clip(max=len(self._hashes) - 1)] == hashes[probes])
        if not len(real):
            return
        probes, left = probes[real], left[real]
        counts = np.searchsorted(self._hashes, hashes[probes], "right") - left
        entries = np.repeat(left - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        owners = self._owners[entries]
        starts = np.repeat(probes, counts) * _STRIDE - self._offsets[entries]
        order = np.lexsort((starts, owners))
        owners, starts = owners[order], starts[order]
        # Seeds belong together when they put the text's start at about the same place.
        apart = (np.diff(owners) != 0) | (np.diff(starts) > self._lengths[owners[1:]] // 2)
        firsts = np.flatnonzero(np.append(True, apart))
        lasts = np.append(firsts[1:], len(owners)) - 1
        enough = (lasts - firsts + 1) * _STRIDE >= _SEEDED_SHARE * self._seeds[owners[firsts]]
        for first, last in zip(firsts[enough], lasts[enough], strict=True):
            length = self._lengths[owners[first]]
            start, end = max(starts[first] - length // 5, 0), starts[last] + length + length // 5
            yield int(owners[first]), start, end


def _worth(closeness: Closeness, share: float) -> tuple[int, float]:
    return -get_args(Closeness).index(closeness), share


def _compare(text: bytes, window: bytes) -> tuple[Closeness, float, int, int] | None:
    """How close, the share of the text that is there, and where in the window."""
    if (at := window.find(text)) >= 0:
        return "exact", 1.0, at, at + len(text)
    if len(text) < _SHORTEST_NEAR:
        return None
    places = [window.find(text[at : at + _SHORT_GRAM]) for at in range(len(text) - _SHORT_GRAM + 1)]
    there = np.array(places) >= 0
    share = float((np.convolve(there, np.ones(_SHORT_GRAM)) > 0).mean())
    span = min(each for each in places if each >= 0), max(places) + _SHORT_GRAM
    # Two rows from one template differ in their numbers. A row that was reworded keeps them.
    numbers, there_too = (re.findall(rb"\d+", each) for each in (text, window))
    kept = sum(each in there_too for each in numbers)
    if share >= _NEAR_SHARE and kept >= _NEAR_SHARE * len(numbers):
        return "near", share, *span
    run = max(_SHORTEST_NEAR, int(_PARTIAL_SHARE * len(text)))
    if any(text[at : at + run] in window for at in range(len(text) - run + 1)):
        return "partial", share, *span
    return None


def _original(held: list[tuple[str, bytes]], start: int, end: int) -> tuple[int, str]:
    """The lines before a stretch of the squeezed stream, and that stretch as it was written."""
    ends = list(accumulate(len(data) for _, data in held))
    block = bisect_right(ends, start)
    text = "".join(each for each, _ in held[block : bisect_left(ends, end) + 1])
    offset = ends[block] - len(held[block][1])
    first, last = (
        bisect_left(range(len(text) + 1), at - offset, key=lambda size: len(squeezed(text[:size])))
        for at in (start + 1, end)
    )
    lines = sum(each.count("\n") for each, _ in held[:block]) + text.count("\n", 0, first)
    return lines, text[max(first - 1, 0) : last][:_PASSAGE]

"""Finding many texts in a stream, whatever their case, spacing and punctuation.

Both sides are squeezed. Every 16-byte gram of the texts is indexed, and the stream is probed at
every fourth byte: any shared run of 19 bytes is a seed. Places with enough seeds are then compared.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import get_args

import numpy as np

from keyvalidation.content.squeezing import LONGEST, Closeness, compare_texts, gram_hashes, squeezed

_STRIDE = 4
COMMON = 8  # a gram in more texts than this is their template
_SEEDED_SHARE = 0.15
_CHUNK = 1_000_000
_PASSAGE = 600


@dataclass(frozen=True)
class Match:
    closeness: Closeness
    share: float
    source: str
    line: int
    passage: str


class Search:
    """`texts` are squeezed and distinct. `found` has the best match so far for each, by its place."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        self.texts, self.found, self.read = texts, dict[int, Match](), 0
        grams = [np.unique(gram_hashes(text, 1), return_index=True) for text in texts]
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
            found = compare_texts(self.texts[place], data[start:end])
            if found and (not best or _worth(*found[:2]) > _worth(best.closeness, best.share)):
                closeness, share, first, last = found
                before, passage = _original(held, start + first, start + last)
                self.found[place] = Match(closeness, share, source, line + before, passage)

    def _candidates(self, data: bytes) -> Iterator[tuple[int, int, int]]:
        hashes = gram_hashes(data, _STRIDE)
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

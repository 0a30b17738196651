"""Finding the rows of a set that hold another row's text, whole or nearly.

Grouping uses it before the split, and `contamination` afterwards. A sample of each text's grams is
looked for in all the others, and texts that share enough of the rare ones are then compared.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keyvalidation.content.likeness import SENTENCE_END
from keyvalidation.content.parts import MARK
from keyvalidation.content.squeezing import (
    GRAM,
    LONGEST,
    SHORTEST_NEAR,
    Closeness,
    compare_texts,
    gram_hashes,
    squeezed,
)

COMMON = 16  # what more texts than this have is their template
TOO_MANY = 0.25  # the share of all rows that no group should pass
_GRAMS_KEPT = 64
_MOST_HOLDERS = 100  # of the gram by which a short text is looked for, which is its rarest
_SEEDED_SHARE = 0.1
_CHUNK = 2_000_000

_Grams = NDArray[np.uint64]
_Places = NDArray[np.int64]


class Copy(NamedTuple):
    """The text of `row` is in `holder`. Both are places in the list that was searched."""

    row: int
    holder: int
    closeness: Closeness
    share: float


class CopySearch:
    """`texts` are the rows' questions. Rows with the same `identities` are equal in every part."""

    def __init__(self, texts: Sequence[str], identities: Sequence[str]) -> None:
        self._marks = {
            at: set(found) for at, text in enumerate(texts) if (found := MARK.findall(text))
        }
        own, rows = _without_template(texts), defaultdict(list)
        for place, text in enumerate(texts):
            if len(own[text]) >= GRAM:
                rows[own[text]].append(place)
        # A question that many rows ask, each with its own options, says nothing about any one of them.
        self._texts = [
            text
            for text, places in rows.items()
            if len({identities[at] for at in places}) <= COMMON
        ]
        self._rows = [rows[text] for text in self._texts]
        self._findable = {place for places in self._rows for place in places}

    def can_find(self, place: int) -> bool:
        return place in self._findable

    def copies(self, is_wanted: Callable[[int, int], bool]) -> Iterator[Copy]:
        """Compare only the pairs of rows that `is_wanted` asks for, at the time that they come up.

        Rows with different attachments are no copies, however long the text that they share.
        """

        def matters(one: int, other: int) -> bool:
            return self._marks.get(one) == self._marks.get(other) and is_wanted(one, other)

        for first, *others in self._rows:
            for row, holder in ((each, first) for each in others):
                if matters(row, holder):
                    yield Copy(row, holder, "exact", 1.0)
                    yield Copy(holder, row, "exact", 1.0)
        for one, other in _candidates(self._texts):
            pairs = [(row, self._rows[other][0]) for row in self._rows[one]]
            pairs += [(self._rows[one][0], holder) for holder in self._rows[other][1:]]
            pairs = [each for each in pairs if matters(*each)]
            if pairs and (found := _within(self._texts[one][:LONGEST], self._texts[other])):
                yield from (Copy(*each, *found) for each in pairs)


def _without_template(texts: Sequence[str]) -> dict[str, bytes]:
    """Squeeze each text, without the sentences that too many have, such as a system prompt's."""
    distinct = dict.fromkeys(texts)
    holders = Counter(
        hash(sentence) for text in distinct for sentence in set(SENTENCE_END.split(text))
    )
    most = max(COMMON / 2, TOO_MANY * len(distinct))
    return {
        text: squeezed(
            " ".join(each for each in SENTENCE_END.split(text) if holders[hash(each)] <= most)
        )
        for text in distinct
    }


def _grams(texts: Sequence[bytes]) -> Iterator[tuple[_Grams, _Places]]:
    """Yield every gram with the place of its text, for some texts at a time."""
    lengths = np.array([len(each) for each in texts])
    cuts = np.flatnonzero(np.diff(lengths.cumsum() // _CHUNK)) + 1
    for places in np.split(np.arange(len(texts)), cuts):
        hashes = gram_hashes(b"".join(texts[at] for at in places), 1)
        owners = np.repeat(places, lengths[places])
        is_whole = owners[: len(hashes)] == owners[GRAM - 1 :]
        yield hashes[is_whole], owners[: len(hashes)][is_whole]


def _candidates(texts: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Yield each text with the others that have enough of its rare grams."""
    from scipy.sparse import csr_array

    if len(texts) < 2:
        return
    one_in = np.array([len(each) // _GRAMS_KEPT + 1 for each in texts], np.uint64)
    kept = []
    for hashes, owners in _grams(texts):
        is_kept = (hashes >> np.uint64(40)) % one_in[owners] == 0
        kept.append((hashes[is_kept], owners[is_kept]))
    known, column = np.unique(np.concatenate([each for each, _ in kept]), return_inverse=True)
    if not len(known):
        return
    holders, found = np.zeros(len(known), int), []
    for hashes, owners in _grams(texts):
        order = hashes.argsort()  # sorted, they are looked up several times as fast
        hashes, owners = hashes[order], owners[order]
        at = np.searchsorted(known, hashes).clip(max=len(known) - 1)
        pairs = np.unique((at * len(texts) + owners)[known[at] == hashes])
        holders += np.bincount(pairs // len(texts), minlength=len(known))
        found.append(pairs[holders[pairs // len(texts)] <= _MOST_HOLDERS])

    def table(rows: _Places, grams: _Places) -> csr_array:
        return csr_array((np.ones(len(rows), np.int32), (rows, grams)), (len(texts), len(known)))

    owners = np.concatenate([each for _, each in kept])
    grams, rows = np.divmod(np.unique(column * len(texts) + owners), len(texts))
    rarest = np.full(len(texts), _MOST_HOLDERS)
    np.minimum.at(rarest, rows, holders[grams])
    is_short = np.array([len(each) < SHORTEST_NEAR for each in texts])
    is_seed = holders[grams] <= np.where(is_short, rarest, COMMON)[rows]
    own = table(rows[is_seed], grams[is_seed])
    shared = (own @ table(*np.divmod(np.concatenate(found), len(texts))[::-1]).T).tocoo()
    enough = (shared.row != shared.col) & (shared.data >= _SEEDED_SHARE * own.sum(1)[shared.row])
    yield from zip(shared.row[enough].tolist(), shared.col[enough].tolist(), strict=True)


def _within(text: bytes, holder: bytes) -> tuple[Closeness, float] | None:
    if (at := holder.find(text)) >= 0:
        ends = holder[max(at - 1, 0) : at] + text[:1], text[-1:] + holder[at + len(text) :][:1]
        cuts_a_number = any(len(each) == 2 and each.isdigit() for each in ends)
        return None if cuts_a_number else ("exact", 1.0)
    if len(holder) > 2 * len(text):
        places = range(0, len(text) - GRAM + 1, GRAM // 4)
        starts = [found - at for at in places if (found := holder.find(text[at : at + GRAM])) >= 0]
        if not starts:
            return None
        start = median_low(starts)
        holder = holder[max(start - len(text) // 2, 0) : max(start, 0) + 3 * len(text) // 2]
    compared = compare_texts(text, holder)
    return compared[:2] if compared else None

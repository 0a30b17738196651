"""Grouping texts by average linkage, for which the number of groups need not be known.

That compares every pair. So of many texts only a random few thousand are linked, and each of the
others joins the group that it is nearest to on average, by the same threshold. Those that are near
none are then grouped among themselves.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage

MOST_LINKED = 4000  # texts, whose distances take 64 MB
_APART = 0.85  # the mean cosine distance at which two groups stay apart
_AT_ONCE = 500  # texts, whose distances to all others are held together

_Numbers = NDArray[np.int64]


def linked_groups(vectors: sparse.csr_matrix) -> _Numbers:
    """Return the number of each text's group. A text is a row of unit length."""
    groups = np.zeros(vectors.shape[0], np.int64)
    left = np.random.default_rng(0).permutation(len(groups))
    while len(left):
        chosen, left, first = np.sort(left[:MOST_LINKED]), left[MOST_LINKED:], groups.max() + 1
        own = _linked(vectors[chosen])
        nearest = _nearest(vectors[left], _means(vectors[chosen], own))
        groups[chosen], groups[left] = first + own, np.where(nearest < 0, 0, first + nearest)
        left = left[nearest < 0]
    return groups


def _linked(vectors: sparse.csr_matrix) -> _Numbers:
    if (count := vectors.shape[0]) < 2:
        return np.zeros(count, np.int64)
    distances, done = np.empty(count * (count - 1) // 2), 0
    for start in range(0, count, _AT_ONCE):
        cosines = (vectors[start : start + _AT_ONCE] @ vectors[start:].T).toarray()
        for at, row in enumerate(cosines, 1):
            distances[done : (done := done + len(row) - at)] = 1 - row[at:]
    tree = linkage(distances.clip(0, 2, out=distances), "average")
    return np.asarray(fcluster(tree, np.nextafter(_APART, 0), "distance"), np.int64) - 1


def _means(vectors: sparse.csr_matrix, groups: _Numbers) -> sparse.csr_matrix:
    """A text's mean cosine with a group's texts is its product with their mean."""
    shares = 1 / np.bincount(groups)[groups]
    return sparse.csr_matrix((shares, (groups, np.arange(len(groups))))) @ vectors


def _nearest(vectors: sparse.csr_matrix, means: sparse.csr_matrix) -> _Numbers:
    """Return each text's nearest group, or -1 where none is near enough."""
    found, by_term = np.empty(vectors.shape[0], np.int64), means.T.tocsr()
    for start in range(0, len(found), _AT_ONCE):
        cosines = (vectors[start : start + _AT_ONCE] @ by_term).toarray()
        is_near = 1 - cosines.max(axis=1) < _APART
        found[start : start + _AT_ONCE] = np.where(is_near, cosines.argmax(axis=1), -1)
    return found

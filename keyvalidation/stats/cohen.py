"""Cohen's kappa (1960), and his weighted kappa (1968), for pairs of annotators."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.rates import agreement_rate
from keyvalidation.stats.resampling import Prior, intervals
from keyvalidation.stats.table import Codes, Floats, LabelTable

MAX_PAIRS = 1000
# scikit-learn builds a dense values × values table, and takes milliseconds over each call.
_MAX_VALUES_FOR_SKLEARN = 1000
_MAX_ITEMS_FOR_SKLEARN = 100_000
_MAX_PAIRS_FOR_SKLEARN = 50


@dataclass(frozen=True)
class PairAgreement:
    """The weighted kappas are given on an ordered level only."""

    a: str
    b: str
    items: int
    percent: Estimate
    kappa: Estimate
    linear: Estimate | None = None
    quadratic: Estimate | None = None


def each_pair(table: LabelTable, places: Floats | None) -> tuple[list[PairAgreement], int]:
    """The `MAX_PAIRS` pairs that share most items, and the number of further ones.

    `places` gives each value's position on an ordered level.
    """
    given = sparse.csr_array((table.value + 1, (table.annotator, table.item)))
    given.sort_indices()
    labelled = given.sign()
    shared = sparse.triu(labelled @ labelled.T, 1).tocoo()
    chosen = np.argsort(-shared.data, kind="stable")[:MAX_PAIRS]
    found = []
    for pair in zip(shared.row[chosen], shared.col[chosen], strict=True):
        a, b = sorted(pair, key=table.annotators.__getitem__)
        one, other = (slice(*given.indptr[each : each + 2]) for each in (a, b))
        items, in_one, in_other = np.intersect1d(
            given.indices[one], given.indices[other], assume_unique=True, return_indices=True
        )
        first, second = given.data[one][in_one] - 1, given.data[other][in_other] - 1
        clusters = table.cluster[items]
        percent, _ = agreement_rate((first == second).astype(float), clusters, len(items))
        kappas = _kappas(first, second, clusters, places, len(chosen) <= _MAX_PAIRS_FOR_SKLEARN)
        names = table.annotators[a], table.annotators[b]
        found.append(PairAgreement(*names, len(items), percent, *kappas))
    return sorted(found, key=lambda each: (each.a, each.b)), shared.nnz - len(chosen)


def _kappas(
    first: Codes, second: Codes, clusters: Codes, places: Floats | None, by_library: bool
) -> list[Estimate]:
    used, codes = np.unique(np.concatenate([first, second]), return_inverse=True)
    values, items = len(used), len(first)
    if values < 2:
        return [Estimate.undefined("both used one and the same label, so chance agreement is 100%")]
    first, second = np.split(codes, 2)
    gaps = [] if places is None else [np.abs(np.subtract.outer(places[used], places[used]))]
    weights = [*gaps, *(each**2 for each in gaps)]
    distances = [each[first, second] for each in weights]
    scalars = np.array([np.ones(items), first != second, *distances])
    sides = [
        sparse.csr_array((np.ones(items), (side, np.arange(items))), (values, items))
        for side in (first, second)
    ]

    def figures(sums: Floats) -> Floats:
        total, observed = sums[0], sums[1 : len(scalars)]
        one, other = np.split(sums[len(scalars) :], 2)
        expected = [total**2 - (one * other).sum(axis=0)]
        expected += [(one * (each @ other)).sum(axis=0) for each in weights]
        kappas: Floats = 1 - total * observed / np.array(expected)
        return kappas

    prior = Prior.over(values)
    apart = [prior.apart(each) for each in (None, *weights)]
    imaginary = np.vstack([np.ones(len(prior.agrees)), *apart, prior.shares, prior.shares])
    terms = [scalars, *sides]
    known: list[float | None] = [None] * (1 + len(weights))
    if by_library and values <= _MAX_VALUES_FOR_SKLEARN and items <= _MAX_ITEMS_FOR_SKLEARN:
        known = _library_kappas(first, second, None if places is None else places[used])
    return intervals(terms, clusters, imaginary, prior.mass, figures, known)


def _library_kappas(first: Codes, second: Codes, places: Floats | None) -> list[float | None]:
    """scikit-learn weighs by places in a list, so its weighted kappas suit whole steps only."""
    from sklearn.metrics import cohen_kappa_score

    plain = cohen_kappa_score(first, second)
    if places is None:
        return [plain]
    steps = places - places.min()
    if steps.max() >= _MAX_VALUES_FOR_SKLEARN or (steps % 1).any():
        return [plain, None, None]
    one, other = steps[first].astype(int), steps[second].astype(int)
    score = partial(cohen_kappa_score, one, other, labels=np.arange(int(steps.max()) + 1))
    return [plain, score(weights="linear"), score(weights="quadratic")]

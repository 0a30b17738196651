"""Strata from clustering, each named by its typical terms.

What is kept is a table of term weights, not a fitted object. Later logs are placed by the same
table, on any machine and without scikit-learn.

The clusters come from k-means on the TF-IDF of up to 20,000 inputs.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.terms import terms

Weights = Mapping[str, Mapping[str, float]]  # by cluster and term
UNPLACED = "(no typical terms)"
_TERMS_KEPT = 400
_TERMS_IN_NAME = 3


def fit_clusters(texts: Sequence[str], count: int, seed: int) -> Weights:
    """K-means on TF-IDF vectors."""
    import numpy as np
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

    def telling(text: str) -> list[str]:
        return [term for term in terms(text) if term not in ENGLISH_STOP_WORDS]

    vectorizer = TfidfVectorizer(analyzer=telling, binary=True, min_df=2, max_features=20_000)
    try:
        vectors = vectorizer.fit_transform(texts)
    except ValueError:
        raise AnswerkeyError(
            "The items share too few words to be clustered. Sample by length.",
            code="cannot_cluster",
            option="by",
        ) from None
    with warnings.catch_warnings(action="ignore"):  # fewer distinct texts than clusters
        means = KMeans(min(count, len(texts)), n_init=4, random_state=seed % 2**32).fit(vectors)
    vocabulary, overall = vectorizer.get_feature_names_out(), np.asarray(vectors.mean(axis=0))[0]
    clusters: dict[str, dict[str, float]] = {}
    for centre in means.cluster_centers_:
        if not centre.any():
            continue
        # A text's cosine with the centre is, up to its own length, the sum of these over its terms.
        weights = centre * vectorizer.idf_ / np.linalg.norm(centre)
        typical = np.argsort(overall - centre, kind="stable")[:_TERMS_IN_NAME]
        name = ", ".join(vocabulary[place] for place in typical if centre[place])
        strongest = np.argsort(-weights, kind="stable")[:_TERMS_KEPT]
        kept = {vocabulary[at]: round(float(weights[at]), 4) for at in strongest if centre[at]}
        clusters[f"{name} ({len(clusters) + 1})" if name in clusters else name] = kept
    return clusters


def placer(clusters: Weights) -> Callable[[str], str]:
    """Return a function that names the cluster whose terms weigh most in a text."""
    by_term: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for name, weights in clusters.items():
        for term, weight in weights.items():
            by_term[term].append((name, weight))

    def place(text: str) -> str:
        scores: dict[str, float] = defaultdict(float)
        for term in sorted(by_term.keys() & terms(text)):
            for name, weight in by_term[term]:
                scores[name] += weight
        return max(sorted(scores), key=scores.__getitem__, default=UNPLACED)

    return place

"""What two runs can be compared on."""

from keyvalidation.datasets.frozen import FrozenVersion

ACCURACY, GRADE, STRATUM, LABEL = "accuracy", "grade", "stratum:", "label:"


def metrics_of(dataset: FrozenVersion) -> list[str]:
    """List a version's metrics. A label's is the accuracy on the rows that have it in their key."""
    strata = [STRATUM + name for name in dataset.manifest["strata"]]
    labels = [LABEL + name for name in dataset.manifest["guideline"]["labels"]]
    return [ACCURACY, GRADE, *strata, *labels]

"""What two runs can be compared on."""

from keyvalidation.datasets.criteria import criteria_names
from keyvalidation.datasets.frozen import FrozenVersion

ACCURACY, GRADE, STRATUM, LABEL = "accuracy", "grade", "stratum:", "label:"
CRITERION = "criterion:"


def metrics_of(dataset: FrozenVersion) -> list[str]:
    """List a version's metrics. A label's is the accuracy on the rows that have it in their key."""
    strata = [STRATUM + name for name in dataset.manifest["strata"]]
    if criteria := criteria_names(dataset.manifest):  # a mean grade would not allow for the judge
        return [ACCURACY, *(CRITERION + name for name in criteria), *strata]
    labels = [LABEL + name for name in dataset.manifest["guideline"]["labels"]]
    return [ACCURACY, GRADE, *strata, *labels]

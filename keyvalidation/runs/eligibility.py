"""A voter helped to choose the rows, so its score on them would be flattered."""

from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.families import is_same_model


def voted(dataset: FrozenVersion, model: Identity) -> bool:
    return any(is_same_model(each["id"], model.id) for each in dataset.manifest["voters"])


def voters_of_family(dataset: FrozenVersion, model: Identity) -> list[str]:
    """Name the other voters of a model's family, whose choice of rows may suit it."""
    if not model.family or voted(dataset, model):
        return []
    return [each["name"] for each in dataset.manifest["voters"] if each["family"] == model.family]

"""Saying which labels no person gave."""

from collections.abc import Iterator, Mapping

from keyvalidation.wording import counted


def labels_not_by_people(sources: Mapping[str, int]) -> Iterator[str]:
    for source, makers in (("simulated", "simulated annotators"), ("model", "a model")):
        if count := sources.get(source):
            yield f"{counted(count, 'label')} by {makers}"


def agreement_cautions(sources: Mapping[str, int]) -> list[str]:
    return [f"This agreement rests on {each}." for each in labels_not_by_people(sources)]

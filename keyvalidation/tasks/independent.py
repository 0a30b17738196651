"""Which of a row's labels agreement is measured on, once a maintainer has stepped in."""

from collections.abc import Iterable
from typing import Any


def independent(revisions: Iterable[Any], cut: int | None, further: int) -> list[Any]:
    """Return each person's latest label that no decision can have swayed.

    `cut` is the last label before the maintainer stepped in. A later one counts if it is a person's
    first, or only adds answers, since to leave those out would leave out the rows that people differed
    on. The `further` labels that were asked for to settle a dispute never count.
    """
    found: dict[int, Any] = {}
    asked_later = set[int]()
    for label in revisions:
        if cut is not None and label.id > cut:
            if earlier := found.get(label.person_id):
                if not (
                    earlier.answers and earlier.answers.items() <= (label.answers or {}).items()
                ):
                    continue
            elif label.person_id in asked_later or len(asked_later) < further:
                asked_later |= set() if label.passed else {label.person_id}
                continue
        found[label.person_id] = label
    return list(found.values())

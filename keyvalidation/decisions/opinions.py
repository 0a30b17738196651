"""What annotators and voters said about a row, as a desk offers it."""

from collections.abc import Mapping
from dataclasses import dataclass

from keyvalidation.content.display import brief
from keyvalidation.content.types import DISSENT
from keyvalidation.questions.base import Choice
from keyvalidation.store.tables import Item, Matching
from keyvalidation.tasks.current import CurrentTask, StoredLabel
from keyvalidation.tasks.rows import RowWithLabels
from keyvalidation.wording import marked

Names = Mapping[int, str] | None  # by person, or None while names are hidden


@dataclass(frozen=True)
class Opinion:
    """`value` can be chosen as the answer. `detail` is an annotator's note or a voter's reply."""

    who: str
    said: str
    value: str | None = None
    detail: str = ""
    also: str | None = None  # the key that accepts this answer too
    person: int = 0  # an annotator's number on this card, from 1


def opinion_on(
    task: CurrentTask,
    item: Item,
    who: str,
    value: str | None,
    otherwise: str = "",
    detail: str = "",
) -> Opinion:
    if value is None or value == DISSENT or not task.is_value(item, value):
        return Opinion(who, value or otherwise, None, detail)
    content = task.content(item)
    said = brief(task.kind.values.describe(value, content), content.attached)
    return Opinion(who, said, value, detail)


def labels_by_author(
    task: CurrentTask, sampled: RowWithLabels, names: Names
) -> list[tuple[str, StoredLabel]]:
    """The labels are sorted by what they say, so that a number does not give away a name."""

    def what_it_says(label: StoredLabel) -> tuple[object, ...]:
        answers = sorted(task.answers_of(label).items())
        return label.value is None, task.value_of(label) or "", answers, label.note

    def author(number: int, label: StoredLabel) -> str:
        if names:
            return names[label.person_id]
        return marked(f"Annotator {number}", label.source == "simulated")

    ordered = sorted(sampled.labels, key=what_it_says)
    return [(author(number, label), label) for number, label in enumerate(ordered, 1)]


def with_sides(note: str, label: StoredLabel) -> str:
    return f"{note}\n(They saw A and B the other way round.)" if note and label.swapped else note


def match_choices(answers: int, is_finding: bool) -> list[Choice]:
    is_two = answers == 2
    neither = ("Neither" if is_two else "None") + ("" if is_finding else ": drop the row")
    return [
        Choice(Matching.SAME, "They mean the same"),
        Choice(Matching.BOTH, f"They differ, but {'both' if is_two else 'all'} are acceptable"),
        Choice(Matching.FIRST, "Only answer 1"),
        Choice(Matching.SECOND, "Only answer 2"),
        Choice(Matching.NEITHER, neither),
    ]

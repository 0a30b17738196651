"""Where a row stands on its key, given its labels and decisions."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from keyvalidation.store.tables import NO_ROUND, Cause, Item, State
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels, StoredDecision

MAJORITY = "majority"  # the method of such a decision
SKIPPED = "skipped"
FLAGS = ("ambiguous", "unanswerable")


class RowState(NamedTuple):
    state: State
    why: Cause
    key: str | None = None
    needed: int = 0
    decision_id: int | None = None


def waiting(needed: int) -> RowState:
    """Return the state of a row that lacks this many labels."""
    return RowState(State.WAITING, Cause.LABELS, needed=needed)


def standing_decision(task: CurrentTask, sampled: RowWithLabels) -> StoredDecision | None:
    """Return the decision that answers the task's question on this row, if any does.

    A resolution by majority stands only while that majority does. An answer from another round was
    chosen under another guideline, but a drop stays.
    """
    normal = task.kind.values.normal
    for made in reversed(sampled.decisions(task.finding)):
        if made.key is None:
            return made if made.round == sampled.row.round or not task.question else None
        if made.round != sampled.row.round or not is_on_offer(task, sampled.item, made.key):
            return None
        if made.method != MAJORITY:
            return made
        now, content = majority(task, sampled), task.content(sampled.item)
        if now is not None and normal(now, content) == normal(made.key, content):
            return made
    return None


def is_on_offer(task: CurrentTask, item: Item, value: str) -> bool:
    """Whether a value's labels are still the task's. Nothing is ever derived from one that is not."""
    return not task.scheme.labels or task.is_value(item, value)


def state_of(
    task: CurrentTask,
    sampled: RowWithLabels,
    decision: StoredDecision | None,
    annotators: Callable[[], set[int]],
) -> RowState:
    """`annotators` gives those who can label the task. It is asked only if someone has passed."""
    if decision:
        state = State.DROPPED if decision.key is None else State.SETTLED
        return RowState(state, Cause.RESOLUTION, decision.key, decision_id=decision.id)
    if sampled.row.round == NO_ROUND:
        return RowState(State.WAITING, Cause.NOT_IN_A_ROUND)
    labels = sampled.labels
    given = sum(label.value is not None for label in labels)
    needed = max(task.record.annotators + sampled.row.extra_labels - given, 0)
    flagged = any(label.passed in FLAGS for label in labels)
    if needed:
        if (
            given < len(labels)
            and len(annotators() - {label.person_id for label in labels}) < needed
        ):
            return RowState(
                State.DISPUTED, Cause.FLAGGED if flagged else Cause.SKIPPED, needed=needed
            )
        return waiting(needed)
    if sampled.row.extra_labels and (key := majority(task, sampled)) is not None:
        return RowState(State.SETTLED, Cause.FURTHER_LABEL, key)
    if flagged:
        return RowState(State.DISPUTED, Cause.FLAGGED)
    return _by_opinions(task, sampled, len(task.values_of(labels)))


def _by_opinions(task: CurrentTask, sampled: RowWithLabels, given: int) -> RowState:
    if not (values := opinions(task, sampled)):
        return RowState(State.DISPUTED, Cause.NO_KEY)
    content, agree = task.content(sampled.item), task.kind.values.agree
    if not agree(values, content):
        imported = values[given:]
        if imported and all(
            task.kind.values.covers(imported[0], each, content) for each in values[:given]
        ):
            return RowState(State.SETTLED, Cause.AGREEMENT, imported[0])
        is_the_key = imported and (not given or agree(values[:given], content))
        return RowState(State.DISPUTED, Cause.KEY_DIFFERS if is_the_key else Cause.LABELS_DIFFER)
    return RowState(State.SETTLED, Cause.AGREEMENT if given else Cause.IMPORTED_KEY, min(values))


def opinions(task: CurrentTask, sampled: RowWithLabels) -> list[str]:
    """The labels, and after them the imported key, which counts as one more opinion."""
    values = task.values_of(sampled.labels)
    if sampled.item.key is not None and task.is_value(sampled.item, sampled.item.key):
        values.append(sampled.item.key)
    return values


def majority(task: CurrentTask, sampled: RowWithLabels) -> str | None:
    """The value that more than half of the opinions, and at least two, hold. A tie has none."""
    content = task.content(sampled.item)
    values = sorted(opinions(task, sampled))
    forms = [task.kind.values.normal(value, content) for value in values]
    for form, count in Counter(forms).most_common(1):
        if count > max(len(forms) / 2, 1):
            return values[forms.index(form)]
    return None

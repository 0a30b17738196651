"""A third person's word on written answers that differ."""

from dataclasses import dataclass

from keyvalidation.errors import AnswerkeyError
from keyvalidation.store.tables import Matching
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.record import NewDecision
from keyvalidation.tasks.rows import RowWithLabels
from keyvalidation.tasks.states import opinions

_REASONS = {
    Matching.SAME: "The answers mean the same, so each wording is accepted.",
    Matching.BOTH: "The answers differ, and each is acceptable.",
    Matching.FIRST: "Only one of the answers is acceptable.",
    Matching.SECOND: "Only one of the answers is acceptable.",
    Matching.NEITHER: "None of the answers is acceptable.",
}


@dataclass(frozen=True)
class AnswersToMatch:
    """The answers are in order of their text, so that a place does not give away a name."""

    answers: list[str]
    joined: str  # a key that accepts them all


def answers_to_match(task: CurrentTask, sampled: RowWithLabels) -> AnswersToMatch | None:
    content, values = task.content(sampled.item), task.kind.values
    given = sorted(opinions(task, sampled))
    distinct = sorted({values.normal(each, content): each for each in reversed(given)}.values())
    joined = values.joined(distinct, content) if len(distinct) > 1 else None
    return AnswersToMatch(distinct, joined) if joined else None


def match_decision(
    task: CurrentTask, sampled: RowWithLabels, match: Matching, reason: str
) -> NewDecision:
    if not (found := answers_to_match(task, sampled)):
        raise AnswerkeyError(
            "This row has no written answers that differ. Give its key instead.",
            code="nothing_to_match",
        )
    key = None if match == Matching.NEITHER else found.joined
    if match in (Matching.FIRST, Matching.SECOND):
        others = list(found.answers)
        key = task.kind.values.preferred(others.pop(0 if match == Matching.FIRST else 1), others)
    return NewDecision(
        sampled.item.id, key, reason or _REASONS[match], "dispute", bool(reason), match
    )

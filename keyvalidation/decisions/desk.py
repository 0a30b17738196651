"""What a maintainer does to one row at a desk: decide a question of it, or ask for another label.

An action names the `version` of the row that was on screen, and is refused if the row has changed
since. It carries a `receipt`, so sending it twice is harmless.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from sqlmodel import Session

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest
from keyvalidation.labeling.disputes import is_disputed
from keyvalidation.labeling.matching import match_decision
from keyvalidation.people.directory import display_names, signed_in_person
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import (
    NO_ROUND,
    ActKind,
    Cause,
    DecisionKind,
    Matching,
    Outcome,
    State,
)
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.ledger import current_access
from keyvalidation.tasks.record import NewDecision, add_decisions, begin_act, is_repeat
from keyvalidation.tasks.rows import RowWithLabels, find_row
from keyvalidation.tasks.settle import available_annotators
from keyvalidation.validation.tally import IN_REVIEW, recount_row
from keyvalidation.wording import quoted

# A desk is called "dispute", "review" or `REPLIES`, or is one of these followed by a question's name.
QUESTION, CRITERION = "question:", "review:"
REPLIES = "replies"
_ON = " · "  # between a row's name and a criterion's, in the review queue
_CHANGED = "The row has changed since you saw it. Look at it again."
Decided = tuple[CurrentTask, NewDecision]  # the task as narrowed to the decision's question


def task_at(session: Session, task_name: str, desk: str | None) -> CurrentTask:
    """Load the task, narrowed to the question of this desk."""
    name = desk.partition(":")[2] if desk and desk.startswith((QUESTION, CRITERION)) else ""
    if not (task := load_task(session, task_name).about(name)).question and name:
        raise AnswerkeyError("This is now the key question. Reload the page.", code="row_changed")
    return task


def entry_name(row: str, criterion: str) -> str:
    """Name an entry of the review queue. A row has one for each of its contested criteria."""
    return row + _ON + criterion if criterion else row


def split_entry(task: CurrentTask, name: str) -> tuple[str, str]:
    """Return the row and the criterion of an entry. A row's own name has the criterion ""."""
    row, _, criterion = name.rpartition(_ON)
    is_entry = row and any(each.finding == criterion for each in task.criteria)
    return (row, criterion) if is_entry else (name, "")


def row_at_desk(session: Session, task: CurrentTask, item: str) -> RowWithLabels:
    """Find a row. A held-out one is found only while this person has the held-out rows open."""
    try:
        return find_row(session, task, item, current_access(session, task.name))
    except AnswerkeyError as error:
        if error.code != "held_out":
            raise
        closed = "This row is held out. Reload the page, and open the held-out rows."
        raise AnswerkeyError(closed, code=error.code) from error


def card_version(sampled: RowWithLabels) -> str:
    """Hash whatever bears on a decision on all of a form's questions."""
    decided = sorted(each.decision_id for each in sampled.findings.values() if each.decision_id)
    return digest([row_version(sampled), decided])[:16]


def row_version(sampled: RowWithLabels) -> str:
    """Hash whatever bears on a decision. An undo brings the earlier hash back."""
    row, labels = sampled.row, [label.id for label in sampled.labels]
    facts = [row.round, row.state, row.key, row.extra_labels, row.challenge, row.decision_id]
    return digest([facts, labels])[:16]


def require_unchanged(seen: str | None, *versions: str) -> None:
    if seen not in (None, *versions):
        raise AnswerkeyError(_CHANGED, code="row_changed")


def decide_row(
    project: Project,
    task_name: str,
    item: str,
    key: str | None,
    reason: str = "",
    version: str | None = None,
    receipt: str | None = None,
    match: Matching | None = None,
    desk: str | None = None,
) -> None:
    """Give a waiting row this key, or with None drop it. A `match` stands in place of the key.

    At a desk that is narrowed to one finding, None leaves that without an answer.
    """

    def decide(_: Session, task: CurrentTask, sampled: RowWithLabels) -> list[Decided]:
        if match:
            return [(task, match_decision(task, sampled, match, reason.strip()))]
        return [(task, checked_decision(task, sampled, key, reason, _unstated(task, sampled, key)))]

    act_on_row(project, task_name, item, version, receipt, desk, decide)


def send_to_another_annotator(
    project: Project,
    task_name: str,
    item: str,
    version: str | None = None,
    receipt: str | None = None,
) -> None:
    """Ask for one more label on a disputed row. If that gives a majority, the row is settled."""

    def ask(session: Session, task: CurrentTask, sampled: RowWithLabels) -> list[Decided]:
        if sampled.row.state != State.DISPUTED:
            raise AnswerkeyError(
                "Only a disputed row can go to another annotator. Decide this one.",
                code="not_disputed",
            )
        if not can_get_another_label(session, task, sampled):
            raise AnswerkeyError(
                "Every annotator has seen this row. Add another person, or decide it yourself.",
                code="no_annotator_left",
            )
        add_history(session, task.name, "asked", f"for another label on {item}")
        extra = sum(each.value is not None for each in sampled.labels) + 1 - task.record.annotators
        asked = NewDecision(sampled.item.id, None, "A further label is wanted.", "dispute", False)
        return [(task, replace(asked, kind=DecisionKind.ANOTHER_LABEL, extra_labels=extra))]

    act_on_row(project, task_name, item, version, receipt, None, ask)


def can_get_another_label(session: Session, task: CurrentTask, sampled: RowWithLabels) -> bool:
    others = available_annotators(session, task) - {label.person_id for label in sampled.labels}
    return bool(others) and not sampled.row.needed


def act_on_row(
    project: Project,
    task_name: str,
    item: str,
    version: str | None,
    receipt: str | None,
    desk: str | None,
    decide: Callable[[Session, CurrentTask, RowWithLabels], Iterable[Decided]],
) -> None:
    """Store one act on a waiting row. Each decision is stored before the next is asked for."""
    with project.write_task(task_name) as session:
        task = task_at(session, task_name, desk)
        if is_repeat(session, receipt):
            return
        if desk == "review":
            item, criterion = split_entry(task, item)
            task, desk = task.about(criterion), CRITERION + criterion if criterion else desk
        recount_row(session, task.whole, item)
        sampled = row_at_desk(session, task, item)
        if not _waits(task, sampled):
            raise AnswerkeyError(what_happened(session, task, sampled), code="row_changed")
        require_unchanged(version, row_version(sampled), card_version(sampled))
        if not task.question:
            is_review = sampled.row.outcome in IN_REVIEW and desk != "dispute"
            desk = "dispute" if is_disputed(sampled) and not is_review else "review"
        act = begin_act(session, task.id, ActKind.DECISION, desk=desk, receipt=receipt)
        for own, decision in decide(session, task, sampled):
            add_decisions(session, own, act, [decision], "person")


def checked_decision(
    task: CurrentTask, sampled: RowWithLabels, key: str | None, reason: str, otherwise: str = ""
) -> NewDecision:
    """Check a key against its row. `otherwise` stands in place of a reason that was left out."""
    row, is_stated = sampled.row, bool(reason.strip())
    if task.question and row.why in (Cause.NOT_ASKED, Cause.EARLIER_QUESTION):
        raise AnswerkeyError(
            f"{task.finding} does not apply to this row as it stands. Decide the question before it.",
            code="does_not_apply",
        )
    if key is not None:
        if row.round == NO_ROUND:
            raise AnswerkeyError(
                f"{quoted(sampled.item.name)} is outside the current round. Open the round to it first.",
                code="outside_round",
            )
        key = task.kind.values.parse(key, task.content(sampled.item), task.scheme)
    # The vote is overruled in review, or by a correction that says why. Any other key is counted again.
    is_corrected = row.outcome == Outcome.KEPT and key != row.key and is_stated
    overrules = is_corrected or row.outcome in (*IN_REVIEW, Outcome.REVIEWED)
    said = reason if is_stated else otherwise
    return NewDecision(sampled.item.id, key, said, "review" if overrules else "dispute", is_stated)


def _waits(task: CurrentTask, sampled: RowWithLabels) -> bool:
    is_open = sampled.row.state == State.DISPUTED if task.question else is_disputed(sampled)
    return is_open or sampled.row.outcome in IN_REVIEW


def what_happened(session: Session, task: CurrentTask, sampled: RowWithLabels) -> str:
    """Say why a row is no longer as the signed-in person saw it."""

    def name(person_id: int | None) -> str:
        if person_id == signed_in_person(session).id:
            return "You"
        return display_names(session)[person_id] if person_id else "Someone at the command line"

    if _waits(task, sampled):
        return _CHANGED
    if task.question:
        return "This question has been settled on this row since you saw it."
    if made := sampled.resolution:
        if made.key is None:
            return f"{name(made.person_id)} already dropped this row."
        key = task.kind.values.describe(made.key, task.content(sampled.item))
        return f"{name(made.person_id)} already gave this row the key {quoted(key)}."
    if sampled.row.extra_labels and sampled.row.needed:
        asked = sampled.decisions(kind=DecisionKind.ANOTHER_LABEL)[-1]
        return f"{name(asked.person_id)} already sent this row to another annotator."
    if last := next((each for each in sampled.history if each.id == sampled.last_decision), None):
        return f"{name(last.person_id)} already decided this row."
    return "The row has had new labels, new votes or a new round, and needs no decision now."


def _unstated(task: CurrentTask, sampled: RowWithLabels, key: str | None) -> str:
    if sampled.row.outcome not in IN_REVIEW and is_disputed(sampled):
        did = f"{'Dropped' if key is None and not task.question else 'Decided'} on adjudication"
    else:
        did = f"{'Dropped' if key is None else 'Kept' if key == sampled.row.key else 'Corrected'} on review"
    return f"{did}, with no further reason given."

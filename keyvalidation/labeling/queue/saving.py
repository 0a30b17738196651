"""Storing the labels that an annotator's browser sends."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from sqlalchemy import bindparam, union, update
from sqlmodel import Session, col, select

from keyvalidation.content.types import DISSENT
from keyvalidation.errors import AnswerkeyError
from keyvalidation.labeling.queue.row_locks import lock_rows
from keyvalidation.people.directory import signed_in_person
from keyvalidation.questions.form_answers import Answers, key_from, parse_answers
from keyvalidation.questions.typed import within_limit
from keyvalidation.store.database import DatabaseFault
from keyvalidation.store.history import add_history
from keyvalidation.store.locks import as_annotator
from keyvalidation.store.project import Project, act_as
from keyvalidation.store.seats import unfinished_tasks
from keyvalidation.store.tables import (
    NO_ROUND,
    Assignment,
    ExerciseAttempt,
    Guideline,
    Item,
    Label,
    Person,
    Role,
    Round,
    Row,
    Seat,
)
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.record import add_labels, stored_values
from keyvalidation.tasks.rows import labels_where

_BY_QUESTION = TypeAdapter(dict[str, str | None])
_RECEIPTS: Any = bindparam("receipts", expanding=True)
_STORED: Any = union(
    *(
        select(table.receipt).where(col(table.receipt).in_(_RECEIPTS))
        for table in (Label, ExerciseAttempt)
    )
)
_CARDS = (
    select(Assignment, Item, Row.round)
    .join(Item, col(Item.id) == Assignment.item_id)
    .outerjoin(Row, col(Row.item_id) == Item.id)
    .where(col(Assignment.id).in_(bindparam("cards", expanding=True)))
    # The sum keeps SQLite from starting at all of the task's items.
    .where(
        col(Assignment.person_id).in_(bindparam("people", expanding=True)),
        Item.task_id + 0 == bindparam("task"),
    )
)
_END_OF_HOLD = (
    update(Assignment).where(col(Assignment.id) == bindparam("card")).values(held_until=0)
)


class Save(BaseModel):
    """A label as the browser sends it. `card` was on screen, and `value` is as that card showed it."""

    receipt: str = Field(min_length=8, max_length=64)
    card: int = Field(ge=0, lt=2**31)
    value: str | None = None
    passed: Literal["skipped", "ambiguous", "unanswerable"] | None = None
    note: str = ""
    guideline: int = Field(ge=1, lt=2**31)
    offered: int | None = Field(default=None, ge=1, lt=2**31)  # the version that the card came from
    seconds: float | None = Field(default=None, ge=0, allow_inf_nan=False)


@dataclass(frozen=True)
class Receipts:
    saved: list[str]
    refused: dict[str, str]  # receipt: why
    round: int  # the task's, which may have moved on since the cards were assigned


def save_labels(project: Project, task_name: str, saves: Sequence[Save]) -> Receipts:
    """Store labels in the order given. Sending one again is harmless."""
    try:
        return save_together(task_name, [(project, saves)])[0]
    except DatabaseFault:  # each goes alone, so that the one at fault holds up no other
        result = save_together(task_name, [(project, [])])[0]
    for save in saves:
        try:
            alone = save_together(task_name, [(project, [save])])[0]
            result.saved.extend(alone.saved)
            result.refused.update(alone.refused)
        except DatabaseFault as error:
            result.refused[save.receipt] = str(error)
    return result


def save_together(
    task_name: str, senders: Sequence[tuple[Project, Sequence[Save]]]
) -> list[Receipts]:
    """One transaction for the labels of one annotator or several, who are locked in the order given."""
    (first, _), saves = senders[0], [save for _, own in senders for save in own]
    with first.write(as_annotator(task_name), Role.ANNOTATOR) as session:
        task, people = load_task(session, task_name), [signed_in_person(session)]
        people += [project.join(session, Role.ANNOTATOR) for project, _ in senders[1:]]
        stored = set(
            session.connection().scalars(_STORED, {"receipts": [save.receipt for save in saves]})
        )
        asked = {
            "cards": [save.card for save in saves],
            "people": [each.id for each in people],
            "task": task.id,
        }
        cards = {
            (found[0].person_id, found[0].id): found for found in session.exec(_CARDS, params=asked)
        }
        lock_rows(session, {item.id for _, item, _ in cards.values()})
        labels, results = list[dict[str, Any]](), []
        for person, (_, own) in zip(people, senders, strict=True):
            results.append(result := Receipts([], {}, task.round.number))
            act_as(session, person)
            for save in own:
                try:
                    if save.receipt not in stored:
                        labels += _store(
                            session, task, person, save, cards.get((person.id, save.card))
                        )
                        stored.add(save.receipt)
                    result.saved.append(save.receipt)
                except AnswerkeyError as error:
                    result.refused[save.receipt] = str(error)
        add_labels(session, task, labels)
    return results


def _require_blind(
    session: Session, task: CurrentTask, person: Person, assignment: Assignment
) -> None:
    """A card may have waited in a maintainer's browser while the task was open to them."""
    on_it = [Label.item_id == assignment.item_id, Label.round == assignment.round]
    if task.name in unfinished_tasks(session, person):
        seen_up_to = session.get_one(Seat, (task.id, person.id)).seen_up_to
        on_it += [Label.person_id != person.id, Label.id <= seen_up_to]
    if any(labels_where(session, task, *on_it)):
        raise AnswerkeyError(
            "Everyone's labels on this item have been open to you, so yours can no longer change.",
            code="labels_seen",
        )


def _store(
    session: Session,
    task: CurrentTask,
    person: Person,
    save: Save,
    found: tuple[Assignment, Item, int] | None,
) -> list[dict[str, Any]]:
    """Return the label to add. An answer to an exercise is none."""
    if found is None:
        raise AnswerkeyError(
            "This item was not assigned to you. Reload the page.", code="not_assigned"
        )
    assignment, item, current_round = found
    if (save.value is None) == (save.passed is None):
        raise AnswerkeyError("Give a label, or skip or flag the item.", code="empty_label")
    within_limit(save.note, "too_large")
    guideline = session.get(Guideline, (task.id, save.guideline)) or task.guideline
    is_past = assignment.round not in (current_round, NO_ROUND)
    started = session.get_one(Round, (task.id, assignment.round)).guideline if is_past else None
    versions = (session.get(Guideline, (task.id, each)) for each in (save.offered, started) if each)
    offers = [*filter(None, versions), guideline, task.guideline, *task.earlier]
    given = _as_offered(task, offers, assignment, item, save.value, is_past)
    if assignment.round == NO_ROUND:
        answers = given["answers"] or ({} if given["value"] is None else {"": given["value"]})
        session.add(
            ExerciseAttempt(
                item_id=item.id, person_id=person.id, answers=answers, receipt=save.receipt
            )
        )
        return []
    if person.role == Role.MAINTAINER:
        _require_blind(session, task, person, assignment)
    value = given["value"]
    label = given | {
        "item_id": item.id,
        "person_id": person.id,
        "round": assignment.round,
        "passed": save.passed,
        "note": save.note.strip(),
        "source": "simulated" if person.simulated else "people",
        "guideline": guideline.version,
        "swapped": assignment.swapped if len(task.kind.layout.orders) > 1 else None,
        "seconds": save.seconds,
        "is_review": (value is not None and value in (assignment.reviews, DISSENT)) or None,
        "receipt": save.receipt,
    }
    session.connection().execute(_END_OF_HOLD, {"card": assignment.id})
    add_history(session, task.name, "labelled", item.name)
    return [label]


def _as_offered(
    task: CurrentTask,
    offers: Sequence[Guideline],
    assignment: Assignment,
    item: Item,
    text: str | None,
    is_past: bool,
) -> dict[str, Any]:
    """Read a card by the first of these versions that it fits, since it keeps the names of its time.

    A label for a round that has ended goes on record even if the task now asks otherwise.
    """
    for then in (task if each is task.guideline else task.under(each) for each in offers):
        with suppress(AnswerkeyError):
            given = stored_values(then, *_parsed(then, assignment, item, text))
            answers = given["answers"] or ({"": given["value"]} if given["value"] else {})
            if then is task or is_past or task.fits(item, task.named_answers(answers)):
                return given
    return stored_values(task, *_parsed(task, assignment, item, text))  # which says what is wrong


def _parsed(
    task: CurrentTask, assignment: Assignment, item: Item, text: str | None
) -> tuple[str | None, Answers | None]:
    """The key's value and, for a form, every answer."""
    content, swapped = task.content(item), assignment.swapped
    if text is None:
        return None, None
    if not task.form:
        return task.kind.layout.swap_sides(
            task.kind.values.parse(text, content, task.scheme), swapped
        ), None
    try:
        given = _BY_QUESTION.validate_json(text)
    except ValidationError as error:
        raise AnswerkeyError(
            "This task now asks other questions. Reload the page.", code="bad_answer"
        ) from error
    if not (answers := parse_answers(task.form, given, content, task.scheme_of, swapped)):
        raise AnswerkeyError("Give a label, or skip or flag the item.", code="empty_label")
    return key_from(task.form, answers, content), answers

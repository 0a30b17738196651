"""Rows with known answers in an annotator's queue: practice first, then checks of attention.

Their cards are assignments outside any round, and their answers are no labels.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import exists, func
from sqlmodel import Session, col, select

from keyvalidation.hashing import stable_hash
from keyvalidation.labeling.queue.cards import Card, Lesson
from keyvalidation.store.tables import (
    NO_ROUND,
    Assignment,
    Exercise,
    ExerciseAttempt,
    Item,
    Person,
    Role,
)
from keyvalidation.tasks.current import CurrentTask

PRACTICE, ATTENTION = "practice", "attention"
ROWS_BETWEEN_CHECKS = 10


def is_current(task: CurrentTask, exercise: Exercise, item: Item) -> bool:
    """A changed form or label set can leave a known answer with nothing to answer."""
    return task.fits(item, task.named_answers(exercise.answers))


def exercises_of(task: CurrentTask) -> list[Any]:
    """The conditions on a task's exercises and their items, apart from those of an undone import."""
    return [Exercise.task_id == task.id, col(Item.voided_by).is_(None)]


def _waiting(session: Session, task: CurrentTask, person: Person) -> list[Exercise]:
    """A maintainer gets none, since maintainers write them."""
    is_done = exists().where(
        col(ExerciseAttempt.item_id) == Exercise.item_id,
        col(ExerciseAttempt.person_id) == person.id,
    )
    query = select(Exercise, Item).join(Item).where(*exercises_of(task), ~is_done)
    query = query.order_by(col(Exercise.position))
    found = session.exec(query) if person.role == Role.ANNOTATOR else ()
    return [exercise for exercise, item in found if is_current(task, exercise, item)]


def count_attempts(
    session: Session, task: CurrentTask, person: Person, purpose: str | None = None
) -> int:
    query = (
        select(func.count(col(ExerciseAttempt.item_id).distinct()))
        .join(Exercise, col(Exercise.item_id) == ExerciseAttempt.item_id)
        .where(Exercise.task_id == task.id, ExerciseAttempt.person_id == person.id)
    )
    return session.exec(query.where(Exercise.purpose == purpose) if purpose else query).one()


def with_exercises(
    session: Session,
    task: CurrentTask,
    person: Person,
    held: list[Assignment],
    done: int,
    has_rows: bool,
) -> list[Assignment]:
    """The person's cards in order. `done` counts the rows that they have labelled in this round."""
    waiting = _waiting(session, task, person)
    cards = [
        _card(session, each, person) for each in waiting if each.purpose == PRACTICE and has_rows
    ]
    checks = sorted(
        (each for each in waiting if each.purpose == ATTENTION),
        key=lambda each: stable_hash(person.handle, each.item_id),
    )
    if not checks:
        return [*cards, *held]
    # A check that was dealt stays theirs, so that a reload does not shake it off.
    dealt = _dealt(session, person, checks)
    fresh = [each for each in checks if each.item_id not in dealt]
    count = count_attempts(session, task, person, ATTENTION) + len(dealt)
    cards += dealt.values()
    for place, assignment in enumerate(held, done):
        due = count * ROWS_BETWEEN_CHECKS + stable_hash(person.handle, count) % ROWS_BETWEEN_CHECKS
        if fresh and place >= due:
            cards.append(_card(session, fresh.pop(0), person))
            count += 1
        cards.append(assignment)
    return cards


def _dealt(
    session: Session, person: Person, exercises: Sequence[Exercise]
) -> dict[int, Assignment]:
    query = select(Assignment).where(
        col(Assignment.item_id).in_([each.item_id for each in exercises]),
        Assignment.person_id == person.id,
        Assignment.round == NO_ROUND,
    )
    return {each.item_id: each for each in session.exec(query.order_by(col(Assignment.id)))}


def _card(session: Session, exercise: Exercise, person: Person) -> Assignment:
    if found := _dealt(session, person, [exercise]):
        return found[exercise.item_id]
    made = Assignment(
        item_id=exercise.item_id, person_id=person.id, round=NO_ROUND, swapped=False, held_until=0
    )
    session.add(made)
    session.flush()
    return made


def with_lesson(
    session: Session, task: CurrentTask, assignment: Assignment, item: Item, card: Card
) -> Card:
    """Only a practice card carries its answers. A check of attention looks like any other."""
    exercise = session.get(Exercise, item.id) if assignment.round == NO_ROUND else None
    if not exercise or exercise.purpose != PRACTICE or not is_current(task, exercise, item):
        return card
    answers = task.named_answers(exercise.answers)
    said = {
        name: task.about(name).kind.values.describe(value, task.content(item))
        for name, value in answers.items()
    }
    return replace(card, lesson=Lesson(answers, said, exercise.why))

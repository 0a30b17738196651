"""Assigning rows to annotators, so that each row gets the number of labels asked for.

So that the next item appears at once, a browser reserves 10 to 40 rows, and more for a faster
person.
"""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.hashing import stable_hash
from keyvalidation.labeling.queue.cards import Card, make_card
from keyvalidation.labeling.queue.exercises import count_attempts, with_exercises, with_lesson
from keyvalidation.labeling.queue.queries import COUNT_UP_TO, queries_for
from keyvalidation.labeling.queue.row_locks import lock_rows
from keyvalidation.people.directory import signed_in_person
from keyvalidation.store.engines import is_postgres
from keyvalidation.store.locks import as_annotator
from keyvalidation.store.project import Project
from keyvalidation.store.seats import may_label, require_seat
from keyvalidation.store.tables import (
    NO_ROUND,
    Assignment,
    FileHolder,
    Item,
    Label,
    Person,
    Role,
    Row,
)
from keyvalidation.tasks.current import CurrentTask, load_task, task_names
from keyvalidation.tasks.held_out import visible
from keyvalidation.tasks.ledger import enter_labelling
from keyvalidation.tasks.rows import STANDS, counted_rows, excluded_people, labels_where

HOLD_SECONDS = 15 * 60
MAX_HELD = 80
_HISTORY = 30
_CHOICE = 4  # rows looked at for each row assigned


@dataclass(frozen=True)
class AssignedBatch:
    """`held` lists every card that is still this person's to label, sent now or before."""

    cards: list[Card]
    held: list[int]
    done: int
    left: int
    left_is_exact: bool
    guideline: int
    round: int
    hold_seconds: float


def assign_items(
    project: Project, task_name: str, want: int, have: Collection[int] = ()
) -> AssignedBatch:
    """Renew this person's holds, and send up to `want` cards beside those that they `have`."""
    with project.write(as_annotator(task_name), Role.ANNOTATOR) as session:
        task, person, now = load_task(session, task_name), signed_in_person(session), time.time()
        require_seat(session, task.id, person)
        held: list[Assignment] = []
        fresh: list[Assignment] = []
        done, left = _done(session, task, person), 0
        if person.id not in excluded_people(session, task) and not task.record.archived:
            held = _renew(session, task, person, now)
            unsent = sum(each.id not in have for each in held)
            room = min(want - unsent, MAX_HELD - len(held))
            held += (fresh := _take(session, task, person, room, now, done))
            rows, left = len(held), _left(session, task, person)
            held = with_exercises(session, task, person, held, done, has_rows=left > 0)
            left += len(held) - rows
        to_send = [each for each in held if each.id not in have][:want]
        items = _items(session, to_send)
        enter_labelling(session, task, items)
        _offer_reviews(session, task, [each for each in to_send if each in fresh], items)
        cards = [_card(session, task, each, items[each.item_id]) for each in to_send]
        return AssignedBatch(
            cards=cards,
            held=[each.id for each in held],
            done=done + count_attempts(session, task, person),
            left=left,
            left_is_exact=left < COUNT_UP_TO,
            guideline=task.guideline.version,
            round=task.round.number,
            hold_seconds=HOLD_SECONDS,
        )


def _card(session: Session, task: CurrentTask, assignment: Assignment, item: Item) -> Card:
    return with_lesson(session, task, assignment, item, make_card(task, assignment, item))


def _offer_reviews(
    session: Session, task: CurrentTask, assignments: Sequence[Assignment], items: dict[int, Item]
) -> None:
    """Where a colleague has written a check that nobody would write alike, this person reviews it."""
    if task.scheme.labels or task.form or not assignments:
        return
    written = (col(Label.item_id).in_(items), col(Label.value).startswith("{"), STANDS)
    labelled = col(Row.item_id).in_(select(Label.item_id).where(*written))
    values = {
        each.item.id: task.values_of(each.labels) for each in counted_rows(session, task, labelled)
    }
    for each in assignments:
        content = task.content(items[each.item_id])
        own = values.get(each.item_id, ())
        each.reviews = next(
            (value for value in own if task.kind.values.proposed_check(value, content)), None
        )


def recent_cards(project: Project, task_name: str, also: Collection[int] = ()) -> list[Card]:
    """The cards that this person last labelled in the current round, oldest first.

    `also` names further cards of theirs, on which their browser holds something unsaved. Those
    that have no label yet come last.
    """
    with project.read(Role.ANNOTATOR) as session:
        task, person = load_task(session, task_name), signed_in_person(session)
        require_seat(session, task.id, person)
        own = (
            select(Assignment)
            .join(Row, col(Row.item_id) == Assignment.item_id)
            .where(Assignment.person_id == person.id, Assignment.round == task.round.number)
            .where(Row.task_id == task.id, Row.round == Assignment.round)
        )
        latest = (
            own.join(Label, _same_turn(Assignment, Label))
            .where(*_own_labels(task, person), visible())
            .group_by(col(Assignment.id))
            .order_by(func.min(Label.id).desc())
            .limit(_HISTORY)
        )
        # A held-out row that is still held went through the ledger when it was assigned.
        asked = own.where(col(Assignment.id).in_(also), visible() | (Assignment.held_until > 0))
        asked = asked.order_by(col(Assignment.id))
        found = {each.item_id: each for query in (latest, asked) for each in session.exec(query)}
        given = labels_where(
            session, task, *_own_labels(task, person), col(Label.item_id).in_(found)
        )
        # A revision replaces the label, and keeps the item's place in the order.
        labels = {each.item_id: each for each in given}
        items = _items(session, list(found.values()))
        cards = [
            make_card(task, found[item_id], items[item_id], labels.get(item_id))
            for item_id in dict.fromkeys([*labels, *found])
        ]
        exercises = (
            select(Assignment, Item)
            .join(Item)
            .where(col(Assignment.id).in_(also), Assignment.person_id == person.id)
            .where(Assignment.round == NO_ROUND, Item.task_id == task.id)
        )
        return cards + [_card(session, task, *each) for each in session.exec(exercises).all()]


def assigned_items_with(session: Session, sha256: str) -> list[Mapping[str, Any]]:
    """Return the content of a few items that hold this file, and whose cards the actor may see."""
    person = signed_in_person(session)
    is_held = (col(Assignment.held_until) > time.time()) & (Assignment.round == Row.round)
    is_row = col(Row.item_id).is_not(None) & (visible() | is_held)
    own = (
        select(Item.task_id, Item.content)
        .join(FileHolder, col(FileHolder.item_id) == Item.id)
        .join(Assignment, col(Assignment.item_id) == Item.id)
        .outerjoin(Row, col(Row.item_id) == Item.id)
        .where(FileHolder.sha256 == sha256, Assignment.person_id == person.id)
        .where(col(Item.task_id).is_not(None), is_row | (Assignment.round == NO_ROUND))
    )
    found = session.exec(own.order_by(col(Assignment.id).desc()).limit(MAX_HELD)).all()
    seated = {each for each in dict(found) if may_label(session, each, person)}
    return [content for task_id, content in found if task_id in seated]


def open_tasks(project: Project) -> dict[str, int]:
    """The rows left for this person in each task that they work on, up to `COUNT_UP_TO`."""
    with project.read(Role.ANNOTATOR) as session:
        person, found = signed_in_person(session), {}
        for name in task_names(session, archived=False):
            task = load_task(session, name)
            if may_label(session, task.id, person) and person.id not in excluded_people(
                session, task
            ):
                left = _left(session, task, person)
                if left or _done(session, task, person):
                    found[name] = left
        return found


def _same_turn(one: Any, other: Any) -> Any:
    return (
        (one.item_id == other.item_id)
        & (one.round == other.round)
        & (one.person_id == other.person_id)
    )


def _own_labels(task: CurrentTask, person: Person) -> list[Any]:
    return [
        Label.task_id == task.id,
        Label.person_id == person.id,
        Label.round == task.round.number,
        STANDS,
    ]


def _done(session: Session, task: CurrentTask, person: Person) -> int:
    labelled = select(func.count(col(Label.item_id).distinct()))
    return session.exec(labelled.where(*_own_labels(task, person))).one()


def _left(session: Session, task: CurrentTask, person: Person) -> int:
    asked = {"task": task.id, "person": person.id}
    return int(session.exec(queries_for(person.role).left, params=asked).one())


def _renew(session: Session, task: CurrentTask, person: Person, now: float) -> list[Assignment]:
    """A hold that has run out is renewed too, unless someone else has taken its place."""
    queries, asked = queries_for(person.role), {"person": person.id, "now": now}
    # Others may be about to take the places of those that have run out.
    lock_rows(session, session.exec(queries.lapsing, params=asked).all())
    kept = []
    for assignment, task_id, room in session.exec(queries.held, params=asked).all():
        if task_id != task.id:
            continue
        if not room:
            assignment.held_until = 0
            continue
        if assignment.held_until < now + HOLD_SECONDS * 0.95:
            assignment.held_until = now + HOLD_SECONDS
        kept.append(assignment)
    return sorted(kept, key=lambda assignment: assignment.id)


def _take(
    session: Session,
    task: CurrentTask,
    person: Person,
    count: int,
    now: float,
    done: int,
    tries: int = 3,
) -> list[Assignment]:
    """New holds, in an order of this person's own.

    Rows that lack the fewest labels go first, so that overlap, and with it agreement, builds up
    early. Each fetch reads the index from a random place, and shuffles what it finds there.
    """
    if count <= 0:
        return []
    queries, start = queries_for(person.role), stable_hash(person.handle, done)
    asked = {"task": task.id, "person": person.id, "now": now, "start": start}
    chosen: list[tuple[int, int]] = []
    for needed in range(1, max(task.record.annotators, 1) + 1):
        found: list[tuple[int, int]] = []
        for half in (queries.free_from, queries.free_before):
            if (room := (count - len(chosen)) * _CHOICE - len(found)) > 0:
                found += session.exec(half, params=asked | {"needed": needed, "room": room})
        chosen += sorted(found, key=lambda row: stable_hash(person.handle, row[0]))[
            : count - len(chosen)
        ]
    if chosen and is_postgres(session.connection()):  # others may have chosen the same just now
        locked = lock_rows(session, [item_id for item_id, _ in chosen], wait=False)
        still_free = set(session.exec(queries.free_among, params={**asked, "ids": list(locked)}))
        if len(still_free) < len(chosen):
            kept = _hold(session, task, person, [row for row in chosen if row in still_free], now)
            missing = len(chosen) - len(kept) if tries > 1 else 0
            return kept + _take(session, task, person, missing, now, done + len(chosen), tries - 1)
    return _hold(session, task, person, chosen, now)


def _hold(
    session: Session, task: CurrentTask, person: Person, rows: Sequence[tuple[int, int]], now: float
) -> list[Assignment]:
    before = select(Assignment).where(col(Assignment.item_id).in_([item_id for item_id, _ in rows]))
    lapsed = {
        (each.item_id, each.round): each
        for each in session.exec(before)
        if each.person_id == person.id
    }
    held = []
    for item_id, number in rows:
        orders = task.kind.layout.orders
        swapped = orders[stable_hash("side", person.name, item_id, person.created_at) % len(orders)]
        assignment = lapsed.get((item_id, number)) or Assignment(
            item_id=item_id, person_id=person.id, round=number, swapped=swapped, held_until=0
        )
        assignment.held_until = now + HOLD_SECONDS
        held.append(assignment)
    session.add_all(held)
    session.flush()
    return held


def _items(session: Session, assignments: Sequence[Assignment]) -> dict[int, Item]:
    wanted = col(Item.id).in_([each.item_id for each in assignments])
    return {item.id: item for item in session.exec(select(Item).where(wanted))}

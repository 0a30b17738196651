"""Annotators checking the drawn sample of replies to a set with criteria.

They reach only the dev replies that wait in the sample of a task that is theirs. A card names no
row and no model, and holds no verdict.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import delete, update
from sqlmodel import Session, col, select

from keyvalidation.analysis.deciding.criteria import AskedCriteria
from keyvalidation.analysis.deciding.desk import (
    AnswerQueue,
    card_of,
    holds_on,
    store_decision,
)
from keyvalidation.analysis.deciding.open_answers import AnswerToRow, card_id, open_answers
from keyvalidation.analysis.deciding.sample import find_draw
from keyvalidation.datasets.criteria import criteria_names
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.versions import list_versions, open_for_reading
from keyvalidation.decisions.queue import QueueOrder
from keyvalidation.decisions.undo import MOST_UNDOABLE, Undoable, own_answers, take_back
from keyvalidation.errors import AnswerkeyError, Denied
from keyvalidation.people.directory import signed_in_person
from keyvalidation.runs.stored import current_runs
from keyvalidation.splits import DEV
from keyvalidation.store.locks import whole_task
from keyvalidation.store.project import Project
from keyvalidation.store.seats import may_label
from keyvalidation.store.tables import Act, ReplyDraw, ReplyHold, Role, Task
from keyvalidation.tasks.current import CurrentTask, load_task, task_names
from keyvalidation.tasks.record import is_repeat
from keyvalidation.tasks.rows import excluded_people

HOLD_SECONDS = 10 * 60
_IN_HAND = 4  # the card on screen and the next few, so that none has to be waited for


def tasks_to_check(project: Project) -> dict[str, int]:
    """Count the replies that wait for this person, in each task that has any."""
    with project.read(Role.ANNOTATOR) as session:
        drawn = select(ReplyDraw.task).where(col(ReplyDraw.looks).is_not(None))
        names = set(session.exec(drawn)) & set(task_names(session, archived=False))
        own = [name for name in sorted(names) if _may_check(session, load_task(session, name))]
    return {name: count for name in own if (count := len(_waiting(project, name)[1]))}


def _may_check(session: Session, task: CurrentTask) -> bool:
    person = signed_in_person(session)
    is_barred = task.record.archived or person.id in excluded_people(session, task)
    return may_label(session, task.id, person) and not is_barred


def _own_task(session: Session, task_name: str) -> CurrentTask:
    if not _may_check(session, task := load_task(session, task_name)):
        raise Denied("This task was not given to you. Reload the page.", code="wrong_role")
    return task


def _waiting(
    project: Project, task_name: str
) -> tuple[FrozenVersion | None, dict[str, AnswerToRow]]:
    """Find the latest version that has a sample, and that sample's answers that wait, by card.

    Runs and versions are closed to annotators, so the server reads them for one that it has admitted.
    """
    with project.read(Role.ANNOTATOR) as session:
        name = _own_task(session, task_name).name
    server = replace(project, token=None, visit=None, handle=None)
    for manifest in reversed(list_versions(server, name)):
        try:
            dataset = open_for_reading(server, name, manifest)
        except AnswerkeyError:
            continue  # a damaged version is a maintainer's to mend, and stops no labelling
        with server.read() as session:
            draw = criteria_names(manifest) and find_draw(session, dataset, DEV)
        if draw and current_runs(server, dataset, DEV):
            answers = open_answers(server, dataset, DEV, only_drawn=True)
            return dataset, {card_id(*each.name): each for each in answers}
    return None, {}


def read_checks(project: Project, task_name: str, order: QueueOrder) -> AnswerQueue:
    """Give this person a few of the replies that nobody else holds."""
    dataset, waiting = _waiting(project, task_name)
    with project.write(whole_task(task_name), Role.ANNOTATOR) as session:
        task = _own_task(session, task_name)
        taken = holds_on(session, task.id, but=signed_in_person(session).id)
        free = [each for each in waiting if each not in taken and each not in order.without]
        hand = order.of(dict.fromkeys(free))[:_IN_HAND]
        _hold(session, task, hand, order.without)
        done = list(own_answers(session, task.name).items())[-MOST_UNDOABLE:]
        undoable = [Undoable(act.receipt or "", card_id(*name), "") for name, act in done]
    criteria = AskedCriteria.of(dataset) if dataset else None
    cards = [card_of(waiting[each], each, criteria) for each in hand]
    return AnswerQueue(cards, len(free), 0, undoable, criteria.guideline if criteria else "")


def items_in_hand(project: Project) -> Iterator[Mapping[str, Any]]:
    """Yield the item behind each card that this person was given, and that still waits."""
    with project.read(Role.ANNOTATOR) as session:
        own = ReplyHold.person_id == signed_in_person(session).id
        held = set(session.exec(select(Task.name, ReplyHold.card).join(ReplyHold).where(own)))
    for name in {task for task, _ in held}:
        with suppress(Denied):  # the task is no longer theirs
            waiting = _waiting(project, name)[1]
            yield from (each.row.item for card, each in waiting.items() if (name, card) in held)


def _hold(session: Session, task: CurrentTask, hand: Sequence[str], unsaved: Sequence[str]) -> None:
    """Only a decision renews a hold, so a tab that is left open gives its replies back."""
    person, of_task = signed_in_person(session).id, col(ReplyHold.task_id) == task.id
    is_own, in_hand = col(ReplyHold.person_id) == person, col(ReplyHold.card).in_(hand)
    given_up = is_own & ~in_hand & col(ReplyHold.card).not_in(unsaved)
    session.exec(delete(ReplyHold).where(of_task, given_up | (in_hand & ~is_own)))
    held = set(session.exec(select(ReplyHold.card).where(of_task, is_own)))
    until = time.time() + HOLD_SECONDS
    session.add_all(
        ReplyHold(task_id=task.id, card=each, person_id=person, held_until=until)
        for each in hand
        if each not in held
    )


def save_check(
    project: Project, task_name: str, card: str, value: str, receipt: str | None
) -> None:
    """`value` is a JSON object with a label for each criterion. Sending it again is harmless."""
    dataset, waiting = _waiting(project, task_name)
    with project.write(whole_task(task_name), Role.ANNOTATOR) as session:
        task = _own_task(session, task_name)
        if is_repeat(session, receipt):
            return
        if not (dataset and card in waiting):
            raise AnswerkeyError("This reply no longer waits to be checked.", code="row_changed")
        store_decision(session, dataset, DEV, waiting[card], value, receipt)
        own = (
            col(ReplyHold.task_id) == task.id,
            col(ReplyHold.person_id) == signed_in_person(session).id,
        )
        session.exec(update(ReplyHold).where(*own).values(held_until=time.time() + HOLD_SECONDS))


def undo_check(project: Project, task_name: str, receipt: str | None) -> None:
    """Take back this person's own check, and keep its reply for them."""
    with project.write(whole_task(task_name), Role.ANNOTATOR) as session:
        task, person = _own_task(session, task_name), signed_in_person(session)
        own = (Act.task_id == task.id, Act.person_id == person.id, Act.receipt == (receipt or ""))
        if not (act := session.exec(select(Act).where(*own)).first()):
            raise AnswerkeyError(
                "No check of yours on this reply was saved.", code="nothing_to_undo"
            )
        if act.voided_by:
            return
        standing = {each.id: name for name, each in own_answers(session, task.name).items()}
        if act.id not in standing:
            raise AnswerkeyError("This reply has been decided again since.", code="row_changed")
        take_back(session, task, act, f"the decision on {act.details['on']}")
        card, until = card_id(*standing[act.id]), time.time() + HOLD_SECONDS
        session.merge(ReplyHold(task_id=task.id, card=card, person_id=person.id, held_until=until))

"""Deciding answers one at a time, blind to the model and to what the rules or a judge made of them."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sqlmodel import Session, select

from keyvalidation.analysis.deciding.criteria import AskedCriteria, verdict_by
from keyvalidation.analysis.deciding.open_answers import (
    AnswerToRow,
    answer_in,
    card_id,
    code_of,
    open_answers,
    sample_size,
)
from keyvalidation.checks.expected import expected_by
from keyvalidation.checks.types.reference import ReferenceCheck
from keyvalidation.content.display import displayed
from keyvalidation.content.types import Content, Panel, input_panels
from keyvalidation.datasets.frozen import FrozenVersion, frozen_rows
from keyvalidation.decisions.desk import REPLIES
from keyvalidation.decisions.queue import QueueOrder
from keyvalidation.decisions.undo import MOST_UNDOABLE, Undoable, own_answers
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.reply_decisions import (
    AnswerVerdict,
    DecidedAnswers,
    add_verdicts,
    basis_of,
)
from keyvalidation.labeling.queue.cards import CardQuestion
from keyvalidation.questions.base import Choice, Form
from keyvalidation.runs.stored import scored_replies
from keyvalidation.splits import DEV
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import ActKind, ReplyHold, Score
from keyvalidation.tasks.access import Access, is_held_out
from keyvalidation.tasks.current import task_id_of
from keyvalidation.tasks.ledger import deciding_access
from keyvalidation.tasks.record import begin_act, is_repeat

RIGHT, NOT_RIGHT = "right", "not right"
_SEPARATOR = " · "


@dataclass(frozen=True)
class AnswerCard:
    """On a set with criteria it has `questions`, and its value is a JSON object of their answers."""

    item: str  # for a maintainer, the row's id and the answer's code
    panels: list[Panel]
    form: Form
    in_sample: bool
    questions: Sequence[CardQuestion] = ()
    chinese: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class AnswerQueue:
    cards: list[AnswerCard]
    total: int
    sample: int  # its answers, decided or not. It is 0 where the queue is not that of a sample
    undoable: list[Undoable]
    guideline: str = ""  # of a set with criteria


def desk_access(project: Project, dataset: FrozenVersion, split: str) -> Access | None:
    """Access to the held-out replies, while this person's sitting lasts."""
    if not is_held_out(split):
        return None
    with project.read() as session:
        return deciding_access(session, dataset.task, dataset.version)


def _required_access(project: Project, dataset: FrozenVersion, split: str) -> Access | None:
    if not (access := desk_access(project, dataset, split)) and is_held_out(split):
        raise AnswerkeyError(
            "The held-out replies are closed. Reload the page, and open them again.",
            code="heldout_closed",
        )
    return access


def read_answer_queue(
    project: Project,
    dataset: FrozenVersion,
    order: QueueOrder,
    split: str = DEV,
    beyond_sample: bool = False,
) -> AnswerQueue:
    """Once a sample has been drawn, only its answers wait, unless the others are asked for too."""
    access, criteria = _required_access(project, dataset, split), AskedCriteria.of(dataset)
    is_sample = bool(criteria or (not beyond_sample and sample_size(project, dataset, split)))
    found = open_answers(
        project, dataset, split, access, only_drawn=is_sample, with_decided=is_sample
    )
    answers = [each for each in found if not each.is_decided]
    if criteria:
        answers = _apart_from_annotators(project, dataset, answers)
    waiting = {_name(each): each for each in answers}
    for name in order.without:
        waiting.pop(name, None)
    cards = [card_of(waiting[name], name, criteria) for name in order.of(waiting)]
    with project.read() as session:
        own = own_answers(session, dataset.task)
        rows = frozen_rows(dataset, {row for row, _ in own}, split, access)
        undoable = [
            Undoable(act.receipt or "", f"{row}{_SEPARATOR}{code_of(form)}", "")
            for (row, form), act in own.items()
            if row in rows
        ][-MOST_UNDOABLE:]
    sample = len(found) if is_sample else 0
    return AnswerQueue(
        cards, len(waiting), sample, undoable, criteria.guideline if criteria else ""
    )


def _apart_from_annotators(
    project: Project, dataset: FrozenVersion, answers: Sequence[AnswerToRow]
) -> list[AnswerToRow]:
    """A maintainer takes the sample from the other end."""
    with project.read() as session:
        held = holds_on(session, task_id_of(session, dataset.task))
    from_the_end = list(reversed(answers))
    return sorted(from_the_end, key=lambda each: card_id(*each.name) in held)


def holds_on(session: Session, task_id: int | None, but: int | None = None) -> set[str]:
    """Return the cards that annotators hold, apart from those of the person `but`."""
    standing = ReplyHold.task_id == task_id, ReplyHold.held_until > time.time()
    return set(session.exec(select(ReplyHold.card).where(*standing, ReplyHold.person_id != but)))


def _name(answer: AnswerToRow) -> str:
    return f"{answer.row.id}{_SEPARATOR}{answer.code}"


def card_of(answer: AnswerToRow, name: str, criteria: AskedCriteria | None) -> AnswerCard:
    if criteria:
        asked, panels = criteria.questions(answer), criteria.panels(answer)
        return AnswerCard(
            name, panels, asked[0].form, answer.in_sample, asked, criteria.form.chinese
        )
    item, check = answer.row.item, answer.check
    content = Content.of(item)
    expected = check.value if isinstance(check, ReferenceCheck) else expected_by(check)
    pair = [
        replace(Panel.of("Expected", expected, paired=True), holds="expected"),
        Panel.of("Reply", answer.stated.text, paired=True),
    ]
    form = Form(
        "one",
        "Does the reply give a right answer?",
        [Choice(RIGHT, "Right"), Choice(NOT_RIGHT, "Not right")],
    )
    if isinstance(check, ReferenceCheck):
        facts = [Choice(each.text, each.text) for each in check.facts]
        form = Form("any", "Which of these does the reply state?", facts)
    return AnswerCard(
        name, displayed([*input_panels(content), *pair], content), form, answer.in_sample
    )


def decide_answer(
    project: Project,
    dataset: FrozenVersion,
    name: str,
    value: str,
    receipt: str | None,
    split: str = DEV,
) -> None:
    """`value` is as the card's form gives it. Sending it again with its receipt is harmless."""
    row_id, _, code = name.rpartition(_SEPARATOR)
    access = _required_access(project, dataset, split)
    row = frozen_rows(dataset, [row_id], split, access).get(row_id)
    with project.write_task(dataset.task) as session:
        if is_repeat(session, receipt):
            return
        replies = scored_replies(session, dataset, split, Score.row == row_id, access=access)
        answers = [answer_in(row, each) for each in replies if row and each.reply]
        if not (answer := next((each for each in answers if each.code == code), None)):
            raise AnswerkeyError("No stored reply gives this answer any more.", code="row_changed")
        store_decision(session, dataset, split, answer, value, receipt)


def store_decision(
    session: Session,
    dataset: FrozenVersion,
    split: str,
    answer: AnswerToRow,
    value: str,
    receipt: str | None,
) -> None:
    """Store what the transaction's actor gave on a card, unless its answer has been decided."""
    row, stated, criteria = answer.row, answer.stated, AskedCriteria.of(dataset)
    earlier = DecidedAnswers(session, dataset.task, [row.id])
    if standing := earlier.latest(row.id, basis_of(row.item, row.check), stated.answer_hash):
        said = "" if criteria else f": {RIGHT if standing.correct else NOT_RIGHT}"
        raise AnswerkeyError(f"This answer was already decided{said}.", code="row_changed")
    if criteria:
        verdict = verdict_by(answer, criteria.parsed(answer, _labels_in(value), on_screen=True))
    else:
        verdict = AnswerVerdict(row.id, row.item, row.check, stated, *_verdict(answer, value))
    on = f"an answer to {'a held-out row' if is_held_out(split) else row.id}"
    task_id = task_id_of(session, dataset.task)
    act = begin_act(
        session, task_id, ActKind.DECISION, desk=REPLIES, receipt=receipt, details={"on": on}
    )
    add_verdicts(session, dataset.task, act, [verdict], "person")
    add_history(session, dataset.task, "decided", on)


def _labels_in(value: str) -> dict[str, str]:
    with suppress(ValueError, AttributeError, RecursionError):
        return {name: each for name, each in json.loads(value).items() if isinstance(each, str)}
    return {}


def _verdict(answer: AnswerToRow, value: str) -> tuple[bool, float | None]:
    if isinstance(check := answer.check, ReferenceCheck):
        with suppress(ValueError, TypeError):
            if (stated := set(json.loads(value))) <= {each.text for each in check.facts}:
                found = check.by_facts(stated, "", "")
                return found.verdict == "correct", found.grade
    elif value in (RIGHT, NOT_RIGHT):
        return value == RIGHT, None
    raise AnswerkeyError("That is not one of the choices. Reload the page.", code="bad_value")

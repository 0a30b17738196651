"""The rows that wait for a maintainer, with everything that bears on each."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.checks.decided import DecidedCheck
from keyvalidation.content.display import displayed
from keyvalidation.content.types import ACCEPT, Panel
from keyvalidation.decisions.cards import DisputedQuestion, disputed_questions
from keyvalidation.decisions.desk import (
    can_get_another_label,
    card_version,
    entry_name,
    row_version,
    split_entry,
    task_at,
)
from keyvalidation.decisions.opinions import (
    Names,
    Opinion,
    labels_by_author,
    match_choices,
    opinion_on,
    with_sides,
)
from keyvalidation.decisions.query_results import result_panels
from keyvalidation.decisions.undo import Undoable, undoable_actions
from keyvalidation.grading.reply_decisions import stated_answer
from keyvalidation.labeling.matching import answers_to_match
from keyvalidation.labeling.queue.cards import question_form
from keyvalidation.people.directory import display_names
from keyvalidation.questions.answer_keys import also_accepting
from keyvalidation.questions.base import Choice, Form
from keyvalidation.questions.form_answers import NO_KEY, unasked_key
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Cause, Item, Outcome, Row, State
from keyvalidation.tasks.access import Access
from keyvalidation.tasks.current import CurrentTask, StoredLabel
from keyvalidation.tasks.held_out import count_held_out, visible
from keyvalidation.tasks.ledger import current_access
from keyvalidation.tasks.record import Stage
from keyvalidation.tasks.rows import RowWithLabels, load_rows, row_ids
from keyvalidation.validation.ballots import why_undecided, with_ballots
from keyvalidation.validation.ranking import RowDoubt, doubts_on
from keyvalidation.validation.review import desk_order, waiting_rows
from keyvalidation.validation.tally import bring_up_to_date, other_answer_bloc
from keyvalidation.validation.voters import Ballot
from keyvalidation.wording import shorten

AT_A_TIME = 40


@dataclass(frozen=True)
class ReviewItem:
    item: str
    version: str  # an action sends it back, to show what it was based on
    cause: str | None  # of a dispute
    panels: list[Panel]
    form: Form
    labels: list[Opinion]
    can_ask_another: bool
    challenge: str | None = None  # why it was sent to review, where the vote did not send it
    other_answer_bloc: int = 0
    key: Opinion | None = None
    votes: Sequence[Opinion] = ()
    matches: Sequence[Choice] = ()  # what can be said of written answers that differ
    undecided_by: Set[str | None] = frozenset()  # see `why_undecided`
    check: dict[str, Any] | None = None  # for the check editor to start from
    doubt: RowDoubt | None = None
    questions: Sequence[DisputedQuestion] = ()  # of a form's dispute, which is decided whole
    is_held_out: bool = False
    criterion: str = ""  # that is contested. `item` is then the `entry_name`


@dataclass(frozen=True)
class ReviewQueue:
    items: list[ReviewItem]
    total: int
    held_out: int  # further rows, which this person has not opened
    undoable: list[Undoable]  # this person's own actions, oldest first


@dataclass(frozen=True)
class QueueOrder:
    """Rows, by name, that a desk wants first, wants last, or has decided and does not want."""

    first: Sequence[str] = ()
    last: Sequence[str] = ()
    without: Sequence[str] = ()

    def of(self, waiting: Collection[str]) -> list[str]:
        """Choose the next few of the waiting names, which otherwise keep their order."""
        last, without = set(self.last), set(self.without)
        names = [*self.first, *(each for each in waiting if each not in last), *self.last]
        return [each for each in dict.fromkeys(names) if each in waiting and each not in without][
            :AT_A_TIME
        ]


@dataclass(frozen=True)
class _Entry:
    row: str
    item_id: int
    criterion: str


def read_review_queue(
    project: Project,
    task_name: str,
    desk: str,
    with_names: bool = False,
    order: QueueOrder | None = None,
) -> ReviewQueue:
    """The review desk goes through all of a form's criteria, and takes a row's together."""
    order = order or QueueOrder()
    stage: Stage = "review" if desk.startswith("review") else "dispute"
    bring_up_to_date(project, task_name)
    with project.read() as session:
        task, access = task_at(session, task_name, desk), current_access(session, task_name)
        asked = (task.criteria if desk == "review" else []) or [task]
        by_criterion = {"" if own is task else own.finding: own for own in asked}
        waiting = _next_entries(session, task, by_criterion, stage, order, access)
        # A row that is asked for by its own name brings all of its entries.
        first = [
            name
            for wanted in order.first
            for name, entry in waiting.items()
            if wanted in (name, entry.row)
        ]
        chosen = {name: waiting[name] for name in replace(order, first=first).of(waiting)}
        names = display_names(session) if with_names else None
        items, total = {}, -len(waiting.keys() & order.without)
        for criterion, own in by_criterion.items():
            ids = [each.item_id for each in chosen.values() if each.criterion == criterion]
            for item in _review_items(session, own, stage, ids, names, access):
                name = entry_name(item.item, criterion)
                items[name] = replace(item, item=name, criterion=criterion)
            count = select(func.count(col(Row.item_id))).where(*waiting_rows(own, stage))
            total += session.exec(count.where(visible(access))).one()
        return ReviewQueue(
            [items[name] for name in chosen],
            total,
            0 if access else count_held_out(session, *waiting_rows(task, stage)),
            undoable_actions(session, task, desk, access),
        )


def _next_entries(
    session: Session,
    task: CurrentTask,
    by_criterion: Mapping[str, CurrentTask],
    stage: Stage,
    order: QueueOrder,
    access: Access | None,
) -> dict[str, _Entry]:
    """Return, by name, what waits on the rows that `order` names and on the next few others."""
    wanted = (*order.first, *order.last, *order.without)
    is_named = col(Item.name).in_({split_entry(task, each)[0] for each in wanted})
    rows = desk_order(session, task, stage, is_named, access=access)
    rows |= desk_order(session, task, stage, ~is_named, limit=AT_A_TIME, access=access)
    among = col(Row.item_id).in_(rows.values())
    waiting = {
        criterion: set(row_ids(session, own, among, *waiting_rows(own, stage)))
        for criterion, own in by_criterion.items()
        if criterion
    } or {"": set(rows.values())}
    return {
        entry_name(row, criterion): _Entry(row, item_id, criterion)
        for row, item_id in rows.items()
        for criterion, ids in waiting.items()
        if item_id in ids
    }


def _review_items(
    session: Session,
    task: CurrentTask,
    stage: Stage,
    ids: list[int],
    names: Names,
    access: Access | None,
) -> Iterator[ReviewItem]:
    rows = list(load_rows(session, task, ids, access))
    voted = with_ballots(session, task, rows if stage == "review" else ())
    ballots = {each.item.id: own for each, own in voted}
    doubts = doubts_on(session, task, rows)
    dev = row_ids(session, task, col(Row.item_id).in_(ids), visible())
    for each in rows:
        own = each.item.id
        if task.form and stage == "dispute":
            item = _disputed_card(session, task, each, names)
        else:
            item = _review_item(session, task, each, ballots.get(own, []), names, doubts.get(own))
        yield replace(item, is_held_out=own not in dev)


def _disputed_card(
    session: Session, task: CurrentTask, sampled: RowWithLabels, names: Names
) -> ReviewItem:
    """Each answer stands with its question, so `labels` has only the notes, skips and flags."""
    assert task.form
    row, content = sampled.row, task.content(sampled.item)
    questions = disputed_questions(task, sampled, names)
    states = [(row.state, row.why), *((one.state, one.why) for one in sampled.findings.values())]
    causes = [why for state, why in states if state == State.DISPUTED]
    said = [(each.who, each.value) for one in questions if one.form.lines for each in one.opinions]
    panels = displayed(task.panels(sampled.item, key=row.key), content, task.form.has_highlights)
    return ReviewItem(
        item=sampled.item.name,
        version=card_version(sampled),
        cause=next((each for each in causes if each != Cause.EARLIER_QUESTION), Cause.UNANSWERED),
        panels=panels + result_panels(content, said),
        form=questions[0].form,
        questions=questions,
        labels=[
            Opinion(who, label.passed or "", None, with_sides(label.note, label))
            for who, label in labels_by_author(task, sampled, names)
            if label.passed or label.note
        ],
        can_ask_another=row.state == State.DISPUTED
        and can_get_another_label(session, task, sampled),
    )


def _review_item(
    session: Session,
    task: CurrentTask,
    sampled: RowWithLabels,
    ballots: list[Ballot],
    names: Names,
    doubt: RowDoubt | None,
) -> ReviewItem:
    content, kind = task.content(sampled.item), task.kind
    in_review = sampled.row.state == State.SETTLED

    opinion, labels = partial(opinion_on, task, sampled.item), []
    for who, label in labels_by_author(task, sampled, names):
        instead = label.passed or ("(no answer to this question)" if task.form else "")
        labels.append(opinion(who, task.value_of(label), instead, _note(task, sampled, label)))
    if sampled.item.key is not None:
        labels.append(opinion("Imported key", sampled.item.key))
    logged = (
        unasked_key(task.form, content)
        if task.form and task.asked and task.asked.otherwise
        else NO_KEY
    )
    if logged != NO_KEY:
        labels.append(Opinion("The logged response", "Accept it as the key", logged))
    key = sampled.row.key or (ACCEPT if content.open_ended and not task.question else None)
    check = task.check(sampled.item, key) if key and not task.question else None
    panels = displayed(
        task.panels(sampled.item, key=sampled.row.key), content, kind.agreement == "overlap"
    )
    form, matches = kind.layout.form(content, task.scheme), []
    if task.asked:
        form = replace(
            question_form(task, task.asked, content),
            takes_check=form.takes_check and task.asked.key,
        )
    if not in_review and (found := answers_to_match(task, sampled)):
        texts = [kind.values.describe(each, content) for each in found.answers]
        panels += [Panel.of(f"Answer {at}", text, paired=True) for at, text in enumerate(texts, 1)]
        matches = match_choices(len(texts), bool(task.question))
    said = [
        ("Key", sampled.row.key if in_review else None),
        *((one.who, one.value) for one in labels),
    ]
    panels += result_panels(content, [*said, *((one.voter.shown, one.answer) for one in ballots)])

    def vote(ballot: Ballot) -> Opinion:
        answer = ballot.answer if ballot.verdict != "correct" else None
        verdict = "undecided" if ballot.undecided else ballot.verdict
        if not isinstance(check, DecidedCheck) or ballot.answer is None:
            return opinion(ballot.voter.shown, ballot.answer, verdict, ballot.reply)
        who = f"{ballot.voter.shown}: {verdict}"
        stated = stated_answer(check, ballot.reply).text
        found = opinion(
            who, " ".join(stated.split()) if answer else ballot.answer, "", ballot.reply
        )
        also = also_accepting(check, stated) if answer and found.value else None
        return replace(found, said=shorten(found.said, 200), also=also)

    return ReviewItem(
        item=sampled.item.name,
        version=row_version(sampled),
        cause=None if in_review else sampled.row.why,
        challenge=sampled.row.challenge,
        other_answer_bloc=other_answer_bloc(ballots),
        panels=panels,
        form=form,
        key=opinion("People" if task.question else "Key", sampled.row.key) if in_review else None,
        labels=labels,
        votes=list(map(vote, ballots)),
        matches=matches,
        doubt=doubt,
        undecided_by=why_undecided(ballots if sampled.row.outcome == Outcome.UNDECIDED else ()),
        check=check.to_json() if check and form.takes_check else None,
        can_ask_another=not (in_review or task.question)
        and can_get_another_label(session, task, sampled),
    )


def _note(task: CurrentTask, sampled: RowWithLabels, label: StoredLabel) -> str:
    """Return what else this person said on the card, which often explains their answer."""
    content, answers = task.content(sampled.item), task.answers_of(label)
    others = [
        f"{name}: {own.kind.values.describe(answers[name], content)}"
        for name, own in task.questions.items()
        if name != task.asked_name and name in answers
    ]
    return with_sides("\n".join([*others, label.note]).strip(), label)

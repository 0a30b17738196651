"""The rows that wait for a maintainer, with everything that bears on each."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.checks.decided import DecidedCheck
from keyvalidation.content.display import brief, displayed
from keyvalidation.content.types import ACCEPT, DISSENT, Panel
from keyvalidation.decisions.desk import can_get_another_label, row_version, task_at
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
from keyvalidation.store.tables import Item, Matching, Outcome, Row, State
from keyvalidation.tasks.current import CurrentTask, StoredLabel
from keyvalidation.tasks.held_out import count_held_out, visible
from keyvalidation.tasks.record import Stage
from keyvalidation.tasks.rows import RowWithLabels, load_rows
from keyvalidation.validation.ballots import why_undecided, with_ballots
from keyvalidation.validation.ranking import RowDoubt, doubts_on
from keyvalidation.validation.review import desk_order, waiting_rows
from keyvalidation.validation.tally import bring_up_to_date, other_answer_bloc
from keyvalidation.validation.voters import Ballot
from keyvalidation.wording import marked, shorten

AT_A_TIME = 40


@dataclass(frozen=True)
class Opinion:
    """`value` can be chosen as the key. `detail` is an annotator's note or a voter's reply."""

    who: str
    said: str
    value: str | None = None
    detail: str = ""
    also: str | None = None  # the key that accepts this answer too


@dataclass(frozen=True)
class ReviewItem:
    item: str
    version: str  # an action sends it back, to show what it was based on
    cause: str | None  # of a dispute
    challenge: str | None  # why it was sent to review, where the vote did not send it
    other_answer_bloc: int
    panels: list[Panel]
    form: Form
    key: Opinion | None
    labels: list[Opinion]
    votes: list[Opinion]
    can_ask_another: bool
    matches: list[Choice]  # what can be said of written answers that differ
    undecided_by: set[str | None]  # see `why_undecided`; empty unless the row is undecided
    check: dict[str, Any] | None  # for the check editor to start from
    doubt: RowDoubt | None


@dataclass(frozen=True)
class ReviewQueue:
    items: list[ReviewItem]
    total: int
    held_out: int  # further rows, which no page shows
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


def read_review_queue(
    project: Project,
    task_name: str,
    desk: str,
    with_names: bool = False,
    order: QueueOrder | None = None,
) -> ReviewQueue:
    order = order or QueueOrder()
    stage: Stage = "review" if desk.startswith("review") else "dispute"
    bring_up_to_date(project, task_name)
    with project.read() as session:
        task = task_at(session, task_name, desk)
        is_named = col(Item.name).in_({*order.first, *order.last, *order.without})
        named = desk_order(session, task, stage, is_named)
        waiting = named | desk_order(session, task, stage, ~is_named, limit=AT_A_TIME)
        ids = [waiting[name] for name in order.of(waiting)]
        rows = sorted(load_rows(session, task, ids), key=lambda each: ids.index(each.item.id))
        voted = with_ballots(session, task, rows if stage == "review" else ())
        ballots = {each.item.id: own for each, own in voted}
        names = display_names(session) if with_names else None
        doubts = doubts_on(session, task, rows)
        count = select(func.count(col(Row.item_id))).where(*waiting_rows(task, stage), visible())
        return ReviewQueue(
            [
                _review_item(session, task, each, ballots.get(own, []), names, doubts.get(own))
                for each, own in zip(rows, ids, strict=True)
            ],
            session.exec(count).one() - len(named.keys() & order.without),
            count_held_out(session, *waiting_rows(task, stage)),
            undoable_actions(session, task, desk),
        )


def _review_item(
    session: Session,
    task: CurrentTask,
    sampled: RowWithLabels,
    ballots: list[Ballot],
    names: dict[int, str] | None,
    doubt: RowDoubt | None,
) -> ReviewItem:
    content, kind = task.content(sampled.item), task.kind
    in_review = sampled.row.state == State.SETTLED

    def opinion(who: str, value: str | None, otherwise: str = "", detail: str = "") -> Opinion:
        if value is None or value == DISSENT or not task.is_value(sampled.item, value):
            return Opinion(who, value or otherwise, None, detail)
        said = brief(kind.values.describe(value, content), content.attached)
        return Opinion(who, said, value, detail)

    # Sorted by what they say, so that a place in the list does not give away a name.
    given = sorted(
        sampled.labels,
        key=lambda label: (label.value is None, task.value_of(label) or "", label.note),
    )
    labels = []
    for label in given:
        who = names[label.person_id] if names else marked("Annotator", label.source == "simulated")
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
        matches = _match_choices(len(texts), bool(task.question))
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
    note = "\n".join([*others, label.note]).strip()
    return f"{note}\n(They saw A and B the other way round.)" if note and label.swapped else note


def _match_choices(answers: int, is_finding: bool) -> list[Choice]:
    is_two = answers == 2
    neither = ("Neither" if is_two else "None") + ("" if is_finding else ": drop the row")
    return [
        Choice(Matching.SAME, "They mean the same"),
        Choice(Matching.BOTH, f"They differ, but {'both' if is_two else 'all'} are acceptable"),
        Choice(Matching.FIRST, "Only answer 1"),
        Choice(Matching.SECOND, "Only answer 2"),
        Choice(Matching.NEITHER, neither),
    ]

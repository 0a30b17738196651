"""The rows that wait for a maintainer, with everything that bears on each."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.kinds.base import Form
from keyvalidation.kinds.content import Panel
from keyvalidation.kinds.sides import HELDOUT
from keyvalidation.labeling.cases import NOT_HELD_OUT, Case, load_cases
from keyvalidation.labeling.people import display_names
from keyvalidation.labeling.resolutions import Stage, can_get_another_label
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Outcome, Row, State
from keyvalidation.store.tasks import CurrentTask, load_task
from keyvalidation.voting.ballots import Ballot, with_ballots
from keyvalidation.voting.review import review_order
from keyvalidation.voting.tally import bring_up_to_date, other_answer_bloc
from keyvalidation.wording import marked

_AT_A_TIME = 40
_WHY_DISPUTED = {
    "labels differ": "The annotators differ.",
    "key differs": "The labels differ from the imported key.",
    "flagged": "An annotator flagged this row.",
    "skipped": "This row was skipped, and nobody else is left to label it.",
    "no key": "This row came without a key.",
}


@dataclass(frozen=True)
class Opinion:
    """`value` can be chosen as the key. `detail` is an annotator's note or a voter's reply."""

    who: str
    said: str
    value: str | None = None
    detail: str = ""


@dataclass(frozen=True)
class Matter:
    item: str
    why: str
    panels: list[Panel]
    form: Form
    key: Opinion | None
    labels: list[Opinion]
    votes: list[Opinion]
    can_ask_another: bool


@dataclass(frozen=True)
class Docket:
    matters: list[Matter]
    total: int
    held_out: int  # further rows, which no page shows


def read_docket(project: Project, task_name: str, stage: Stage, with_names: bool = False) -> Docket:
    bring_up_to_date(project, task_name)
    with project.read() as session:
        task = load_task(session, task_name)
        waiting = [Row.task_id == task.id, Row.state == State.DISPUTED]
        entries: Iterable[tuple[Case, list[Ballot]]]
        if stage == "review":
            waiting[1:] = [Row.state == State.SETTLED, Row.outcome == Outcome.CONTESTED]
            order = list(review_order(session, task, _AT_A_TIME))
            cases = sorted(
                load_cases(session, task, order), key=lambda case: order.index(case.item.id)
            )
            entries = with_ballots(session, task, cases)
        else:
            first = (
                select(Row.item_id)
                .where(*waiting, NOT_HELD_OUT)
                .order_by(col(Row.item_id))
                .limit(_AT_A_TIME)
            )
            entries = [(case, []) for case in load_cases(session, task, session.exec(first).all())]
        names = display_names(session) if with_names else None
        matters = [_matter(session, task, case, ballots, names) for case, ballots in entries]
        count = select(func.count()).where(*waiting)
        return Docket(
            matters,
            session.exec(count.where(NOT_HELD_OUT)).one(),
            session.exec(count.where(Row.side == HELDOUT)).one(),
        )


def _matter(
    session: Session,
    task: CurrentTask,
    case: Case,
    ballots: list[Ballot],
    names: dict[int, str] | None,
) -> Matter:
    content, kind = task.content(case.item), task.kind
    in_review = case.row.state == State.SETTLED

    def opinion(who: str, value: str | None, otherwise: str = "", detail: str = "") -> Opinion:
        if value is None or not task.is_value(case.item, value):
            return Opinion(who, value or otherwise, None, detail)
        return Opinion(who, kind.describe(value, content), value, detail)

    # Sorted by what they say, so that a place in the list does not give away a name.
    given = sorted(
        case.labels, key=lambda label: (label.value is None, label.value or "", label.note)
    )
    labels = [
        opinion(
            names[label.person_id] if names else marked("Annotator", label.source == "simulated"),
            label.value,
            label.passed or "",
            _note(label.note, bool(label.swapped)),
        )
        for label in given
    ]
    if case.item.key is not None:
        labels.append(opinion("Imported key", case.item.key))
    return Matter(
        item=case.item.name,
        why=(case.row.challenge or _why_contested(ballots))
        if in_review
        else _WHY_DISPUTED[case.row.why or ""],
        panels=task.panels(case.item),
        form=kind.form(content, task.scheme),
        key=opinion("Key", case.row.key) if in_review else None,
        labels=labels,
        votes=[
            opinion(each.voter.shown, each.answer, each.verdict, each.reply) for each in ballots
        ],
        can_ask_another=not in_review and can_get_another_label(session, task, case),
    )


def _note(note: str, swapped: bool) -> str:
    return f"{note}\n(They saw A and B the other way round.)" if note and swapped else note


def _why_contested(ballots: list[Ballot]) -> str:
    bloc = other_answer_bloc(ballots)
    if bloc == len(ballots):
        return (
            "Every voter gives the same other answer. That suggests a wrong key or an unfair trap."
        )
    if bloc > 1:
        return "Two voters give the same other answer. The key deserves a second look."
    return "The voters' answers scatter. That suggests a hard or vague row, not a wrong key."

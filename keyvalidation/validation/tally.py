"""From ballots to a row's outcome."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import update
from sqlmodel import Session, col, select

from keyvalidation.checks.reading.markup import fold
from keyvalidation.store.database import batches, timed_batches
from keyvalidation.store.locks import whole_task
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Outcome, Row, State
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask, load_task, read_task
from keyvalidation.tasks.rows import RowWithLabels, item_id_of, load_rows, narrowed, row_ids
from keyvalidation.tasks.settle import STORE_FINDING, STORE_ROW, settle
from keyvalidation.validation.ballots import ABSENT, with_ballots
from keyvalidation.validation.criteria_ballots import criteria_ballots
from keyvalidation.validation.voters import NOT_ASKED, VOTER_COUNT, Ballot, current_voters

TO_KEEP = 2
UNSAMPLED = "unsampled"
ACCEPTED = (Outcome.KEPT, Outcome.REVIEWED, Outcome.EXEMPT)
IN_REVIEW = (Outcome.CONTESTED, Outcome.UNDECIDED)
_FURTHEST_FIRST = (*IN_REVIEW, Outcome.INCOMPLETE, Outcome.UNVOTED, Outcome.REVIEWED, Outcome.KEPT)
_FEWEST_AT_ONCE = 50  # rows that are counted in one transaction
_SECONDS_AT_ONCE = 0.08  # from the start of one such transaction to that of the next
_STALE = (col(Row.state) == State.SETTLED, col(Row.outcome).is_(None))


def outcome(ballots: Sequence[Ballot], reviewed: bool = False) -> Outcome:
    """A missing or an undecided reply is never a vote against."""
    correct = sum(ballot.verdict == "correct" for ballot in ballots)
    if correct >= TO_KEEP:
        return Outcome.KEPT
    if all(ballot.verdict == NOT_ASKED for ballot in ballots):
        return Outcome.UNVOTED
    if correct + sum(ballot.missing for ballot in ballots) >= TO_KEEP:
        return Outcome.INCOMPLETE
    if reviewed:
        return Outcome.REVIEWED
    could_keep = [ballot for ballot in ballots if ballot.undecided or ballot.missing]
    if [ballot.silenced for ballot in could_keep] == [ABSENT]:
        return Outcome.CONTESTED  # by one of the two others, since the third will never answer
    is_open = correct + len(could_keep) >= TO_KEEP
    return Outcome.UNDECIDED if is_open else Outcome.CONTESTED


def state_name(row: Row | None) -> str:
    if row is None or row.state != State.SETTLED:
        return row.state if row else UNSAMPLED
    return "accepted" if row.outcome in ACCEPTED else row.outcome or Outcome.UNVOTED


def other_answer_bloc(ballots: Sequence[Ballot]) -> int:
    """The most voters who give one and the same answer that the key does not accept."""
    others = Counter(
        fold(ballot.answer or "") if ballot.undecided else ballot.answer
        for ballot in ballots
        if ballot.verdict == "wrong" or (ballot.undecided and ballot.answer)
    )
    return max(others.values(), default=0)


def _suspicion(ballots: Sequence[Ballot]) -> int:
    """Voters who agree against a key say more than voters who scatter."""
    return (VOTER_COUNT + 1) * other_answer_bloc(ballots) - sum(
        each.verdict == "correct" for each in ballots
    )


def recount(session: Session, task: CurrentTask, among: Sequence[int] | None = None) -> None:
    """Give an outcome to each settled row whose key, prompt or votes changed. It makes no call."""
    # Ids are given without the task, or SQLite would go through all of its rows by that index.
    stale = (*_STALE, col(Row.task_id) == task.id if among is None else col(Row.item_id).in_(among))
    _derive_marked(session, task, *stale)
    if task.criteria:
        _count_criteria(session, task, sorted(session.exec(select(Row.item_id).where(*stale))))
        return
    if not _has_vote(task):
        same = Outcome.UNVOTED if task.kind.voted else Outcome.EXEMPT
        session.exec(update(Row).where(*stale, col(Row.challenge).is_(None)).values(outcome=same))
    ids = sorted(session.exec(select(Row.item_id).where(*stale)))
    _store_outcomes(session, with_ballots(session, task, load_rows(session, task, ids, UNSHOWN)))


def recount_row(session: Session, task: CurrentTask, name: str) -> None:
    """Count one row's vote if it is stale, before a change to it. Other rows wait until they are needed."""
    recount(session, task, [item_id_of(session, task, name)])


def _derive_marked(session: Session, task: CurrentTask, *stale: Any) -> None:
    """An upgrade leaves it to the count to derive the rows that it has marked."""
    marked = select(Row.item_id).where(*stale, col(Row.changed_at).is_(None))
    settle(session, task, sorted(session.exec(marked)))


def _store_outcomes(session: Session, voted: Iterable[tuple[RowWithLabels, list[Ballot]]]) -> None:
    counted = (
        {
            "row": each.row.item_id,
            "outcome": Outcome.CONTESTED if each.row.challenge else outcome(own, each.is_reviewed),
            "suspicion": _suspicion(own),
        }
        for each, own in voted
    )
    for batch in batches(counted):
        session.connection().execute(STORE_ROW, batch)


def _count_criteria(session: Session, task: CurrentTask, item_ids: list[int]) -> None:
    """Each criterion has an outcome of its own, and a row has the one that is furthest from accepted."""
    rows = load_rows(session, task, item_ids, UNSHOWN)
    for batch in batches(criteria_ballots(session, task, current_voters(task), rows)):
        findings, counted = [], []
        for sampled, by_criterion in batch:
            outcomes = {}
            for name, ballots in by_criterion.items():
                own = narrowed(sampled, name)
                is_challenged = own.row.challenge
                outcomes[name] = (
                    Outcome.CONTESTED if is_challenged else outcome(ballots, own.is_reviewed)
                )
            row = {"row": sampled.item.id}
            findings += [row | {"name": name, "outcome": each} for name, each in outcomes.items()]
            worst = min(outcomes.values(), key=_FURTHEST_FIRST.index)
            suspicion = max(map(_suspicion, by_criterion.values()))
            counted.append(row | {"outcome": worst, "suspicion": suspicion})
        session.connection().execute(STORE_FINDING, findings)
        session.connection().execute(STORE_ROW, counted)


def _has_vote(task: CurrentTask) -> bool:
    return task.kind.voted and bool(current_voters(task))


def bring_up_to_date(project: Project, task_name: str) -> None:
    """Count the task's stale votes for a report, in short transactions."""
    with read_task(project, task_name) as (session, task):
        stale = row_ids(session, task, *_STALE)
    for batch in timed_batches(stale, _FEWEST_AT_ONCE, _SECONDS_AT_ONCE):
        with project.derive(whole_task(task_name)) as session:
            if (now := load_task(session, task_name)).id == task.id:
                recount(session, now, batch)


def counted_ballots(
    project: Project, task: CurrentTask
) -> Iterator[tuple[RowWithLabels, list[Ballot]]]:
    """Yield every settled row of a task without criteria, with its ballots, held-out ones too.

    Stale votes are counted on the way, in short transactions, so that no reply is graded twice.
    """
    with project.read() as session:
        settled = row_ids(session, task, Row.state == State.SETTLED)
    for batch in timed_batches(settled, _FEWEST_AT_ONCE, _SECONDS_AT_ONCE):
        with project.derive(whole_task(task.name)) as session:
            now = load_task(session, task.name)
            if now.id != task.id or now.criteria:
                return
            rows = list(load_rows(session, now, batch, UNSHOWN))
            if any(each.row.changed_at is None for each in rows):
                _derive_marked(session, now, *_STALE, col(Row.item_id).in_(batch))
                rows = list(load_rows(session, now, batch, UNSHOWN))
            voted = list(
                with_ballots(session, now, (one for one in rows if one.row.state == State.SETTLED))
            )
            _store_outcomes(session, (each for each in voted if each[0].row.outcome is None))
        yield from voted


@contextmanager
def counted_snapshot(project: Project, task_name: str) -> Iterator[Session]:
    """A reading transaction in which every settled row has its outcome."""
    while True:
        bring_up_to_date(project, task_name)
        with project.read() as session:
            if not row_ids(session, load_task(session, task_name), *_STALE):
                yield session
                return

"""Which rows each voter must be asked about, the requests for them, and storing its replies."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from sqlmodel import Session, col, select

from keyvalidation.checks.registry import needs_judge, takes_judge
from keyvalidation.content.parts import ATTACHMENTS
from keyvalidation.content.types import subject_of
from keyvalidation.grading.judging.replies import JudgePanel, ReplyToJudge
from keyvalidation.hashing import canonical
from keyvalidation.inference.completion import UNANSWERED
from keyvalidation.inference.recorded import RecordedModel, ReplySlot
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.inference.sweep import Answered
from keyvalidation.store.database import batches, insert_many
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Item, Reply, Row, State, Vote
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels, items_where, load_rows, rows_where
from keyvalidation.tasks.settle import count_votes_again
from keyvalidation.validation.ballots import with_ballots
from keyvalidation.validation.voters import (
    NOT_ASKED,
    VOTER_COUNT,
    Ballot,
    Voter,
)

_UNFINISHED = ("cut off", *UNANSWERED)
# A vote takes the whole place of the voter's earlier one.
_REPLACING = (
    "(item_id, voter, swapped) DO UPDATE SET asked = excluded.asked, "
    "reply_id = excluded.reply_id, error = excluded.error, judges = NULL"
)


class _NewVote(NamedTuple):
    item_id: int
    voter: str
    swapped: bool
    asked: str
    reply_id: int | None
    error: str | None


def settled_rows(session: Session, task: CurrentTask) -> Iterator[RowWithLabels]:
    """Models are asked about held-out rows too. Nothing but requests to them is made from these."""
    return rows_where(session, task, Row.state == State.SETTLED, access=UNSHOWN)


def _settled(session: Session, task: CurrentTask) -> Iterator[tuple[RowWithLabels, list[Ballot]]]:
    return with_ballots(session, task, settled_rows(session, task))


def rows_lacking(
    session: Session, task: CurrentTask, responders: Sequence[Responder]
) -> tuple[dict[str, int], dict[str, list[int]]]:
    """Return the settled rows' ids by name, and the rows that each voter must be asked about."""
    by_name = {each.identity.name: each for each in responders}
    settled = select(Item.name, Row.item_id).join(Row).order_by(col(Row.item_id))
    ids = dict(
        session.exec(settled.where(Row.task_id == task.id, Row.state == State.SETTLED)).all()
    )
    lacking = {name: _rows_in_file(each, ids) for name, each in by_name.items()}
    unsure = set(ids.values()) - set.intersection(*lacking.values())
    asked = _requests_made(session, task) if unsure else {}
    rows = load_rows(session, task, sorted(unsure), UNSHOWN)
    for sampled, ballots in with_ballots(session, task, rows):
        for ballot in ballots:
            responder = by_name[ballot.voter.name]
            is_worth_asking = ballot.silenced == "rejected" and not responder.immediate
            is_lacking = ballot.missing or is_worth_asking
            if is_lacking or _was_asked_otherwise(task, sampled.item, responder, asked):
                lacking[ballot.voter.name].add(sampled.item.id)
    return ids, {name: sorted(own) for name, own in lacking.items()}


def _rows_in_file(responder: Responder, ids: Mapping[str, int]) -> set[int]:
    """A recorded reply is always taken, since the file may have been corrected."""
    if not isinstance(responder, RecordedModel):
        return set()
    return {item_id for name, item_id in ids.items() if ReplySlot(name) in responder.replies}


def _requests_made(session: Session, task: CurrentTask) -> dict[tuple[int, str], str]:
    """Return each vote's fingerprint, by item and voter. A recorded reply has none."""
    query = (
        select(Vote.item_id, Vote.voter, Reply.request)
        .join(Reply)
        .join(Row, col(Row.item_id) == Vote.item_id)
    )
    query = query.where(
        Row.task_id == task.id, ~col(Vote.swapped), col(Reply.response).is_not(None)
    )
    return {(item_id, voter): request for item_id, voter, request in session.exec(query)}


def _was_asked_otherwise(
    task: CurrentTask, item: Item, responder: Responder, asked: Mapping[tuple[int, str], str]
) -> bool:
    """Whether the voter's settings have changed since it voted on the item."""
    earlier = asked.get((item.id, responder.identity.name))
    if earlier is None or responder.immediate:
        return False
    requests = (model_request(then, item) for then in task.under_each_label_set)
    return earlier not in map(responder.fingerprint, requests)


def voters_asked_otherwise(
    session: Session, task: CurrentTask, by_name: Mapping[str, Responder]
) -> set[str]:
    """Name the voters whose settings have changed since they voted on some row."""
    asked = _requests_made(session, task)
    return {
        ballot.voter.shown
        for sampled, ballots in (_settled(session, task) if asked else ())
        for ballot in ballots
        if ballot.verdict != NOT_ASKED and (responder := by_name.get(ballot.voter.name))
        if _was_asked_otherwise(task, sampled.item, responder, asked)
    }


def has_rubrics(session: Session, task: CurrentTask) -> bool:
    may_have = col(Item.check).is_not(None) | col(Row.key).contains("rubric")
    query = (
        select(Item, Row.key).join(Row).where(Row.task_id == task.id, Row.state == State.SETTLED)
    )
    found = session.exec(query.where(may_have)).all()
    return any(needs_judge(task.check(item, key).to_json()) for item, key in found if key)


def judged_checks(session: Session, task: CurrentTask) -> dict[str, str]:
    """Return, by row and as JSON text, the checks that can take a judge."""
    rows = settled_rows(session, task)
    checks = (
        (each.item.name, task.check(each.item, each.row.key or "").to_json()) for each in rows
    )
    return {name: canonical(check) for name, check in checks if takes_judge(check)}


def unjudged_replies(
    session: Session, task: CurrentTask, panel: JudgePanel
) -> dict[tuple[int, str, bool], ReplyToJudge]:
    """Return, by vote, the replies that the rules left to a judge."""
    found = {}
    for sampled, ballots in _settled(session, task):
        item = sampled.item
        for ballot in ballots:
            if (reply := ballot.unjudged) is not None:
                check = task.check(item, sampled.row.key or "").to_json()
                vote = session.get_one(Vote, slot := (item.id, ballot.voter.name, False))
                asked = panel.questions(check, task.prompt(item), item.content, reply)
                subject = subject_of(item.content)
                found[slot] = ReplyToJudge(item.name, subject, asked, [vote.reply_id or 0])
    return found


def model_request(task: CurrentTask, item: Item, swapped: bool = False) -> ModelRequest:
    return ModelRequest(
        item.name,
        task.prompt(item, swapped),
        swapped=swapped,
        subject=subject_of(item.content),
        tools=item.content.get("tools", ()),
        may_call_tools=task.kind.prompting.offers_tools(item.content),
        attachments=item.content.get(ATTACHMENTS, ()),
    )


class VoteRequests:
    """Makes the voters' requests. Voters who go through the same rows side by side share them."""

    def __init__(self, project: Project, task: CurrentTask) -> None:
        self._project, self._task = project, task
        self._made = lru_cache(maxsize=VOTER_COUNT)(self._make)

    def of(self, voter: Voter, item_ids: list[int]) -> Iterator[ModelRequest]:
        for batch in batches(item_ids, 500):
            yield from self._made(tuple(batch), voter.orders)

    def _make(self, ids: tuple[int, ...], orders: tuple[bool, ...]) -> list[ModelRequest]:
        with self._project.read() as session:
            found = items_where(session, self._task, col(Item.id).in_(ids))
        items = {each.id: each for each in found}  # some may have been erased since
        present = filter(None, map(items.get, ids))
        return [model_request(self._task, item, swapped) for item in present for swapped in orders]


def _outdone(session: Session, lost: list[_NewVote]) -> set[_NewVote]:
    """A failed or unfinished call does not replace the voter's whole reply to the same prompt."""
    query = select(Vote.item_id, Vote.voter, Vote.swapped, Vote.asked).join(Reply)
    query = query.where(
        col(Vote.item_id).in_({vote.item_id for vote in lost}),
        col(Reply.ending).not_in(_UNFINISHED),
    )
    replied = set(map(tuple, session.exec(query)))
    return {each for each in lost if each[:4] in replied}


def store_votes(
    session: Session, voters: dict[str, Voter], ids: dict[str, int], answered: list[Answered]
) -> Counter[str]:
    """Store the votes, and count by voter the earlier ones that stand in their place."""
    votes, lost = [], []
    for each in (each for each in answered if not each.is_erased):
        request, name, reply = each.request, each.responder.identity.name, each.reply
        slot, asked = (
            (ids[request.row], name, request.swapped),
            voters[name].asked_in(request.prompt_json),
        )
        votes.append(vote := _NewVote(*slot, asked, reply.id if reply else None, each.error))
        if not reply or reply.ending in _UNFINISHED:
            lost.append(vote)
    outdone = _outdone(session, lost) if lost else set()
    if kept := [each for each in votes if each not in outdone]:
        insert_many(session.connection(), Vote.__tablename__, _NewVote._fields, kept, _REPLACING)
        count_votes_again(session, col(Row.item_id).in_({vote.item_id for vote in kept}))
    return Counter(voters[each.voter].shown for each in lost if each in outdone)

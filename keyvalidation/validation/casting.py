"""Which rows each voter must be asked about, the requests for them, and storing its replies."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import delete, insert, tuple_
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
from keyvalidation.store.database import batches
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Item, Reply, Row, State, Vote
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels, items_where, rows_where
from keyvalidation.tasks.settle import count_votes_again
from keyvalidation.validation.ballots import with_ballots
from keyvalidation.validation.voters import (
    NOT_ASKED,
    Ballot,
    Voter,
)

_UNFINISHED = ("cut off", *UNANSWERED)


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
    ids: dict[str, int] = {}
    lacking: dict[str, list[int]] = {name: [] for name in by_name}
    asked = _requests_made(session, task)
    for sampled, ballots in _settled(session, task):
        ids[sampled.item.name] = sampled.item.id
        for ballot in ballots:
            responder = by_name[ballot.voter.name]
            in_file = (
                isinstance(responder, RecordedModel)
                and ReplySlot(sampled.item.name) in responder.replies
            )
            is_worth_asking = ballot.silenced == "rejected" and not responder.immediate
            is_lacking = ballot.missing or in_file or is_worth_asking
            if is_lacking or _was_asked_otherwise(task, sampled.item, responder, asked):
                lacking[ballot.voter.name].append(sampled.item.id)
    return ids, lacking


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


def vote_requests(
    project: Project, task: CurrentTask, voter: Voter, item_ids: list[int]
) -> Iterator[ModelRequest]:
    for batch in batches(item_ids, 500):
        with project.read() as session:
            items = {each.id: each for each in items_where(session, task, col(Item.id).in_(batch))}
        for item in filter(None, map(items.get, batch)):  # some may have been erased since
            for swapped in voter.orders:
                yield model_request(task, item, swapped)


def _without_losses(
    session: Session, votes: list[dict[str, Any]], unfinished: set[int]
) -> list[dict[str, Any]]:
    """A failed or unfinished call does not replace the voter's whole reply to the same prompt."""
    lost = [vote for vote in votes if vote["reply_id"] is None or vote["reply_id"] in unfinished]
    if not lost:
        return votes
    query = select(Vote.item_id, Vote.voter, Vote.swapped, Vote.asked).join(Reply)
    query = query.where(
        col(Vote.item_id).in_({vote["item_id"] for vote in lost}),
        col(Reply.ending).not_in(_UNFINISHED),
    )
    replied, names = set(session.exec(query)), ("item_id", "voter", "swapped", "asked")
    return [
        each
        for each in votes
        if each not in lost or tuple(each[name] for name in names) not in replied
    ]


def store_votes(
    session: Session, voters: dict[str, Voter], ids: dict[str, int], answered: list[Answered]
) -> Counter[str]:
    """Store the votes, and count by voter the earlier ones that stand in their place."""
    standing = Counter[str]()
    for batch in batches((each for each in answered if not each.is_erased), 300):
        votes: list[dict[str, Any]] = [
            {
                "item_id": ids[each.request.row],
                "voter": each.responder.identity.name,
                "swapped": each.request.swapped,
                "asked": voters[each.responder.identity.name].asked(each.request.prompt),
                "reply_id": each.reply.id if each.reply else None,
                "error": each.error,
            }
            for each in batch
        ]
        unfinished = {
            each.reply.id for each in batch if each.reply and each.reply.ending in _UNFINISHED
        }
        standing.update(voters[vote["voter"]].shown for vote in votes)
        votes = _without_losses(session, votes, unfinished)
        standing.subtract(voters[vote["voter"]].shown for vote in votes)
        if not votes:
            continue
        rows = {vote["item_id"] for vote in votes}
        same = tuple_(col(Vote.item_id), col(Vote.voter), col(Vote.swapped)).in_(
            [(vote["item_id"], vote["voter"], vote["swapped"]) for vote in votes]
        )
        connection = session.connection()
        connection.execute(delete(Vote).where(col(Vote.item_id).in_(rows), same))
        connection.execute(insert(Vote), votes)
        count_votes_again(session, col(Row.item_id).in_(rows))
    return +standing

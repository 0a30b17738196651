"""Putting questions to judges. Every verdict is stored here, whether it was asked for or recorded."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import delete, insert, tuple_
from sqlmodel import Session, col

from keyvalidation.checks.questions import JudgeQuestion
from keyvalidation.inference.cap import Budget
from keyvalidation.inference.completion import EMPTY
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.inference.sweep import Answered, sweep
from keyvalidation.store.database import batches
from keyvalidation.store.locks import Locks
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Judgement, Row
from keyvalidation.tasks.settle import count_votes_again

# A judge's reply with one of these endings and no verdict is a failed call.
_UNFINISHED = {
    "cut off": "it was cut off before its verdict; raise max_tokens in its parameters",
    "empty": EMPTY,
}
UNREADABLE_VERDICT = "its verdict was unreadable"


class VerdictSlot(NamedTuple):
    """Where a verdict is stored. It is about an item, or else about a reply to a row."""

    judge_id: int
    part: str
    item_id: int | None = None
    about_reply: int | None = None
    row: str = ""


@dataclass(frozen=True)
class JudgeCall:
    """One question. Its verdict fills several slots where several replies give one answer."""

    question: JudgeQuestion
    subject: str
    slots: Sequence[VerdictSlot]
    folder: str = ""  # see `ModelRequest`


def judge_request(
    name: str, question: JudgeQuestion, subject: str, folder: str = ""
) -> ModelRequest:
    prompt = [{"role": "user", "content": question.text}]
    return ModelRequest(
        name,
        prompt,
        schema=question.schema,
        subject=subject,
        attachments=question.attachments,
        folder=folder,
    )


def ask_judges(
    project: Project,
    calls: Mapping[Responder, Iterable[JudgeCall]],
    total: int,
    watch: OnProgress | None,
    budget: Budget | None,
    locks: Locks,
    held_out: bool = False,
) -> Progress:
    """Make the calls that have no stored reply, and store every verdict."""
    under_way: dict[tuple[Responder, str], JudgeCall] = {}
    unfinished, unreadable = Counter[tuple[str, str]](), Counter[tuple[str, str]]()

    def requests(judge: Responder) -> Iterator[ModelRequest]:
        for number, call in enumerate(calls[judge]):
            under_way[judge, str(number)] = call
            yield judge_request(str(number), call.question, call.subject, call.folder)

    def keep(session: Session, answered: list[Answered]) -> None:
        verdicts: dict[VerdictSlot, Mapping[str, Any]] = {}
        for each in (each for each in answered if not each.is_erased):
            call, reply = under_way[each.responder, each.request.row], each.reply
            value, error = reply and call.question.read(reply.text), each.error
            if reply and value is None:
                error, who = _UNFINISHED.get(reply.ending), each.responder.identity.shown
                (unfinished if error else unreadable)[who, error or UNREADABLE_VERDICT] += 1
            said = {"value": value, "error": error, "reply_id": reply and reply.id}
            verdicts |= dict.fromkeys(call.slots, said)
        store_verdicts(session, verdicts)
        for each in answered:
            del under_way[each.responder, each.request.row]

    work = [(judge, requests(judge)) for judge in calls]
    progress = sweep(project, work, total, keep, watch, budget, locks, held_out=held_out)
    progress.add(Progress(0, failed=unfinished.total(), errors=unfinished + unreadable))
    return progress


def store_verdicts(session: Session, verdicts: Mapping[VerdictSlot, Mapping[str, Any]]) -> None:
    """Each takes the place of any in its slot. A verdict on an item may be a ballot too."""
    connection, judge, part = session.connection(), col(Judgement.judge_id), col(Judgement.part)
    item, reply = col(Judgement.item_id), col(Judgement.about_reply)
    for batch in batches(verdicts, 200):
        if own := [(one.item_id, one.judge_id, one.part) for one in batch if one.item_id]:
            items = {each[0] for each in own}
            same = item.in_(items), tuple_(item, judge, part).in_(own)
            connection.execute(delete(Judgement).where(*same))
            count_votes_again(session, col(Row.item_id).in_(items))
        if slots := [(one.about_reply, one.row, *one[:2]) for one in batch if one.about_reply]:
            near = reply.in_({each[0] for each in slots})
            same = near, tuple_(reply, col(Judgement.row), judge, part).in_(slots)
            connection.execute(delete(Judgement).where(*same))
        connection.execute(insert(Judgement), [one._asdict() | {**verdicts[one]} for one in batch])

"""The three voters of a task, and what a ballot holds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from sqlalchemy import exists
from sqlmodel import Session, col, select

from keyvalidation.content.types import Prompt
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical, sha256
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.completion import UNANSWERED
from keyvalidation.inference.recorded import RecordedModel
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Judge, Judgement, Reply, Row, Task, Vote
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.settle import count_votes_again
from keyvalidation.wording import listed

VOTER_COUNT = 3
NOT_ASKED = "not asked"
FAILED = "failed"
NO_VERDICT = "no verdict"  # in place of an ending: a reply on a criterion could not be read


@dataclass(frozen=True)
class Voter(Identity):
    both_orders: bool = False
    seated: bool = True  # otherwise it voted before, and has been replaced

    @property
    def orders(self) -> tuple[bool, ...]:
        return (False, True) if self.both_orders else (False,)

    def asked(self, prompt: Prompt) -> str:
        return self.asked_in(canonical(prompt))

    def asked_in(self, prompt: str) -> str:
        """Return `digest([id, prompt])` for a prompt in canonical JSON, which voters can share."""
        return sha256(f"[{canonical(self.id)},{prompt}]".encode())


@dataclass(frozen=True, slots=True)
class Ballot:
    """`verdict` is a check's, `FAILED` or `NOT_ASKED`. `reply` is the text, or why there is none."""

    voter: Voter
    verdict: str
    answer: str | None = None
    reply: str = ""
    judges: Sequence[str] = ()
    undecided: bool = False
    unjudged: str | None = None  # the reply, where a judge has yet to see it
    silenced: str | None = None  # the ending of its reply, if that is why it is no vote
    inferred: bool = False  # it is wrong by a figure in its prose, which may be a mere step

    @property
    def missing(self) -> bool:
        return self.verdict in (FAILED, NOT_ASKED)


def all_voters(task: CurrentTask) -> list[Voter]:
    return [Voter(**entry) for entry in task.record.voters]


def current_voters(task: CurrentTask) -> list[Voter]:
    return [voter for voter in all_voters(task) if voter.seated]


def task_voters(project: Project, task_name: str) -> list[Voter]:
    with project.read() as session:
        return current_voters(load_task(session, task_name))


def require_three(responders: Sequence[Responder]) -> None:
    probe = ModelRequest("", [])
    if (
        len(responders) != VOTER_COUNT
        or len({each.fingerprint(probe) for each in responders}) != VOTER_COUNT
    ):
        raise AnswerkeyError(
            f"A vote takes exactly {VOTER_COUNT} different models. "
            f"These were given: {listed(each.identity.name for each in responders) or 'none'}.",
            code="voter_count",
            option="models",
        )


def set_voters(session: Session, task: CurrentTask, responders: Sequence[Responder]) -> list[Voter]:
    changed = with_voters(session, task, responders)
    if set(chosen := current_voters(changed)) != set(current_voters(task)):
        task.record.voters = changed.record.voters
        count_votes_again(session, Row.task_id == task.id)
    return chosen


def with_voters(
    session: Session, task: CurrentTask, responders: Sequence[Responder]
) -> CurrentTask:
    """Return the task with these voters. Earlier ones stay on record, since they may have swayed a review."""
    require_three(responders)
    chosen = [
        Voter(
            **asdict(each.identity),
            both_orders=True in task.kind.layout.orders
            and (not isinstance(each, RecordedModel) or each.has_both_orders),
        )
        for each in responders
    ]
    have_replied, staying = have_answered(session, task), {(each.name, each.id) for each in chosen}
    former = [
        replace(voter, seated=False)
        for voter in all_voters(task)
        if voter.name in have_replied and (voter.name, voter.id) not in staying
    ]
    voters = [asdict(voter) for voter in (*chosen, *former)]
    return replace(task, record=Task.model_validate(task.record, update={"voters": voters}))


def unseat_silent(session: Session, task: CurrentTask, earlier: Sequence[Voter]) -> list[str]:
    """If a new voter has given no reply, the earlier voters come back. Returns the silent ones."""
    replied, seated = have_answered(session, task), [each for each in earlier if each.seated]
    now = current_voters(task)
    silent = [each.shown for each in now if each.name not in replied]
    if not (silent and seated and replied.issuperset(each.name for each in seated)):
        return []
    known = {(each.name, each.id) for each in earlier}
    others = [
        replace(each, seated=False)
        for each in now
        if each.name in replied and (each.name, each.id) not in known
    ]
    task.record.voters = [asdict(each) for each in (*earlier, *others)]
    count_votes_again(session, Row.task_id == task.id)
    return silent


def have_answered(session: Session, task: CurrentTask) -> set[str]:
    """Name the voters that have given text in reply to some row."""
    if task.criteria:
        judged = exists().where(col(Judgement.judge_id) == Judge.id, col(Judgement.error).is_(None))
        judges = session.exec(select(Judge).where(Judge.task_id == task.id, judged))
        return {name for each in judges for name in (each.name, each.identity["name"])}
    query = select(Vote.voter).join(Row, col(Row.item_id) == Vote.item_id).join(Reply)
    query = query.where(Row.task_id == task.id, col(Reply.ending).not_in(UNANSWERED))
    names = {each.name for each in all_voters(task)}
    return {
        each for each in names if session.exec(query.where(Vote.voter == each).limit(1)).first()
    }

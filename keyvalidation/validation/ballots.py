"""What each voter said about a row, read afresh from its stored replies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from keyvalidation.checks import Check
from keyvalidation.checks.registry import takes_judge
from keyvalidation.content.parts import DATABASE
from keyvalidation.grading.grade import grade
from keyvalidation.grading.judging.replies import JudgedReply, Said, judged_reply, verdicts_on
from keyvalidation.grading.judging.roster import identity_of
from keyvalidation.grading.reply_decisions import DecidedAnswers
from keyvalidation.hashing import canonical
from keyvalidation.inference.completion import BLOCKED, why_blocked
from keyvalidation.store.database import batches
from keyvalidation.store.tables import Reply, Row, Vote
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels, load_rows
from keyvalidation.validation.criteria_ballots import criteria_ballots, joined_ballots
from keyvalidation.validation.voters import FAILED, NOT_ASKED, Ballot, Voter, current_voters

ABSENT = "recorded empty"  # in place of an ending: no call can ask for that reply again


class _CastVote(NamedTuple):
    """A `Vote` as it is read, with the columns of its reply from `text` on."""

    item_id: int
    voter: str
    swapped: bool
    asked: str
    reply_id: int | None
    error: str | None
    judges: list[int] | None
    text: str | None
    ending: str | None
    seconds: float | None

    @property
    def own_ending(self) -> str | None:
        return ABSENT if self.ending == "empty" and self.seconds is None else self.ending


_Cast = dict[tuple[str, bool], _CastVote]  # by voter and order
_UNJUDGED = JudgedReply(None)
_VOTES_OF = (
    select(*(getattr(Vote, name, None) or getattr(Reply, name) for name in _CastVote._fields))
    .outerjoin(Reply)
    .where(col(Vote.item_id).in_(bindparam("ids", expanding=True)))
)


def why_undecided(ballots: Iterable[Ballot]) -> set[str | None]:
    """Return the endings that left a row undecided, and None if the rules left a reply so."""
    return {each.silenced for each in ballots if each.undecided}


def with_ballots(
    session: Session, task: CurrentTask, sampled_rows: Iterable[RowWithLabels]
) -> Iterator[tuple[RowWithLabels, list[Ballot]]]:
    """Pair each row with its ballots. The rows must be settled, so that each has a key."""
    if not (voters := current_voters(task)):
        yield from ((each, []) for each in sampled_rows)
        return
    if task.criteria:
        found = criteria_ballots(session, task, voters, sampled_rows)
        yield from ((each, joined_ballots(own)) for each, own in found)
        return
    for batch in batches(sampled_rows, 500):
        cast: dict[int, _Cast] = defaultdict(dict)
        ids = [sampled.item.id for sampled in batch]
        votes = list(map(_CastVote._make, session.exec(_VOTES_OF, params={"ids": ids}).all()))
        for vote in votes:
            cast[vote.item_id][vote.voter, vote.swapped] = vote
        decided = DecidedAnswers(
            session, task.name, [each.item.name for each in batch] if cast else []
        )
        judged = verdicts_on(session, (each.reply_id or 0 for each in votes if each.judges))
        for sampled in batch:
            reader = _RowReader(task, sampled, own := cast[sampled.item.id], decided, judged)
            ballots = [_unless_silenced(reader.ballot(voter), own) for voter in voters]
            yield sampled, _with_one_wording(task, sampled, ballots)


def _with_one_wording(
    task: CurrentTask, sampled: RowWithLabels, ballots: list[Ballot]
) -> list[Ballot]:
    """Voters whose queries give the same result give the same answer, in the first one's words."""
    if DATABASE not in sampled.item.content:
        return ballots
    against = [each.answer for each in ballots if each.verdict != "correct" and each.answer]
    if len(set(against)) < 2:
        return ballots
    first = first_wordings(task.check(sampled.item, sampled.row.key or ""), against)
    return [replace(each, answer=first.get(each.answer or "", each.answer)) for each in ballots]


def first_wordings(check: Check, answers: Iterable[str]) -> dict[str, str]:
    """Return, for each answer, the first that means the same."""
    first: dict[str, str] = {}
    return {each: first.setdefault(check.meaning(each), each) for each in answers}


def ballots_on(
    session: Session, task: CurrentTask, item_ids: Iterable[int]
) -> Iterator[tuple[Row, bool, list[Ballot]]]:
    """Read ballots for counting, held-out rows' too, each with whether a person reviewed the row."""
    for sampled, ballots in with_ballots(
        session, task, load_rows(session, task, item_ids, UNSHOWN)
    ):
        unquoted = [replace(each, reply="", unjudged=None) for each in ballots]
        yield sampled.row, sampled.is_reviewed, unquoted


def _unless_silenced(ballot: Ballot, cast: _Cast) -> Ballot:
    """A voter that gave no text, was refused or was cut off before its answer has not voted against."""
    if ballot.verdict == NOT_ASKED:
        return ballot
    voter = ballot.voter
    endings = {vote.own_ending for each in voter.orders if (vote := cast.get((voter.name, each)))}
    if ABSENT in endings:
        return Ballot(voter, "unreadable", reply="(It was empty.)", undecided=True, silenced=ABSENT)
    if "empty" in endings:
        return Ballot(voter, FAILED, reply="the reply was empty", silenced="empty")
    if blocked := endings.intersection(BLOCKED):
        ending = "rejected" if "rejected" in blocked else min(map(str, blocked))
        said = f"({why_blocked(ending).capitalize()}.)"
        return Ballot(voter, "unreadable", reply=said, undecided=True, silenced=ending)
    if "cut off" in endings and (ballot.verdict == "unreadable" or ballot.inferred):
        return Ballot(voter, FAILED, reply=ballot.reply, silenced="cut off")
    is_against = ballot.verdict in ("wrong", "unreadable") and not ballot.undecided
    if "refused" in endings and is_against:
        said = ballot.reply or "(It refused.)"
        return Ballot(voter, "unreadable", reply=said, undecided=True, silenced="refused")
    if "refused" in endings and ballot.undecided:
        return replace(ballot, silenced="refused")
    return ballot


class _RowReader:
    """Reads the ballots on one row. Its voters share the prompt, the check, and often the reply."""

    def __init__(
        self,
        task: CurrentTask,
        sampled: RowWithLabels,
        cast: _Cast,
        decided: DecidedAnswers,
        judged: Mapping[tuple[int, str], Said],
    ) -> None:
        self._task, self._item, self._key = task, sampled.item, sampled.row.key or ""
        self._cast, self._decided, self._judged = cast, decided, judged
        self._prompts: dict[bool, str] = {}  # as JSON
        self._grades: dict[tuple[str, int | None], dict[str, Any]] = {}

    @cached_property
    def _check(self) -> Check:
        return self._task.check(self._item, self._key)

    def _prompt(self, swapped: bool) -> str:
        if swapped not in self._prompts:
            self._prompts[swapped] = canonical(self._task.prompt(self._item, swapped))
        return self._prompts[swapped]

    def ballot(self, voter: Voter) -> Ballot:
        replies = []
        for swapped in voter.orders:
            if (vote := self._cast.get((voter.name, swapped))) is None:
                return Ballot(voter, NOT_ASKED)
            if vote.asked != voter.asked_in(self._prompt(swapped)):
                return self._under_earlier_labels(voter, vote)
            if vote.text is None:
                return Ballot(voter, FAILED, reply=vote.error or "")
            replies.append(vote.text)
        if voter.both_orders:
            return self._in_both_orders(voter, replies)
        assert vote
        # Judges' verdicts belong to one stored reply. All else depends only on its text.
        if (same := (replies[0], vote.reply_id if vote.judges else None)) not in self._grades:
            self._grades[same] = self._graded(vote, replies[0])
        return Ballot(voter, **self._grades[same])

    def _in_both_orders(self, voter: Voter, replies: list[str]) -> Ballot:
        kind, reply = self._task.kind, "\n\n[With the responses swapped]\n".join(replies)
        read = (self._check.apply(text).answer for text in replies)
        answers = [kind.prompting.from_answer(each) for each in read if each is not None]
        if len(answers) < len(replies):
            return Ballot(voter, "unreadable", reply=reply)
        said = kind.prompting.from_orders(list(map(kind.layout.swap_sides, answers, voter.orders)))
        return Ballot(voter, "correct" if said == self._key else "wrong", said, reply)

    def _under_earlier_labels(self, voter: Voter, vote: _CastVote) -> Ballot:
        """A reply is read with the labels that its voter was offered, and then put in today's."""
        item, reply = self._item, vote.text
        for then in self._task.under_each_label_set[1:]:
            is_its_own = then.scheme.labels and vote.asked == voter.asked(then.prompt(item))
            if is_its_own and reply is not None:
                content, scheme = then.content(item), then.scheme
                any_key = then.kind.values.parse(scheme.labels[0], content, scheme)
                if (answer := then.check(item, any_key).apply(reply).answer) is None:
                    return Ballot(voter, "unreadable", reply=reply)
                said = self._task.named(then.identified(answer))
                return Ballot(voter, "correct" if said == self._key else "wrong", said, reply)
        return Ballot(voter, NOT_ASKED)

    def _graded(self, vote: _CastVote, reply: str) -> dict[str, Any]:
        """Return the fields of the ballot, apart from its voter."""
        item, check = self._item, self._check
        decision = self._decided.on_reply(item.name, item.content, check, reply)
        verdicts = self._judged.get((vote.reply_id or 0, item.name), []) if vote.judges else []
        judged = judged_reply(verdicts, vote.judges) if vote.judges else _UNJUDGED
        graded = grade(fields := check.to_json(), reply, judged.findings, decision)
        if not (found := graded.verdict):
            return {"verdict": FAILED, "reply": judged.error or "", "unjudged": reply}
        names = {judge.id: identity_of(judge).shown for judge, _ in verdicts}
        counted = () if found.undecided or decision else vote.judges or ()
        return {
            "verdict": found.verdict,
            "answer": found.answer and self._task.kind.prompting.from_answer(found.answer),
            "reply": reply,
            "judges": [names[each] for each in counted if each in names],
            "undecided": found.undecided,
            "unjudged": reply if found.undecided and takes_judge(fields) else None,
            "inferred": found.verdict == "wrong" and found.near,
        }

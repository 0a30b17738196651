"""What each voter said about a row, read afresh from its stored replies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from sqlmodel import Session, col, select

from keyvalidation.checks import Check
from keyvalidation.checks.registry import takes_judge
from keyvalidation.content.parts import DATABASE
from keyvalidation.grading.grade import grade
from keyvalidation.grading.judging.replies import JudgedReply, Said, judged_reply, verdicts_on
from keyvalidation.grading.judging.roster import identity_of
from keyvalidation.grading.reply_decisions import DecidedAnswers
from keyvalidation.inference.completion import BLOCKED, why_blocked
from keyvalidation.store.database import batches
from keyvalidation.store.tables import Reply, ReplyDecision, Row, Vote
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels, load_rows
from keyvalidation.validation.criteria_ballots import criteria_ballots, joined_ballots
from keyvalidation.validation.voters import FAILED, NOT_ASKED, Ballot, Voter, current_voters

ABSENT = "recorded empty"  # in place of an ending: no call can ask for that reply again
_Cast = dict[tuple[str, bool], tuple[Vote, str | None, str | None]]  # with the reply and its ending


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
        query = select(Vote, Reply.text, Reply.ending, Reply.seconds).outerjoin(Reply)
        for vote, text, ending, seconds in session.exec(
            query.where(col(Vote.item_id).in_([sampled.item.id for sampled in batch]))
        ):
            own_ending = ABSENT if ending == "empty" and seconds is None else ending
            cast[vote.item_id][vote.voter, vote.swapped] = (vote, text, own_ending)
        decided = DecidedAnswers(
            session, task.name, [each.item.name for each in batch] if cast else []
        )
        votes = (vote for own in cast.values() for vote, *_ in own.values())
        judged = verdicts_on(session, (each.reply_id or 0 for each in votes if each.judges))
        for sampled in batch:
            own = cast[sampled.item.id]
            ballots = (_ballot(task, sampled, voter, own, decided, judged) for voter in voters)
            yield (
                sampled,
                _with_one_wording(task, sampled, [_unless_silenced(each, own) for each in ballots]),
            )


def _with_one_wording(
    task: CurrentTask, sampled: RowWithLabels, ballots: list[Ballot]
) -> list[Ballot]:
    """Voters whose queries give the same result give the same answer, in the first one's words."""
    against = [each.answer for each in ballots if each.verdict != "correct" and each.answer]
    if DATABASE not in sampled.item.content or len(set(against)) < 2:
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
    endings = {found[2] for each in voter.orders if (found := cast.get((voter.name, each)))}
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


def _ballot(
    task: CurrentTask,
    sampled: RowWithLabels,
    voter: Voter,
    cast: _Cast,
    decided: DecidedAnswers,
    judged: Mapping[tuple[int, str], Said],
) -> Ballot:
    replies, item = [], sampled.item
    for swapped in voter.orders:
        vote, text, _ = cast.get((voter.name, swapped), (None, None, None))
        if vote is None or vote.asked != voter.asked(task.prompt(item, swapped)):
            return _under_earlier_labels(task, sampled, voter, vote, text)
        if text is None:
            return Ballot(voter, FAILED, reply=vote.error or "")
        replies.append(text)
    assert sampled.row.key is not None and vote is not None
    kind, check = task.kind, task.check(item, sampled.row.key)
    if not voter.both_orders:
        decision = decided.on_reply(item.name, item.content, check, replies[0])
        verdicts = judged.get((vote.reply_id or 0, item.name), [])
        ballot = _graded(voter, vote, replies[0], check, decision, verdicts)
        return replace(ballot, answer=ballot.answer and kind.prompting.from_answer(ballot.answer))
    reply = "\n\n[With the responses swapped]\n".join(replies)
    read = (check.apply(text).answer for text in replies)
    answers = [kind.prompting.from_answer(each) for each in read if each is not None]
    if len(answers) < len(replies):
        return Ballot(voter, "unreadable", reply=reply)
    said = kind.prompting.from_orders(list(map(kind.layout.swap_sides, answers, voter.orders)))
    return Ballot(voter, "correct" if said == sampled.row.key else "wrong", said, reply)


def _under_earlier_labels(
    task: CurrentTask, sampled: RowWithLabels, voter: Voter, vote: Vote | None, reply: str | None
) -> Ballot:
    """A reply is read with the labels that its voter was offered, and then put in today's."""
    item = sampled.item
    for then in task.under_each_label_set[1:]:
        is_its_own = vote and then.scheme.labels and vote.asked == voter.asked(then.prompt(item))
        if is_its_own and reply is not None:
            any_key = then.kind.values.parse(then.scheme.labels[0], then.content(item), then.scheme)
            if (answer := then.check(item, any_key).apply(reply).answer) is None:
                return Ballot(voter, "unreadable", reply=reply)
            said = task.named(then.identified(answer))
            return Ballot(voter, "correct" if said == sampled.row.key else "wrong", said, reply)
    return Ballot(voter, NOT_ASKED)


def _graded(
    voter: Voter,
    vote: Vote,
    reply: str,
    check: Check,
    decision: ReplyDecision | None,
    verdicts: Said,
) -> Ballot:
    judged = judged_reply(verdicts, vote.judges) if vote.judges else JudgedReply(None)
    graded = grade(fields := check.to_json(), reply, judged.findings, decision)
    if not (found := graded.verdict):
        return Ballot(voter, FAILED, reply=judged.error or "", unjudged=reply)
    unjudged = reply if found.undecided and takes_judge(fields) else None
    names = {judge.id: identity_of(judge).shown for judge, _ in verdicts}
    counted = () if found.undecided or decision else vote.judges or ()
    judges = [names[each] for each in counted if each in names]
    ballot = Ballot(voter, found.verdict, found.answer, reply, judges, found.undecided)
    return replace(ballot, unjudged=unjudged, inferred=found.verdict == "wrong" and found.near)

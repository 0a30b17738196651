"""What each voter said on a form's criteria, read from its verdicts as a judge."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from sqlmodel import Session

from keyvalidation.grading.judging import roster
from keyvalidation.grading.judging.verdicts import JudgeVerdict, read_verdicts, reasons_given
from keyvalidation.store.database import batches
from keyvalidation.store.tables import Judge
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels
from keyvalidation.validation.voters import FAILED, NO_VERDICT, NOT_ASKED, Ballot, Voter

ByCriterion = dict[str, list[Ballot]]


def criteria_ballots(
    session: Session, task: CurrentTask, voters: Sequence[Voter], rows: Iterable[RowWithLabels]
) -> Iterator[tuple[RowWithLabels, ByCriterion]]:
    """Pair each settled row with its ballots on the task's one criterion, or on each of them."""
    asked = [task] if task.question else task.criteria
    judges = {own.finding: _as_judges(session, own, voters) for own in asked}
    for batch in batches(rows, 500):
        found: dict[int, ByCriterion] = {each.item.id: {} for each in batch}
        for own in asked:
            versions = judges[own.finding]
            every = [judge for each in versions.values() for judge in each]
            verdicts = read_verdicts(session, own, every, list(found))
            reasons = reasons_given(session, verdicts)
            for sampled in batch:
                said = verdicts.get(sampled.item.id, {})
                people = sampled.findings[own.finding].value or ""
                found[sampled.item.id][own.finding] = [
                    _ballot(own, voter, _fullest(said, versions[voter]), people, reasons)
                    for voter in voters
                ]
        yield from ((each, found[each.item.id]) for each in batch)


def _as_judges(
    session: Session, task: CurrentTask, voters: Sequence[Voter]
) -> dict[Voter, list[Judge]]:
    """Return each voter's versions that were asked the question alone, as it now stands."""
    plain = [
        each
        for each in roster.versions_of(session, task)
        if not each.max_length and roster.is_up_to_date(session, task, each, is_plain=True)
    ]
    return {
        voter: [
            each
            for each in plain
            if voter.name in (each.name, each.identity["name"]) and each.identity["id"] == voter.id
        ]
        for voter in voters
    }


def _fullest(said: Mapping[int, JudgeVerdict], versions: Sequence[Judge]) -> JudgeVerdict | None:
    """A failed call does not replace the voter's verdict under earlier settings."""
    own = [said[each.id] for each in reversed(versions) if each.id in said]
    return next((each for each in own if not each.error), next(iter(own), None))


def _ballot(
    task: CurrentTask,
    voter: Voter,
    verdict: JudgeVerdict | None,
    people: str,
    reasons: Mapping[int, str],
) -> Ballot:
    if not verdict:
        return Ballot(voter, NOT_ASKED)
    if verdict.error:
        return Ballot(voter, FAILED, reply=verdict.error)
    why = "\n".join(dict.fromkeys(reasons[each] for each in verdict.reply_ids))
    if verdict.value is None:
        return Ballot(voter, "unreadable", reply=why, undecided=True, silenced=NO_VERDICT)
    agrees = task.passes(verdict.value) == task.passes(people)
    return Ballot(voter, "correct" if agrees else "wrong", verdict.value, why)


def joined_ballots(by_criterion: ByCriterion) -> list[Ballot]:
    """Give each voter one ballot on a whole row, which is its worst on any criterion."""
    if len(by_criterion) == 1:
        return next(iter(by_criterion.values()))
    joined = []
    for own in zip(*by_criterion.values(), strict=True):
        worst = max(own, key=lambda one: (one.missing, one.verdict == "wrong", one.undecided))
        named = list(zip(by_criterion, own, strict=True))
        answer = "; ".join(f"{name}: {each.answer}" for name, each in named if each.answer)
        reply = "\n".join(f"{name}: {each.reply}" for name, each in named if each.reply)
        joined.append(replace(worst, answer=answer or None, reply=reply))
    return joined

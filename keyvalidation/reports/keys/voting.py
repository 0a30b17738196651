"""The vote, and the decisions on rows."""

from collections.abc import Iterator, Sequence

from keyvalidation.decisions.in_bulk import Resolved
from keyvalidation.decisions.queue import ReviewItem
from keyvalidation.inference.budget import Forecast
from keyvalidation.reports.blocks import Block, Columns, joined, table_of
from keyvalidation.reports.keys.key_doubts import further_doubts, outvoted_sentence
from keyvalidation.reports.output import Output
from keyvalidation.reports.sweeps import (
    NOTHING_TO_JUDGE,
    calls_and_cost,
    sweep_warnings,
    unjudged_sentence,
    unknown_families,
)
from keyvalidation.stats.estimate import Estimate
from keyvalidation.store.tables import Cause
from keyvalidation.validation.ballots import ABSENT
from keyvalidation.validation.challenges import SpotCheck
from keyvalidation.validation.vote import VoteResult
from keyvalidation.validation.voter_agreement import VoterAgreement, VoterScore
from keyvalidation.validation.voters import NO_VERDICT
from keyvalidation.validation.without_images import WithoutImages
from keyvalidation.wording import counted, listed

_WHY_DISPUTED = {
    Cause.LABELS_DIFFER: "The annotators differ.",
    Cause.KEY_DIFFERS: "The labels differ from the imported key.",
    Cause.FLAGGED: "An annotator flagged this row.",
    Cause.SKIPPED: "This row was skipped, and nobody else is left to label it.",
    Cause.NO_KEY: "This row came without a key.",
    Cause.ASKED_OF_SOME: "Not every annotator was asked this, so it needs a second pair of eyes.",
    Cause.UNANSWERED: "No annotator answered this, but an earlier decision or the key needs it.",
    Cause.CONTRADICTS_KEY: "The chosen key contradicts the answer. Confirming it undoes that choice.",
}

_NO_VOTE = {
    "cut off": "cut off before the answer, which is no vote. Raise max_tokens in its parameters, "
    "and vote again.",
    "empty": "empty, which is no vote. Vote again to ask for those.",
}
# Why a row is undecided, and what may settle it.
_UNDECIDED = {
    None: ("the rules cannot tell whether the voters give the key", "vote again with a judge"),
    "rejected": ("a voter's provider rejected the prompt", "vote again to ask for those"),
    "filtered": ("a voter's provider filtered the prompt", "choose another voter"),
    "too long": ("the prompt was too long for a voter", "choose a voter with a longer context"),
    "twice empty": ("a voter's reply was empty twice", "choose another voter"),
    ABSENT: ("a voter's recorded reply is empty", "vote again with other replies"),
    "refused": ("a voter refused to answer", "choose another voter"),
    NO_VERDICT: ("a voter gave no verdict that can be read", "choose another voter"),
}


class VoterJson(Output):
    voter: str
    rows: int
    unreadable: int
    undecided: int
    agreement: Estimate


class VoteJson(Output):
    kept: int
    contested: int
    undecided: int
    incomplete: int
    reviewed: int
    calls: int
    skipped_replies: int
    spent: float
    review: list[str]
    doubted: list[str]
    warnings: list[str]
    voters: list[VoterJson]
    fleiss: Estimate
    without_images: WithoutImages | None


class ResolvedJson(Output):
    resolved: int
    dropped: int
    remaining: int
    warning: str | None


def vote_sentence(result: VoteResult) -> str:
    said = f"Kept {result.kept:,}, contested {result.contested:,}, incomplete {result.incomplete:,}"
    if result.undecided:
        said += f", undecided {result.undecided:,}"
    return f"{said}, accepted on review {result.reviewed:,}." if result.reviewed else f"{said}."


def without_images_sentence(found: WithoutImages | None) -> str | None:
    if not found:
        return None
    by_voter = ", ".join(f"{name} {count:,}" for name, count in found.correct.items())
    said = (
        f"Without their images and PDFs, two voters still give the key on {found.answerable:,} of "
        f"{counted(found.rows, 'row')} (right answers: {by_voter})."
    )
    if not found.ids:
        return said
    return (
        f"{said} These may not test sight, though among few options some are luck: "
        f"{listed(found.ids, 20)}."
    )


def further_models_sentence(result: VoteResult) -> str | None:
    models = counted(result.further_models, "further model")
    return f"The replies of {models} inform the order of review." if result.further_models else None


def vote_warnings(result: VoteResult) -> Iterator[str]:
    if result.unseated:
        yield f"{listed(result.unseated)} gave no reply, so the earlier voters and their vote stand."
    for voter, count in result.old_votes.items():
        calls = counted(count, "new call")
        yield f"{voter}: {calls} failed or ended early, so the earlier votes stand for those."
    for family in dict.fromkeys(voter.family for voter in result.voters if voter.family):
        if len(kin := [each.shown for each in result.voters if each.family == family]) > 1:
            yield (
                f"{listed(kin)} are of one family ({family}), so they may share mistakes and "
                "outvote the third. Prefer three families."
            )
    yield from unknown_families(result.unknown_families)
    for (voter, ending), count in result.silenced.items():
        yield f"{voter}: {counted(count, 'reply was', 'replies were')} {_NO_VOTE[ending]}"
    if result.caution:
        yield result.caution
    for cause, (why, fix) in _UNDECIDED.items():
        if rows := result.undecided_by.get(cause):
            yield f"On {counted(rows, 'row')}, {why}. That is no vote against. Review them, or {fix}."
    if result.judges_idle:
        yield NOTHING_TO_JUDGE
    if result.unknown_ids:
        yield (
            f"The recorded replies name ids that no row has: {listed(result.unknown_ids, 5)}. Check that "
            "the others belong to their rows. A checked file with no ids is numbered from 1."
        )
    if result.unjudged:
        yield unjudged_sentence("vote", result.unjudged)
    yield from sweep_warnings(result.progress)


def asking_again(voters: Sequence[str], planned: Forecast) -> str:
    changed = f"The settings of {listed(voters)} have changed"
    return f"{changed}, so the rows are put to the vote again: {calls_and_cost(planned)}."


def voter_blocks(found: VoterAgreement) -> list[Block]:
    some_undecided = any(each.undecided for each in found.voters)
    agrees = "Agrees with the keys" + (", where decided" if some_undecided else "")
    columns: Columns[VoterScore] = {
        "Voter": lambda each: each.voter,
        "Rows": lambda each: each.rows,
        agrees: lambda each: each.agreement.as_percent(),
        "Unreadable": lambda each: each.unreadable - each.undecided,
    }
    if some_undecided:
        columns["Undecided"] = lambda each: each.undecided
    kappa = f"Fleiss' kappa among the voters' readable answers: {found.fleiss.as_number()}."
    return [table_of(found.voters, columns), kappa]


def spot_check_sentence(check: SpotCheck) -> str:
    waiting = f" {counted(check.waiting, 'row')} still to review." if check.waiting else ""
    if not check.reviewed:
        return f"No kept row has been spot-checked yet.{waiting}"
    return (
        f"By a spot check of {counted(check.reviewed, 'kept row')}, "
        f"{check.wrong_keys.as_percent()} of the keys that the vote keeps are wrong.{waiting}"
    )


def resolved_sentence(result: Resolved) -> str:
    done = f"Resolved {counted(result.resolved, 'row')} and dropped {result.dropped:,}."
    return f"{done} Still to decide: {result.remaining:,}."


def resolved_plan(result: Resolved) -> str:
    return f"This would settle {counted(result.resolved, 'row')} and drop {result.dropped:,}."


def loosened_sentence(rows: int) -> str:
    if not rows:
        return "No row has a text check from an earlier release."
    return f"{counted(rows, 'row')} will have today's check in the next version. Freeze to make it."


def unreviewed_warning(rows: int) -> str:
    return (
        f"Dropped {counted(rows, 'contested row')} unreviewed. Most such rows are sound "
        "and merely hard, so the set is now easier and scores on it will be higher. "
        "The dataset's card counts them."
    )


def why_it_waits(item: ReviewItem) -> str:
    if not (doubt := item.doubt) or item.cause:
        return _first_reason(item)
    among_all = outvoted_sentence(doubt) if doubt.further_models else None
    return joined(_first_reason(item), among_all, *further_doubts(doubt))


def _first_reason(item: ReviewItem) -> str:
    if item.matches and item.cause in (Cause.LABELS_DIFFER, Cause.KEY_DIFFERS):
        return "The answers are worded differently. Say how they compare."
    if item.cause:
        return _WHY_DISPUTED[Cause(item.cause)]
    if item.challenge:
        return item.challenge
    if item.undecided_by == {None}:
        return "The rules cannot tell whether the voters' answers say what the key says."
    if causes := [why for cause, (why, _) in _UNDECIDED.items() if cause in item.undecided_by]:
        return f"The vote is undecided: {listed(causes)}."
    if item.other_answer_bloc == len(item.votes):
        return (
            "Every voter gives the same other answer. That suggests a wrong key or an unfair trap."
        )
    if item.other_answer_bloc > 1:
        return "Two voters give the same other answer. The row deserves a second look."
    return "The voters' answers scatter. That suggests a hard or vague row, not a wrong key."

"""Scores in the words of someone who has never used answerkey. A row is a "test case" here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape

from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.analysis.judge_agreement import JudgeAgreement
from keyvalidation.reports.blocks import TextTable
from keyvalidation.reports.documents import Drawing
from keyvalidation.reports.labels.origins import labels_not_by_people
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import Estimate
from keyvalidation.store.tables import LOGGED_BOT
from keyvalidation.wording import counted, dollars, listed, without_controls

RANGE_MEANING = (
    "A test covers only some of the cases that could come up, so each score has a likely range. "
    "Ranges like these hold the true figure 95 times in 100."
)
SPECIALISTS = "The statistics, for specialists"
_SKIPPED = {
    "agreement": "that the people who labelled it agree with each other",
    "strata": "that each kind of case has enough examples",
    "settled": "that every case has been labelled and agreed on",
    "vote": "that independent models confirm its expected answers",
    "checks": "that its expected answers pass their own grading",
    "judge": "that an AI judge has been chosen for it",
    "actions": "that the tools which it names exist",
}


def cases(count: int) -> str:
    return counted(count, "test case")


def about_the_test(task: str, version: int, rows: int, split: str) -> str:
    kept = (
        "" if split == DEV else " These cases were kept aside for a final check, so none is shown."
    )
    return f"Measured on {cases(rows)} from the test set “{task}”, version {version}.{kept}"


def score_text(score: Estimate) -> str:
    return "not known yet" if score.value is None else f"{score.value:.1%}"


def range_text(score: Estimate) -> str | None:
    return None if score.low is None else f"{score.low:.1%} to {score.high:.1%}"


def cost_of_a_thousand(entry: BoardEntry) -> float | None:
    return None if entry.cost is None or not entry.scored else 1000 * entry.cost / entry.scored


def scores_table(
    scores: Sequence[tuple[BoardEntry, Estimate]],
    heading: str,
    further: Mapping[str, Sequence[object]],
) -> TextTable:
    """A further column that has no value at all is left out."""
    costs = [cost_of_a_thousand(entry) for entry, _ in scores]
    columns: dict[str, Sequence[object]] = {
        "Model": [entry.shown for entry, _ in scores],
        heading: [score_text(score) for _, score in scores],
        "Likely range": [range_text(score) for _, score in scores],
        **further,
        "Cost of 1,000 replies": [None if each is None else dollars(each) for each in costs],
    }
    shown = {name: own for name, own in columns.items() if any(each is not None for each in own)}
    return TextTable(list(shown), list(zip(*shown.values(), strict=True)))


def score_bars(scores: Iterable[tuple[BoardEntry, Estimate]]) -> Drawing:
    """Draw each score from 0 to 100%, with its range. A score that is only a range has no bar."""
    html = ""
    for entry, score in scores:
        marks = f'<i class="bar" style="width:{score.value:.1%}"></i>' if score.value else ""
        if score.low is not None and score.high is not None:
            place = f"left:{score.low:.1%};width:{score.high - score.low:.1%}"
            marks += f'<i class="range" style="{place}"></i>'
        name, figure = escape(without_controls(entry.shown)), score_text(score)
        html += f'<span>{name}</span><span class="track">{marks}</span><b>{figure}</b>'
    return Drawing(f'<div class="bars" aria-hidden="true">{html}</div>')


def run_cautions(entries: Sequence[BoardEntry]) -> Iterator[str]:
    if any(each.model == LOGGED_BOT and each.criteria for each in entries):
        yield f"“{LOGGED_BOT}” is the existing bot, whose logged replies people graded."
    if simulated := [each.model for each in entries if each.simulated]:
        yield f"The replies of {listed(simulated)} are simulated, and say nothing of a real model."
    for each in entries:
        if each.failed:
            yield f"{each.shown} is unfinished: {counted(each.failed, 'reply is', 'replies are')} missing."
        if each.undecided and not each.is_corrected:
            replies = counted(each.undecided, "reply", "replies")
            yield f"{replies} of {each.shown} could not be graded yet. Its range allows for either result."
        if blocked := sum(each.blocked.values()):
            yield f"The provider of {each.shown} gave no answer to {counted(blocked, 'request')}."
        if each.suspects and not each.is_corrected:
            replies = counted(each.suspects, "reply", "replies")
            yield f"{replies} of {each.shown} counted as wrong, but may have been misread."
        if each.mentioned and not each.is_corrected:
            yield (
                f"{counted(each.mentioned, 'reply', 'replies')} of {each.shown} counted as right for "
                "mentioning the expected answer. Nobody has checked those."
            )
        if each.is_corrected and each.by_people < each.scored:
            checked = f"{each.by_people:,} of the {each.scored:,} replies of {each.shown}"
            yield f"People checked {checked}, and its score is adjusted to match."
        if each.waiver:
            yield f"{each.shown} helped to confirm the expected answers, which may favour it."


def judge_cautions(
    entries: Sequence[BoardEntry], judge: str | None, agreement: JudgeAgreement
) -> Iterator[str]:
    named = f"An AI judge, {judge}," if judge else "An AI judge"
    if unscored := [each.shown for each in entries if each.has_no_score]:
        yield (
            f"{named} graded {listed(unscored)}, but has not been shown to be reliable. "
            "Its grades are ignored, so there is no score until people check a sample."
        )
    if assuming := [each.shown for each in entries if each.assumes_judge and not each.has_no_score]:
        yield (
            f"{named} graded {listed(assuming)}. The figures allow for the mistakes that it made on "
            "replies that people had graded, and assume that it makes as many here."
        )
    if judged := sum(each.judged for each in entries if not (each.criteria or each.has_no_score)):
        checked = "Nobody has checked its grades."
        if agreement.replies and agreement.rate.value is not None:
            replies = counted(agreement.replies, "reply", "replies")
            checked = f"It agreed with people on {agreement.rate.value:.0%} of {replies}."
        yield f"{named} graded {counted(judged, 'reply', 'replies')}. {checked}"


def set_cautions(waived: Mapping[str, str | None], sources: Mapping[str, int]) -> Iterator[str]:
    yield from (f"The test set rests on {each}." for each in labels_not_by_people(sources))
    by_reason: dict[str | None, dict[str, None]] = {}
    for name, reason in waived.items():
        gate = next((each for each in _SKIPPED if name.startswith(each)), name)
        by_reason.setdefault(reason, {})[_SKIPPED.get(gate, f"called {name}")] = None
    for reason, skipped in by_reason.items():
        what = ", or ".join(skipped)
        yield f"The test set was made without the usual check {what}. The reason given: {reason}"

"""Deciding replies, by file or by a judge."""

from keyvalidation.analysis.deciding.files import DecisionsRead
from keyvalidation.analysis.deciding.sheets import FILES, DecisionSheet
from keyvalidation.reports.blocks import joined
from keyvalidation.reports.sweeps import NOTHING_TO_JUDGE
from keyvalidation.runs.judged_runs import JudgedAnswers
from keyvalidation.wording import counted, dollars, listed


def to_decide_sentences(sheet: DecisionSheet, name: object, folder: object) -> list[str]:
    if not sheet.lines:
        return [f"Nothing is left to decide, so {name} has no reply in it."]
    wrote = f"Wrote {counted(len(sheet.lines), 'reply', 'replies')} to {name}."
    if FILES in sheet.columns:
        wrote += (
            f' Its column "{FILES}" has the paths of their images and PDFs in {folder}, '
            "and the Decide page shows them."
        )
    if not sheet.criteria:
        return [f'{wrote} Fill in its column "correct" with yes or no.']
    asked = (f"{column}: {question}" for column, question in sheet.criteria.items())
    return [f"{wrote} Fill in these columns:", *asked]


def decided_sentence(read: DecisionsRead, by_judge: bool = False) -> str:
    same = "were not left to a judge" if by_judge else "were already decided so"
    return joined(
        f"Decided {counted(read.decided, 'distinct answer')}.",
        f"{read.changed:,} of them had been decided otherwise." if read.changed else None,
        f"{read.unchanged:,} more {same}." if read.unchanged else None,
        f"{counted(read.blank, 'line has', 'lines have')} no decision." if read.blank else None,
    )


def decision_warnings(read: DecisionsRead) -> list[str]:
    stale = (
        f"Left out {counted(read.stale, 'line')} whose reply or key has changed since the file was "
        "written. Write it afresh to decide those."
    )
    return [*([stale] if read.stale else []), *([_ties(read)] if read.tied_count else [])]


def _ties(read: DecisionsRead) -> str:
    rows = f", on {listed(read.tied)}" if read.tied else ""
    return (
        f"The file calls {counted(read.tied_count, 'answer')} both right and wrong{rows}. "
        "An answer has one decision for all models, so those are left as they were."
    )


def judged_sentence(judged: JudgedAnswers) -> str:
    if not judged.answers:
        return NOTHING_TO_JUDGE
    calls, spent = counted(judged.progress.calls, "call"), dollars(judged.progress.spent)
    return f"Put {counted(judged.answers, 'distinct answer')} to the judge: {calls}, {spent} known spend."


def why_answers_wait(in_sample: bool) -> str:
    why = "The rules could not settle this answer."
    if in_sample:
        why = "This answer is in the random sample that corrects the scores."
    return f"{why} Your decision holds for every model that gives it."

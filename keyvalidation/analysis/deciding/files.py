"""Deciding replies by file: reading people's decisions, or a judge's verdicts.

Where a file calls one answer both right and wrong, the majority stands, and a tie decides nothing.
A line whose `code` shows that its reply or its key has changed is left out. On a set with criteria,
a yes or no under `correct` alone corrects the score, and leaves the criteria's rates as ranges.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col

from keyvalidation.analysis.deciding.criteria import AskedCriteria, verdict_by
from keyvalidation.analysis.deciding.open_answers import (
    AnswerName,
    AnswerToRow,
    answer_in,
)
from keyvalidation.analysis.deciding.sheets import column_of, stamp_of
from keyvalidation.checks.base import WHOLE, KeyedCheck
from keyvalidation.checks.questions import NO, YES
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.grading.reply_decisions import (
    AnswerVerdict,
    DecidedAnswers,
    add_verdicts,
    basis_of,
)
from keyvalidation.inference.catalog import Identity, find_model
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import Record
from keyvalidation.intake.writing import restored
from keyvalidation.runs.judged_runs import require_same_judges, score_by_verdicts
from keyvalidation.runs.metrics import CRITERION
from keyvalidation.runs.recorded_verdicts import JudgedLine, RecordedVerdicts
from keyvalidation.runs.scoring import UNDECIDED
from keyvalidation.runs.stored import ScoredReply, current_runs, require_runs, scored_replies
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import ActKind, Run
from keyvalidation.tasks.access import UNSHOWN, is_held_out
from keyvalidation.tasks.current import task_id_of
from keyvalidation.tasks.record import begin_act
from keyvalidation.wording import counted, listed, quoted

_RIGHT = {"true", "yes", "y", "1", "1.0", "correct", "right", "wahr", "vrai", "是", "对"}
_WRONG = {"false", "no", "n", "0", "0.0", "incorrect", "wrong", "falsch", "faux", "否", "错"}
_Verdicts = Mapping[AnswerName, AnswerVerdict]


@dataclass(frozen=True)
class DecisionsRead:
    """The counts are of distinct answers, apart from `blank` and `stale`, which are of the file's lines."""

    decided: int
    changed: int  # of those, the ones that had been decided otherwise
    unchanged: int
    blank: int
    stale: int  # lines that were written for another reply or another key
    tied: list[str]  # rows with an answer that the file calls right and wrong equally often
    tied_count: int


def read_decisions(
    project: Project, dataset: FrozenVersion, split: str, file: InputFile, judge: str | None = None
) -> DecisionsRead:
    """Store people's decisions or, with `judge`, the verdicts that it gave elsewhere."""
    runs = require_runs(project, dataset, split)
    rows = {row.id: row for row in dataset.rows(split, UNSHOWN)}
    if (criteria := AskedCriteria.of(dataset)) and judge:
        raise AnswerkeyError(
            "A judge's verdicts on criteria are scored together with their replies.",
            code="verdicts_on_criteria",
        )
    lines = list(file.records(["id", "model"] if criteria else ["id", "model", "correct"]))
    with project.write_task(dataset.task) as session:
        stored: dict[str, list[ScoredReply]] = defaultdict(list)
        named_runs = col(Run.name).in_(runs)
        for each in scored_replies(session, dataset, split, named_runs, access=UNSHOWN):
            stored[each.score.row] += [each] if each.reply else []
        said: dict[AnswerName, list[AnswerVerdict]] = defaultdict(list)
        stale = 0
        for line in lines:
            with line.blamed():
                labels, is_right = _given_on(line, criteria)
                if is_right is None and not labels:
                    continue
                if answer := _answer_on(line, rows, stored, list(runs), split):
                    said[answer.name].append(_decided(answer, criteria, labels, is_right))
                stale += answer is None
        if stale and not said:
            raise AnswerkeyError(
                f"{file.name} was written for other replies, or before the keys were corrected. "
                "Write it afresh.",
                code="other_reply",
            )
        if not said:
            asked = (
                f"a label under {listed(map(column_of, criteria.names))}, or " if criteria else ""
            )
            raise AnswerkeyError(
                f'{file.name} decides nothing. Write {asked}yes or no in its column "correct".',
                code="nothing_decided",
            )
        verdicts = {name: most for name, own in said.items() if (most := _majority(own))}
        tied = said.keys() - verdicts.keys()
        if judge:  # which takes only what the rules left undecided
            identity, changed = find_model(project, judge).identity, 0
            left = (each for own in stored.values() for each in own if each.score.pool in UNDECIDED)
            undecided = (answer_in(rows[each.score.row], each) for each in left)
            decided = _store_findings(session, dataset.task, undecided, verdicts, identity)
        else:
            decided, changed = _store(session, dataset.task, verdicts.values(), file.name)
    current_runs(project, dataset, split)
    named = [] if is_held_out(split) else sorted({row for row, _ in tied})
    blank = len(lines) - sum(map(len, said.values())) - stale
    return DecisionsRead(decided, changed, len(verdicts) - decided, blank, stale, named, len(tied))


def _given_on(line: Record, criteria: AskedCriteria | None) -> tuple[dict[str, str], bool | None]:
    """Return a line's labels by criterion, and its verdict on the whole reply."""
    labels = {}
    for name in criteria.names if criteria else ():
        if label := (line.text(CRITERION + name) or line.text(column_of(name))).strip():
            labels[name] = restored(label)
    namesake = [name for name in criteria.names if name.casefold() == "correct"] if criteria else []
    if labels and namesake and namesake[0] not in labels:  # the column is then that criterion's
        return labels | {namesake[0]: line.text("correct")}, None
    return labels, _verdict(line)


def _decided(
    answer: AnswerToRow,
    criteria: AskedCriteria | None,
    labels: Mapping[str, str],
    is_right: bool | None,
) -> AnswerVerdict:
    if not (criteria and labels):
        row = answer.row
        return AnswerVerdict(row.id, row.item, row.check, answer.stated, bool(is_right))
    found = verdict_by(answer, criteria.parsed(answer, labels, on_screen=False))
    if is_right not in (None, found.is_right):
        raise AnswerkeyError(
            f"its answers on the criteria {'pass' if found.is_right else 'fail'} the reply, and "
            '"correct" says otherwise. Leave that column empty.',
            code="conflicting_records",
        )
    return found


def _majority(given: Sequence[AnswerVerdict]) -> AnswerVerdict | None:
    """Return the commonest answers among the lines with the commonest verdict. A tie has none."""
    if (right := 2 * sum(each.is_right for each in given)) == len(given):
        return None
    most = [each for each in given if each.is_right == (right > len(given))]
    return max(
        most,
        key=lambda one: sum(bool(one.answers) and each.answers == one.answers for each in most),
    )


def _verdict(line: Record) -> bool | None:
    text = line.text("correct").strip().casefold().removesuffix(".")
    if text and text not in _RIGHT | _WRONG:
        raise AnswerkeyError(
            f"{quoted(line.text('correct'))} should be yes or no, or empty.", code="bad_value"
        )
    return text in _RIGHT if text else None


def _answer_on(
    line: Record,
    rows: dict[str, FrozenRow],
    stored: dict[str, list[ScoredReply]],
    models: Sequence[str],
    split: str,
) -> AnswerToRow | None:
    """None if the line was written for another reply or key than is stored now."""
    name, model = restored(line.required("id")), restored(line.required("model"))
    if name not in rows:
        raise AnswerkeyError(
            f"{quoted(name)} is not among the {split} rows. Check the dataset and the split, "
            "and that a spreadsheet has not changed the id.",
            code="unknown_ids",
        )
    if model in models:
        repeat = line.text("repeat").strip().removesuffix(".0")
        own = (each for each in stored[name] if each.run.name == model)
        chosen = (each for each in own if repeat in ("", str(each.score.repeat + 1)))
        found = [answer_in(rows[name], each) for each in chosen]
    else:
        require_known(None, None if model.startswith("answer-") else model, models)
        answers = (answer_in(rows[name], each) for each in stored[name])
        found = [each for each in answers if each.code == model]
    if stamp := line.text("code").strip():
        return next((each for each in found if stamp_of(each) == stamp), None)
    if found and (shown := _letters(restored(line.text("reply")))) and model in models:
        found = [each for each in found if _is_start_of(shown, each)]
        if not found:
            return None
    if len({each.stated.answer_hash for each in found}) > 1:
        raise AnswerkeyError(
            f'{model} has several replies to this row. Number this one in a column "repeat".',
            code="conflicting_records",
        )
    if not found:
        raise AnswerkeyError(
            f"no such reply from {quoted(model)} is stored for this row. "
            "If it has been run again since, write the file afresh.",
            code="no_replies",
        )
    return found[0]


def _letters(text: str) -> str:
    """What is left of a text whatever a spreadsheet or another encoding has done to it."""
    composed = unicodedata.normalize("NFC", text[:4000])
    return "".join(char for char in composed if char.isascii() and char.isalnum()).lower()


def _is_start_of(shown: str, answer: AnswerToRow) -> bool:
    reply = answer.replies[0].reply
    stored = _letters(reply.text if reply else "")
    # A spreadsheet makes a date or a truth value of a very short reply.
    return len(stored) < 12 or stored[:200] == shown[:200]


def _store(
    session: Session, task: str, verdicts: Iterable[AnswerVerdict], file: str
) -> tuple[int, int]:
    before, new, changed = DecidedAnswers(session, task), [], 0
    for each in verdicts:
        earlier = before.latest(each.row, basis_of(each.item, each.check), each.answer.answer_hash)
        if (
            not earlier
            or earlier.correct != each.is_right
            or each.answers not in (None, earlier.answers)
        ):
            changed += earlier is not None
            new.append(each)
    if new:
        task_id = task_id_of(session, task)
        act = begin_act(session, task_id, ActKind.DECISION_FILE, details={"file": file})
        add_verdicts(session, task, act, new, "file")
        add_history(session, task, "decided", f"{counted(len(new), 'answer')}, by file")
    return len(new), changed


def _store_findings(
    session: Session,
    task: str,
    answers: Iterable[AnswerToRow],
    verdicts: _Verdicts,
    judge: Identity,
) -> int:
    given = [one for one in answers if one.name in verdicts and isinstance(one.check, KeyedCheck)]
    replies, rows = [each.replies[0] for each in given], {each.row.id: each.row for each in given}
    runs = list({each.run.id: each.run for each in replies}.values())
    require_same_judges(session, runs, judge.shown)
    for run in runs:
        run.judged_by = judge.shown
    lines = {
        JudgedLine.of(each.replies[0]): {("", WHOLE): YES if verdicts[each.name].is_right else NO}
        for each in given
    }
    ids = RecordedVerdicts({judge: lines}).store(session, replies)
    score_by_verdicts(session, task, replies, rows, ids)
    count = len({each.name for each in given})
    add_history(session, task, "judged", f"{counted(count, 'answer')}, as {judge.shown} recorded")
    return count

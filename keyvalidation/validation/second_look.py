"""After the blind vote, one model sees each row with its key and the ballots.

What it says only moves the row in the order of review.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col

from keyvalidation.checks.expected import expected_by
from keyvalidation.checks.questions import JudgeQuestion, reason_in
from keyvalidation.content.types import subject_of
from keyvalidation.grading.judging.asking import judge_request
from keyvalidation.grading.judging.replies import prompt_text
from keyvalidation.inference.cap import Budget
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.inference.sweep import Answered, sweep
from keyvalidation.store.locks import whole_task
from keyvalidation.store.project import Project
from keyvalidation.store.tables import KeyDoubt, Outcome, Row, State
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels, rows_where
from keyvalidation.validation.ballots import with_ballots
from keyvalidation.validation.tally import IN_REVIEW
from keyvalidation.validation.voters import Ballot
from keyvalidation.wording import shorten

_VERDICTS = {
    "wrong": "the key is wrong",
    "unclear": "the question is unclear, or lacks something that it needs",
    "several": "the key is right, but so is another answer",
    "hard": "the key is the one right answer, however hard that is to find",
}
_ASKING = (
    "This question is from a test, and its key may be mistaken. So may the models that answered it "
    "without seeing the key. Work out the answer yourself, then give one verdict:\n"
) + "\n".join(f"{name}: {meaning}" for name, meaning in _VERDICTS.items())
_LONGEST = 300  # characters of an answer or a reason


@dataclass(frozen=True)
class _RowToSee:
    item_id: int
    key: str
    question: JudgeQuestion
    request: ModelRequest


def possible_looks(project: Project, task: CurrentTask, with_kept: bool) -> list[ModelRequest]:
    """Return the requests for a forecast. A row that has no vote yet may turn out contested."""
    outcomes = [*IN_REVIEW, Outcome.UNVOTED, Outcome.INCOMPLETE]
    outcomes += [Outcome.KEPT] if with_kept else []
    is_open = col(Row.outcome).in_(outcomes) | col(Row.outcome).is_(None)
    return [each.request for each in _rows_to_see(project, task, is_open)]


def look_again(
    project: Project,
    task: CurrentTask,
    model: Responder,
    with_kept: bool,
    watch: OnProgress | None,
    budget: Budget | None,
) -> Progress:
    outcomes = [*IN_REVIEW, *([Outcome.KEPT] if with_kept else [])]
    found = _rows_to_see(project, task, col(Row.outcome).in_(outcomes))
    rows, unreadable = {each.request.row: each for each in found}, set[str]()

    def keep(session: Session, answered: list[Answered]) -> None:
        for each in answered:
            row = rows[each.request.row]
            doubt = session.get(KeyDoubt, row.item_id)
            if not (each.reply and doubt and task.named(doubt.key) == row.key):
                continue
            if verdict := row.question.read(each.reply.text):
                reason = shorten(reason_in(each.reply.text), _LONGEST)
                doubt.second_look = {
                    "model": model.identity.shown,
                    "verdict": verdict,
                    "reason": reason,
                }
            else:
                unreadable.add(each.request.row)

    requests = [each.request for each in rows.values()]
    progress = sweep(
        project, [(model, requests)], len(rows), keep, watch, budget, whole_task(task.name)
    )
    if unreadable:
        progress.errors[model.identity.shown, "its second look gave no verdict"] += len(unreadable)
    return progress


def _rows_to_see(project: Project, task: CurrentTask, condition: Any) -> Iterator[_RowToSee]:
    """Held-out rows are left out, since no review shows them."""
    with project.read() as session:
        rows = rows_where(session, task, Row.state == State.SETTLED, condition)
        for sampled, ballots in with_ballots(session, task, rows):
            item, question = sampled.item, _question(task, sampled, ballots)
            request = judge_request(item.name, question, subject_of(item.content))
            yield _RowToSee(item.id, sampled.row.key or "", question, request)


def _question(
    task: CurrentTask, sampled: RowWithLabels, ballots: Sequence[Ballot]
) -> JudgeQuestion:
    item, key = sampled.item, sampled.row.key or ""
    content = task.content(item)
    if content.open_ended:
        stated = expected_by(task.check(item, key))
    else:
        stated = task.kind.values.describe(key, content)
    answers = sorted(shorten(each.answer or "(no answer)", _LONGEST) for each in ballots)
    data = [
        ("Question", prompt_text(task.prompt(item))),
        ("Key", stated),
        ("Blind answers", "\n".join(answers)),
    ]
    verdicts = {name: name for name in _VERDICTS}
    return JudgeQuestion(data, _ASKING, verdicts, attachments=content.attachments)

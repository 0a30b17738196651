"""The errors of a run's judges on a form's criteria. Any that the version lacks are measured now."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from keyvalidation.content.types import subject_of
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.datasets.judges import error_rates
from keyvalidation.grading.judging.asking import judge_request
from keyvalidation.grading.judging.replies import (
    Questions,
    ReplyToJudge,
    judge_replies,
    judged_reply,
    verdicts_on,
)
from keyvalidation.inference.budget import Forecast, forecast
from keyvalidation.inference.cap import Budget
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.runs.attempts import attempts_at
from keyvalidation.runs.judges import RunJudges
from keyvalidation.runs.logged import enter_logged_bot
from keyvalidation.runs.stored import scored_replies
from keyvalidation.splits import DEV
from keyvalidation.stats.detection import BothVerdicts
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.tables import LOGGED_BOT


def _on_logged_replies(
    dataset: FrozenVersion, judges: RunJudges
) -> Iterator[tuple[FrozenRow, Questions]]:
    is_unmeasured = judges.panel.criteria and judges and not judges.frozen
    for row in dataset.rows(DEV) if is_unmeasured else ():
        if row.weight and (reviewed := row.check.get("reviewed")):  # a judge picked those of none
            yield row, judges.panel.questions(row.check, row.prompt, row.item, reviewed["reply"])


def forecast_measuring(project: Project, dataset: FrozenVersion, judges: RunJudges) -> Forecast:
    requests = [
        judge_request(row.id, question, subject_of(row.item))
        for row, questions in _on_logged_replies(dataset, judges)
        for question in questions.values()
    ]
    return forecast(project, [(each, requests) for each in judges.panel.judges], hidden=())


def measure_judges(
    project: Project,
    dataset: FrozenVersion,
    judges: RunJudges,
    watch: OnProgress | None,
    budget: Budget | None,
    progress: Progress,
) -> dict[str, Any] | None:
    """Return a run's `judge_errors`, and add any calls to `progress`.

    They are None for a set with no criteria, and for recorded judges with no verdict on a logged reply.
    """
    if not (asked := list(_on_logged_replies(dataset, judges))):
        return judges.errors
    enter_logged_bot(project, dataset, DEV)
    with project.read() as session:
        runs = [each.id for each in attempts_at(session, dataset.digest, DEV, LOGGED_BOT)]
        logged = list(scored_replies(session, dataset, DEV, attempts=runs))
        stored = {each.score.row: each.reply.id for each in logged if each.reply}
    asked = [each for each in asked if each[0].id in stored]
    replies = [
        ReplyToJudge(row.id, subject_of(row.item), own, [stored[row.id]]) for row, own in asked
    ]
    locks = shared_task_lock(dataset.task)
    if judges.recorded:
        with project.write(locks) as session:
            ids = judges.recorded.store(session, logged)
    else:
        ids, calls = judge_replies(project, judges.panel, replies, watch, budget, locks)
        progress.add(calls)
    both = defaultdict[str, dict[str, BothVerdicts]](dict)
    with project.read() as session:
        verdicts = verdicts_on(session, stored.values())
    for row, _ in asked:
        said = judged_reply(verdicts.get((stored[row.id], row.id), []), ids, judges.panel.criteria)
        for name, is_met in (said.findings or {}).items():
            both[name][row.id] = BothVerdicts(row.group, row.check["reviewed"]["met"][name], is_met)
    return {name: each.to_json() for name, each in error_rates(both).items()} if both else None

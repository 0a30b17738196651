"""The second half of a vote: judges decide the voters' replies that the rules left open."""

from collections.abc import Sequence

from keyvalidation.inference.cap import Budget
from keyvalidation.inference.judging import judge_replies
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.responders import Responder
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Row, Vote
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.settle import count_votes_again
from keyvalidation.validation.casting import unjudged_replies


def judge_votes(
    project: Project,
    task: CurrentTask,
    judges: Sequence[Responder],
    watch: OnProgress | None,
    budget: Budget | None,
) -> tuple[int, Progress]:
    """Have the judges decide open ballots, and return how many were put to them."""
    with project.read() as session:
        waiting = unjudged_replies(session, task)
    found, progress = judge_replies(project, judges, list(waiting.values()), watch, budget)
    with project.write_task(task.name) as session:
        for slot, judged in zip(waiting, found, strict=True):
            if vote := session.get(Vote, slot):
                vote.findings, vote.error = judged.findings, judged.error
                vote.judges = [each.identity.shown for each in judges]
                count_votes_again(session, Row.item_id == vote.item_id)
    return len(waiting), progress

"""The second half of a vote: judges decide the voters' replies that the rules left open."""

from collections.abc import Sequence

from keyvalidation.grading.judging.replies import JudgePanel, judge_replies
from keyvalidation.inference.cap import Budget
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.responders import Responder
from keyvalidation.store.locks import whole_task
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
        waiting = unjudged_replies(session, task, panel := JudgePanel(judges))
    replies = list(waiting.values())
    ids, progress = judge_replies(project, panel, replies, watch, budget, whole_task(task.name))
    with project.write_task(task.name) as session:
        for vote in filter(None, (session.get(Vote, slot) for slot in waiting)):
            vote.judges = ids
            count_votes_again(session, Row.item_id == vote.item_id)
    return len(waiting), progress

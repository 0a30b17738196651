"""The choices with which a vote was last started, so that it can be finished with them."""

from dataclasses import replace
from typing import Any

from sqlmodel import select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.responders import plain_models
from keyvalidation.store.project import Project
from keyvalidation.store.tables import CheckedFile
from keyvalidation.tasks.current import load_task, read_task
from keyvalidation.validation.vote import changed_voters
from keyvalidation.validation.vote_request import VoteRequest
from keyvalidation.validation.voters import task_voters
from keyvalidation.wording import listed

# A server's address and a file of replies are left out: they belong to one command.
_STORED = ("models", "judges", "waiver", "second_look", "look_at_kept", "without_images")


def vote_choices(request: VoteRequest, max_cost: float | None) -> dict[str, Any]:
    """Return what to add to a `CheckedFile.reading`."""
    return {"vote": {name: getattr(request, name) for name in _STORED}, "max_cost": max_cost}


def remember_vote(
    project: Project, task_name: str, request: VoteRequest, max_cost: float | None
) -> None:
    """A task that is no check of a file remembers nothing."""
    with project.write_task(task_name) as session:
        if copy := session.get(CheckedFile, load_task(session, task_name).id):
            copy.reading = copy.reading | vote_choices(request, max_cost)


def last_vote(project: Project, task_name: str) -> tuple[VoteRequest, float | None]:
    """Return the request and its cap. The request names no models if none is stored."""
    with read_task(project, task_name) as (session, task):
        query = select(CheckedFile.reading).where(CheckedFile.task_id == task.id)
        reading = session.exec(query).first() or {}
    return VoteRequest(**reading.get("vote", {"models": ()})), reading.get("max_cost")


def with_last_voters(project: Project, task_name: str, request: VoteRequest) -> VoteRequest:
    """A request that names no models takes the task's voters, if the settings still describe them.

    Otherwise the name of a recorded voter, or of one on another server, could send rows elsewhere.
    """
    if request.models:
        return request
    if not (voters := task_voters(project, task_name)):
        raise AnswerkeyError(f"{task_name} has no voters yet.", code="voters_unknown")
    names = [each.name for each in voters]
    request = replace(request, models=names)
    if not request.replies:
        is_known = project.settings.models.keys() >= set(names)
        now = plain_models(project, names, "vote", **request.access) if is_known else []
        is_same = [each.identity.id for each in now] == [each.id for each in voters]
        if not is_same or changed_voters(project, task_name, request):
            raise AnswerkeyError(
                f"{listed(names)} voted on {task_name}, but not as answerkey.toml now has them.",
                code="voters_unknown",
            )
    return request

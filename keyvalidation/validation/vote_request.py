"""What a vote is asked to do, and the models that take part in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlmodel import Session, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging.models import (
    default_judges,
    find_judges,
    judges_beside,
    reject_same_family,
    require_judges,
)
from keyvalidation.inference.recorded import RecordedModel
from keyvalidation.inference.responders import (
    Responder,
    plain_models,
)
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.replies import read_replies, replies_of
from keyvalidation.store.attachments import any_held_by
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Row, State
from keyvalidation.tasks.current import CurrentTask, load_task, read_task, task_names
from keyvalidation.tasks.rows import load_items, row_ids
from keyvalidation.validation.casting import (
    has_rubrics,
)
from keyvalidation.validation.criteria_votes import (
    recorded_voters,
)
from keyvalidation.validation.voters import (
    require_three,
)


@dataclass(frozen=True)
class VoteRequest:
    models: Sequence[str]
    replies: InputFile | None = None
    api_base: str | None = None
    api_key_env: str | None = None
    judges: Sequence[str] = ()  # for rubrics, and for replies that the rules leave undecided
    waiver: str | None = None  # of the rule against a judge of a voter's family
    second_look: str | None = None  # the model that takes it
    look_at_kept: bool = False
    without_images: bool = False  # the voters are also asked so
    _read: dict[Path, dict[str, RecordedModel]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def recorded(self, project: Project) -> dict[str, RecordedModel]:
        """Return the models in the file of replies, which is read once for each project."""
        if self.replies and project.root not in self._read:
            self._read[project.root] = read_replies(project, self.replies)
        return self._read.get(project.root, {})

    @property
    def access(self) -> dict[str, str | None]:
        return {"api_base": self.api_base, "api_key_env": self.api_key_env}


def tasks_to_vote_on(project: Project) -> list[str]:
    with project.read() as session:
        tasks = [load_task(session, name, shows_nothing=True) for name in task_names(session)]
        return [task.name for task in tasks if task.kind.voted and _has_settled_rows(session, task)]


def votes_on_images(project: Project, task_name: str) -> bool:
    with read_task(project, task_name) as (session, task):
        return any_held_by(
            session, select(Row.item_id).where(Row.task_id == task.id, Row.state == State.SETTLED)
        )


def second_lookers(project: Project, request: VoteRequest) -> list[Responder]:
    if request.look_at_kept and not request.second_look:
        raise AnswerkeyError(
            "A second look at the kept rows needs a model to take it. Name one.",
            code="bad_value",
            option="second-look",
        )
    names = [request.second_look] if request.second_look else []
    return find_judges(project, names, **request.access)


def find_voters(
    project: Project, task_name: str, request: VoteRequest
) -> tuple[list[Responder], list[RecordedModel]]:
    """The three voters, and every model that has recorded replies."""
    with project.read() as session:
        _require_votable(session, task := load_task(session, task_name), request)
        may_be_recorded = project.settings.models.keys().isdisjoint(request.models)
        if (
            may_be_recorded
            and not request.replies
            and (found := recorded_voters(session, task, request.models))
        ):
            return found, []
    voters, recorded = _models(project, request)
    for each in (each for each in recorded if each.questions):
        with project.read() as session:
            items = load_items(session, task, row_ids(session, task))
            each.require_own_rows((item.name, item.content) for item in items)
    return voters, recorded


def require_models(project: Project, request: VoteRequest) -> None:
    """Refuse a request whose models cannot vote on any task."""
    require_three(voters := _models(project, request)[0])
    others = [
        *second_lookers(project, request),
        *judges_beside(project, request.judges, request.access),
    ]
    for each in (*voters, *others):
        each.prepare()


def _models(project: Project, request: VoteRequest) -> tuple[list[Responder], list[RecordedModel]]:
    if file := request.replies:
        recorded = request.recorded(project)
        return [replies_of(recorded, name, file) for name in request.models], list(
            recorded.values()
        )
    return plain_models(project, request.models, "vote", **request.access), []


def judges_of_vote(
    project: Project, task_name: str, request: VoteRequest, voters: list[Responder]
) -> tuple[list[Responder], str | None]:
    with read_task(project, task_name) as (session, task):
        is_needed = not task.criteria and has_rubrics(session, task)
    if not (is_needed or takes_judges(task)):
        return [], None
    judges, left_out = named_or_default_judges(project, request, voters, is_needed)
    if is_needed:
        require_judges(judges)
    return judges, left_out or reject_same_family(
        [each.identity for each in judges], [each.identity for each in voters], request.waiver
    )


def named_or_default_judges(
    project: Project, request: VoteRequest, voters: Sequence[Responder], is_needed: bool
) -> tuple[list[Responder], str | None]:
    if request.judges:
        return judges_beside(project, request.judges, request.access), None
    return default_judges(project, [each.identity for each in voters], is_needed)


def takes_judges(task: CurrentTask) -> bool:
    return "check" in task.kind.optional_fields


def _has_settled_rows(session: Session, task: CurrentTask) -> bool:
    settled = select(Row.item_id).where(Row.task_id == task.id, Row.state == State.SETTLED)
    return session.exec(settled.limit(1)).first() is not None


def _require_votable(session: Session, task: CurrentTask, request: VoteRequest) -> None:
    if task.criteria and request.second_look:
        raise AnswerkeyError(
            "A second look is for keys, and this form has criteria. Leave it out.",
            code="does_not_apply",
            option="second-look",
        )
    if not task.kind.voted:
        raise AnswerkeyError(
            f"No vote applies to a {task.kind.name} task: its settled rows are accepted.",
            code="not_voted_on",
            task=task.name,
        )
    if not _has_settled_rows(session, task):
        raise AnswerkeyError(
            f"{task.name} has no settled row to vote on.", code="nothing_ready", task=task.name
        )

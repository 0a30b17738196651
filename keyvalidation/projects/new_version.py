"""Freezing a task, and carrying the stored replies over to the new version."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlmodel import col, select

from keyvalidation.datasets.criteria import criteria_names, judge_terms
from keyvalidation.datasets.freeze import FreezeResult, freeze
from keyvalidation.datasets.sides import FreezeRequest
from keyvalidation.datasets.versions import list_versions, open_version
from keyvalidation.errors import AnswerkeyError
from keyvalidation.runs.attempts import list_attempts
from keyvalidation.runs.logged import enter_logged_bot
from keyvalidation.runs.rescoring import carry_runs
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project
from keyvalidation.store.tables import LOGGED_BOT, Run


@dataclass(frozen=True)
class CarriedRun:
    model: str
    simulated: bool
    carried: int
    to_ask: int  # replies to rows that are new, or whose prompts changed


@dataclass(frozen=True)
class NewVersion:
    made: FreezeResult
    carried: list[CarriedRun]
    problem: str | None = None  # which kept the replies from being carried. The version stands
    is_judged_otherwise: bool = False  # so that the judge's verdicts could not be carried


def make_version(
    project: Project,
    task_name: str,
    request: FreezeRequest,
    progress: Callable[[int], None] | None = None,
) -> NewVersion:
    made = freeze(project, task_name, request, progress)
    if made.changed and criteria_names(list_versions(project, task_name)[-1]):
        enter_logged_bot(project, open_version(project, task_name, made.version), DEV)
    number, before = _last_board(project, task_name, made.version)
    if not (made.changed and before):
        return NewVersion(made, [])
    try:
        dataset = open_version(project, task_name, made.version)
        carry_runs(
            project, dataset, [last := open_version(project, task_name, number)], by_freeze=True
        )
        now = {each.model: each for each in list_attempts(project, dataset, DEV) if each.standing}
    except AnswerkeyError as error:
        return NewVersion(made, [], str(error))
    carried = [
        CarriedRun(name, simulated, own.answered, own.asked - own.answered)
        if (own := now.get(name))
        else CarriedRun(name, simulated, 0, made.dev)
        for name, simulated in before.items()
    ]
    is_alike = judge_terms(last.manifest) == judge_terms(dataset.manifest)
    return NewVersion(made, carried, is_judged_otherwise=not is_alike)


def _last_board(project: Project, task_name: str, before: int) -> tuple[int, dict[str, bool]]:
    """The latest earlier version that has runs, and for each of their names whether it is simulated."""
    for manifest in reversed(list_versions(project, task_name)[: before - 1]):
        whole = (
            Run.dataset == manifest["digest"],
            Run.split == DEV,
            Run.name != LOGGED_BOT,
            Run.rows >= manifest["rows"][DEV],
        )
        with project.read() as session:
            query = select(Run.name, Run.simulated).where(*whole, col(Run.shelved).is_(False))
            if names := dict(session.exec(query.order_by(col(Run.name))).all()):
                return manifest["version"], names
    return 0, {}

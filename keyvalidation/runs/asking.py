"""The second step of a run: the requests that its candidates are sent."""

import secrets
from collections.abc import Iterator

from keyvalidation.hashing import digest
from keyvalidation.heldout.access import UNSHOWN, Access, is_held_out
from keyvalidation.inference.budget import Forecast, Work, forecast
from keyvalidation.inference.judge_forecast import with_judges
from keyvalidation.inference.responders import ModelRequest
from keyvalidation.kinds.content import subject_of
from keyvalidation.runs.plan import RunPlan
from keyvalidation.runs.storing import salt_for
from keyvalidation.store.project import Project


def work_for(plan: RunPlan, access: Access | None) -> Work:
    return [(each, _requests(plan, repeats, access)) for each, repeats in plan.repeats.items()]


def forecast_run(project: Project, plan: RunPlan) -> Forecast:
    with project.read() as session:
        for each in plan.repeats:
            each.salt = salt_for(session, plan, each)
    hidden = plan.checks if is_held_out(plan.request.split) else ()
    found = forecast(project, work_for(plan, UNSHOWN), hidden)
    return with_judges(project, found, work_for(plan, UNSHOWN), plan.checks, plan.request.judges)


def fingerprint_of(plan: RunPlan) -> str:
    """A hash of all that is asked and of how it is scored. It is taken before a run sets its salts."""
    request = plan.request
    asked = {
        candidate.identity.name: digest(list(map(candidate.fingerprint, requests)))
        for candidate, requests in work_for(plan, UNSHOWN)
    }
    code = [each.revision for each in plan.repeats if each.revision]
    anew = [secrets.token_hex(8)] if request.fresh else []
    return digest([asked, request.judged_by, list(request.markers), *code, *anew])


def _requests(plan: RunPlan, repeats: int, access: Access | None) -> Iterator[ModelRequest]:
    for row in plan.dataset.rows(plan.request.split, access):
        content = {
            name: value
            for name, value in row.item.items()
            if name in ("input", "context", "options")
        }
        for repeat in range(repeats if row.id in plan.checks else 0):
            yield ModelRequest(
                row.id,
                row.prompt,
                repeat,
                content=content,
                subject=subject_of(row.item),
                tools=row.tools,
            )

"""What a planned run would ask: its cost, and a hash by which the ledger knows it."""

import secrets

from keyvalidation.hashing import digest
from keyvalidation.inference.budget import Forecast
from keyvalidation.inference.cap import budget_for
from keyvalidation.runs.measuring import forecast_measuring
from keyvalidation.runs.plan import RunPlan, judges_for
from keyvalidation.runs.storing import salt_for
from keyvalidation.store.project import Project


def forecast_run(project: Project, plan: RunPlan) -> Forecast:
    judges = judges_for(project, plan)
    budget_for(plan.request.max_cost, [*plan.repeats, *judges.panel.judges])
    with project.read() as session:
        for each in plan.repeats:
            each.salt = salt_for(session, plan, each)
    found = plan.rows.forecast(project, plan.repeats, judges.panel)
    return found.plus(forecast_measuring(project, plan.dataset, judges), by_judges=True)


def fingerprint_of(plan: RunPlan, judged_by: str | None) -> str:
    """Hash all that is asked, and how it is scored. Call it before the run sets its salts."""
    request, asked = plan.request, plan.rows.request_hashes(plan.repeats)
    code = [each.revision for each in plan.repeats if each.revision]
    anew = [secrets.token_hex(8)] if request.fresh else []
    return digest([asked, judged_by, list(request.markers), *code, *anew])

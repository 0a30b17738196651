"""What a planned run would ask: its cost, and a hash by which the ledger knows it."""

import secrets

from keyvalidation.hashing import digest
from keyvalidation.inference.budget import Forecast
from keyvalidation.inference.cap import budget_for
from keyvalidation.runs.plan import RunPlan
from keyvalidation.runs.storing import salt_for
from keyvalidation.store.project import Project


def forecast_run(project: Project, plan: RunPlan) -> Forecast:
    judges = plan.request.judges if plan.rows.take_judge else ()
    budget_for(plan.request.max_cost, [*plan.repeats, *judges])
    with project.read() as session:
        for each in plan.repeats:
            each.salt = salt_for(session, plan, each)
    return plan.rows.forecast(project, plan.repeats, plan.request.judges)


def fingerprint_of(plan: RunPlan) -> str:
    """Hash all that is asked, and how it is scored. Call it before the run sets its salts."""
    request, asked = plan.request, plan.rows.request_hashes(plan.repeats)
    code = [each.revision for each in plan.repeats if each.revision]
    anew = [secrets.token_hex(8)] if request.fresh else []
    return digest([asked, request.judged_by, list(request.markers), *code, *anew])

"""Writing the board's dev runs, with the decisions and the sample that their scores rest on."""

from collections.abc import Iterator, Sequence

from sqlmodel import Session

from keyvalidation.analysis.costs import reply_cost
from keyvalidation.analysis.exported_runs.lines import (
    RUNS_FORMAT,
    DecisionLine,
    DrawLine,
    ExportedReply,
    FormatLine,
    RunLine,
    RunsLine,
    ScoreLine,
)
from keyvalidation.checks import parse_check
from keyvalidation.datasets.exports.bundle import BoardRuns
from keyvalidation.datasets.folder import json_lines
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.unshown import rules_of
from keyvalidation.grading.reply_decisions import DecidedAnswers, basis_of, last_decision
from keyvalidation.runs.scoring import FAILED
from keyvalidation.runs.stored import current_runs, scored_replies
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project
from keyvalidation.store.tables import ReplyDraw, Run

# A waiver's reason may name a person, and a provider's error an account or an address.
_WAIVER, _FAILURE = "the reason is in the project", "it had no reply in the project"


def board_runs(project: Project, dataset: FrozenVersion) -> BoardRuns | None:
    """Return what a dev-only copy carries of the board, or None if that is empty."""
    dataset.require_unerased()
    while True:
        with project.read() as session:
            decided = last_decision(session, dataset.task)
        if not (runs := list(current_runs(project, dataset, DEV).values())):
            return None
        with project.read() as session:
            if last_decision(session, dataset.task) == decided:  # or the scores are behind again
                lines = _lines(project, session, dataset, runs)
                data = json_lines(each.model_dump(exclude_none=True) for each in lines)
                return BoardRuns([run.name for run in runs], data)


def _lines(
    project: Project, session: Session, dataset: FrozenVersion, runs: Sequence[Run]
) -> Iterator[RunsLine]:
    yield FormatLine(format=RUNS_FORMAT)
    models = project.settings.models
    for run in runs:
        yield RunLine.model_validate(run.model_dump() | {"waiver": run.waiver and _WAIVER})
        numbers: dict[int, int] = {}
        for each in scored_replies(session, dataset, DEV, attempts=[run.id]):
            line = ScoreLine(**each.score.model_dump())
            line.reason = _FAILURE if line.verdict == FAILED else line.reason
            if reply := each.reply:
                number = numbers.setdefault(reply.id, len(numbers))
                cost = reply_cost(reply, run, models)
                line.reply = ExportedReply.model_validate(
                    reply.model_dump() | {"number": number, "cost": cost}
                )
            yield line
    decided = DecidedAnswers(session, dataset.task)
    for row in (each for each in dataset.rows(DEV) if each.id in decided):
        basis = basis_of(row.item, parse_check(row.check).to_json())
        yield from (DecisionLine(**each.model_dump()) for each in decided.on_row(row.id, basis))
    if draw := session.get(ReplyDraw, (dataset.task, rules_of(dataset, DEV))):
        looks = {run.name: own for run in runs if (own := (draw.looks or {}).get(run.name))}
        yield DrawLine(seed=draw.seed, size=draw.size, looks=looks or None)

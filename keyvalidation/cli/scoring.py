"""The headless runner."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.analysis.board import Board, read_board
from keyvalidation.analysis.label_gates import LabelGate, read_label_gates
from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError, asked
from keyvalidation.cli.options import current_or_scratch, scored_dataset
from keyvalidation.cli.output import terminal, watching
from keyvalidation.cli.shape_flags import ReplyFileFlags
from keyvalidation.errors import require_known
from keyvalidation.grading.judging.models import judges_beside
from keyvalidation.inference.responders import Responder
from keyvalidation.inference.trial import try_models
from keyvalidation.intake.writing import require_table_name
from keyvalidation.labeling.tasks import markers_for
from keyvalidation.reports.scores.board import board_for_terminal
from keyvalidation.reports.scores.run_files import (
    label_shortfalls,
    shortfall,
    write_junit,
    write_replies,
)
from keyvalidation.reports.scores.runs import other_scorer_sentence, run_json
from keyvalidation.reports.sweeps import (
    forecast_text,
    skipped_sentence,
    spending_sentence,
    trials_table,
)
from keyvalidation.runs.asking import forecast_run
from keyvalidation.runs.candidates import find_candidates
from keyvalidation.runs.other_scorer import other_scorers
from keyvalidation.runs.plan import plan_run, plan_scoring
from keyvalidation.runs.request import RunRequest
from keyvalidation.runs.running import RunResult, run_models
from keyvalidation.runs.stored import current_runs
from keyvalidation.store.project import Project
from keyvalidation.store.tables import LOGGED_BOT
from keyvalidation.wording import quoted

commands = Commands()
model_commands = commands.group("models")


@dataclass(frozen=True)
class _CandidateFlags:
    """Who is asked, and how."""

    model: Annotated[
        list[str] | None, Option("A name from answerkey.toml, or a LiteLLM model name. Repeats.")
    ] = None
    python: Annotated[str | None, Option("Run your own function.", "MODULE:FUNCTION")] = None
    endpoint: Annotated[str | None, Option("Run your own HTTP service.", "URL")] = None
    name: Annotated[str | None, Option("The run's name on the board.")] = None
    system: Annotated[str | None, Option("A system prompt.", "TEXT")] = None
    template: Annotated[
        str | None, Option("Text with {prompt}, {input}, {context} or {options}.", "TEXT")
    ] = None
    param: Annotated[list[str] | None, Option("Such as temperature=0. Repeats.", "NAME=VALUE")] = (
        None
    )
    concurrency: Annotated[int | None, Option("Calls in flight for each model.")] = None

    def find(self, project: Project, calls: options.CallFlags) -> list[Responder]:
        parameters = dict(map(_parameter, self.param or ())) or None
        shape = {"system": self.system, "template": self.template, "parameters": parameters}
        access = {**calls.access, "concurrency": self.concurrency}
        models = options.comma_lists(self.model)
        return find_candidates(
            project, models, self.python, self.endpoint, self.name, shape, access
        )


@dataclass(frozen=True, kw_only=True)
class _ScoringFlags:
    """How replies are scored, and which scores fail the command."""

    split: options.Split = "dev"
    primary: Annotated[
        str | None, Option("Declare the one metric that `compare` is to test.", "METRIC")
    ] = None
    judge: options.Judges = None
    max_length: options.MaxLength = None
    marking: options.MarkerFlags
    fail_under: Annotated[
        float | None,
        Option(
            "Exit 1 if an accuracy is below this, with undecided replies as wrong.",
            "SHARE",
            min=0,
            max=1,
        ),
    ] = None
    fail_under_label: Annotated[
        list[str] | None,
        Option(
            "Exit 1 if a label's recall, or its precision or f1, is below this. "
            "* is every label. Repeats.",
            "[METRIC:]LABEL=SHARE",
        ),
    ] = None
    junit: Annotated[Path | None, Option("Write a JUnit report.", "FILE")] = None
    waive: Annotated[
        list[str] | None,
        Option("Score a voter, or allow a judge of a candidate's family. Repeats.", "voter|family"),
    ] = None
    reason: options.WaiverOrLedgerReason = None

    def request(self, project: Project, calls: options.CallFlags) -> RunRequest:
        waived = self.waive or []
        for rule in waived:
            require_known("waive", rule, ("voter", "family"))
        return RunRequest(
            self.split,
            waive_voter="voter" in waived,
            waive_family="family" in waived,
            reason=self.reason,
            max_cost=calls.max_cost,
            primary=self.primary,
            judges=judges_beside(project, options.comma_lists(self.judge), calls.access),
            max_length=self.max_length,
            server=calls.access,
            markers=markers_for(self.marking.marker, self.marking.answer_field),
        )


@commands.command()
def run(
    dataset: options.DatasetName,
    *,
    candidates: _CandidateFlags,
    repeats: Annotated[int, Option("How often to ask each row.")] = 1,
    limit: Annotated[int | None, Option("Only this many rows, for a quick try.", min=1)] = None,
    fresh: Annotated[bool, Option("Ask every row again, and use no stored reply.")] = False,
    dry_run: options.DryRun = False,
    calls: options.CallFlags,
    out: Annotated[Path | None, Option("Write the replies, as `score` reads them.", "FILE")] = None,
    scoring: _ScoringFlags,
) -> None:
    """Ask candidates each row of a frozen dataset, and score their replies."""
    found = scored_dataset(dataset)
    gates = read_label_gates(found, scoring.fail_under_label or ())
    project = current_or_scratch()
    if out:
        require_table_name(out)
    responders = candidates.find(project, calls)
    request = replace(scoring.request(project, calls), repeats=repeats, limit=limit, fresh=fresh)
    plan = plan_run(found, responders, request)
    if dry_run:
        planned = forecast_run(project, plan)
        terminal.show(planned, forecast_text(planned))
        return
    with watching() as watch:
        result = run_models(project, plan, watch)
    if out and not write_replies(project, result, out):
        terminal.warn([f"This attempt is incomplete, so {out} was left as it was."])
    _finish(project, result, scoring, gates)


def _parameter(given: str) -> tuple[str, object]:
    name, _, value = given.partition("=")
    if not (name and value):
        raise UsageError(f"--param: {quoted(given)} should be NAME=VALUE, such as temperature=0.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


@commands.command()
def score(
    dataset: options.DatasetName,
    replies: Annotated[Path, Option("Recorded replies: id, model and reply, or a log.", "FILE")],
    model: Annotated[
        list[str] | None, Option("Score only this model, or name the file's one model. Repeats.")
    ] = None,
    *,
    verdicts: Annotated[
        Path | None,
        Option("A judge's recorded verdicts: id, model, judge, question, verdict.", "FILE"),
    ] = None,
    dry_run: options.DryRun = False,
    calls: options.CallFlags,
    scoring: _ScoringFlags,
    columns: ReplyFileFlags,
    reading: options.AllReadFlags,
) -> None:
    """Score replies that were recorded elsewhere."""
    found = scored_dataset(dataset)
    gates = read_label_gates(found, scoring.fail_under_label or ())
    project = current_or_scratch()
    request = scoring.request(project, calls)
    request = replace(request, verdicts=reading.file(verdicts) if verdicts else None)
    plan = plan_scoring(project, found, columns.file(reading, replies), request, model or ())
    if dry_run:
        planned = forecast_run(project, plan)
        terminal.show(planned, forecast_text(planned))
        return
    with watching() as watch:
        result = run_models(project, plan, watch)
    _finish(project, result, scoring, gates)


def _finish(
    project: Project, result: RunResult, flags: _ScoringFlags, gates: list[LabelGate]
) -> None:
    plan, fail_under = result.plan, flags.fail_under
    board = read_board(project, plan.dataset, plan.request.split, attempts=result.attempts)
    if flags.junit:
        write_junit(project, result, board, flags.junit, fail_under, gates)
    shortfalls = [said for entry in board.models if (said := shortfall(entry, fail_under))]
    shortfalls += [said for entry in board.models for said in label_shortfalls(entry, gates)]
    printed = run_json(result, board, others := other_scorers(project, result))
    terminal.warn(printed.warnings + shortfalls)
    notes = (skipped_sentence(plan.skipped_replies), spending_sentence(result.progress))
    if board.criteria and not (asked.json or plan.request.limit):
        board = _beside_the_logged_bot(project, result)
    terminal.show(printed, *board_for_terminal(board), *map(other_scorer_sentence, others), *notes)
    raise typer.Exit(0 if printed.complete and not shortfalls else 1)


def _beside_the_logged_bot(project: Project, result: RunResult) -> Board:
    """Only a reader gets this board. Thresholds and JSON are about the new runs alone."""
    dataset, split = result.plan.dataset, result.plan.request.split
    logged = current_runs(project, dataset, split).get(LOGGED_BOT)
    attempts = [*result.attempts, *([logged.id] if logged else [])]
    return read_board(project, dataset, split, attempts=attempts)


@model_commands.command("check")
def models_check(
    names: Annotated[list[str] | None, typer.Argument(metavar="[MODEL]...")] = None,
) -> None:
    """Try each model once. By default, all of those in answerkey.toml."""
    trials = try_models(current_or_scratch(), names or [])
    terminal.show(trials, trials_table(trials))
    raise typer.Exit(0 if all(each.ok for each in trials) else 1)

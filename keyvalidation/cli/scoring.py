"""The headless runner."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.analysis.board import read_board
from keyvalidation.analysis.label_gates import LabelGate, read_label_gates
from keyvalidation.cli import options
from keyvalidation.cli.base import Json, UsageError, group
from keyvalidation.cli.options import DatasetName, Split, comma_lists, input_file
from keyvalidation.cli.output import terminal, watching
from keyvalidation.datasets.versions import find_dataset
from keyvalidation.errors import require_known
from keyvalidation.inference.judging import find_judges
from keyvalidation.inference.trial import try_models
from keyvalidation.intake.writing import require_table_name
from keyvalidation.labeling.tasks import markers_for
from keyvalidation.reports.blocks import Surface
from keyvalidation.reports.board import board_json, board_summary
from keyvalidation.reports.board_sentences import board_notes
from keyvalidation.reports.run_files import label_shortfalls, shortfall, write_junit, write_replies
from keyvalidation.reports.runs import RunJson, run_warnings
from keyvalidation.reports.sweeps import (
    ForecastJson,
    TrialJson,
    forecast_text,
    skipped_sentence,
    trials_table,
)
from keyvalidation.reports.terminal_advice import deciding_advice
from keyvalidation.runs.asking import forecast_run
from keyvalidation.runs.candidates import find_candidates
from keyvalidation.runs.plan import RunRequest, plan_run, plan_scoring
from keyvalidation.runs.running import RunResult, run_models
from keyvalidation.store.project import Project, project_or_scratch
from keyvalidation.wording import quoted

commands = group()
Waive = Annotated[
    list[str] | None,
    typer.Option(
        metavar="voter|family",
        help="Score a voter, or allow a judge of a candidate's family. Repeats.",
    ),
]
Reason = Annotated[
    str | None, typer.Option(help="For --waive, or for using the held-out rows again.")
]
FailUnder = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1,
        metavar="SHARE",
        help="Exit 1 if an accuracy is below this, with undecided replies as wrong.",
    ),
]
FailUnderLabel = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[METRIC:]LABEL=SHARE",
        help="Exit 1 if a label's recall, or its precision or f1, is below this. * is every label. Repeats.",
    ),
]
Primary = Annotated[
    str | None,
    typer.Option(metavar="METRIC", help="Declare the one metric that `compare` is to test."),
]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a JUnit report.")]
model_commands = group("Try the configured models.")
commands.add_typer(model_commands, name="models")


@commands.command()
def run(
    context: typer.Context,
    dataset: DatasetName,
    model: Annotated[
        list[str] | None,
        typer.Option(help="A name from answerkey.toml, or a LiteLLM model name. Repeats."),
    ] = None,
    python: Annotated[
        str | None, typer.Option(metavar="MODULE:FUNCTION", help="Run your own function.")
    ] = None,
    endpoint: Annotated[
        str | None, typer.Option(metavar="URL", help="Run your own HTTP service.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The run's name on the board.")] = None,
    system: Annotated[str | None, typer.Option(metavar="TEXT", help="A system prompt.")] = None,
    template: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Text with {prompt}, {input}, {context} or {options}."),
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Such as temperature=0. Repeats.")
    ] = None,
    split: Split = "dev",
    primary: Primary = None,
    judge: options.Judges = None,
    max_length: options.MaxLength = None,
    marker: options.Markers = None,
    answer_field: options.AnswerField = None,
    repeats: Annotated[int, typer.Option(help="How often to ask each row.")] = 1,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Only this many rows, for a quick try.")
    ] = None,
    concurrency: Annotated[int | None, typer.Option(help="Calls in flight for each model.")] = None,
    fresh: Annotated[
        bool,
        typer.Option("--fresh", help="Ask every row again, and use no stored reply."),
    ] = False,
    dry_run: options.DryRun = False,
    max_cost: options.MaxCost = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the replies, as `score` reads them.")
    ] = None,
    fail_under: FailUnder = None,
    fail_under_label: FailUnderLabel = None,
    junit: Junit = None,
    waive: Waive = None,
    reason: Reason = None,
    api_base: options.ApiBase = None,
    api_key_env: options.ApiKeyEnv = None,
    _json: Json = False,
) -> None:
    """Ask candidates each row of a frozen dataset, and score their replies."""
    found = find_dataset(dataset, context.obj)
    gates = read_label_gates(found, fail_under_label or ())
    project = project_or_scratch(context.obj)
    if out:
        require_table_name(out)
    shape = {
        "system": system,
        "template": template,
        "parameters": dict(map(_parameter, param or ())) or None,
    }
    access = {"api_base": api_base, "api_key_env": api_key_env, "concurrency": concurrency}
    names = comma_lists(model)
    candidates = find_candidates(project, names, python, endpoint, name, shape, access)
    request = RunRequest(
        split,
        repeats,
        limit=limit,
        fresh=fresh,
        max_cost=max_cost,
        primary=primary,
        max_length=max_length,
        markers=markers_for(marker, answer_field),
    )
    request = _with_terms(request, project, waive, reason, judge)
    plan = plan_run(found, candidates, request)
    if dry_run:
        planned = forecast_run(project, plan)
        terminal.show(ForecastJson.of(planned), forecast_text(planned))
        return
    with watching() as watch:
        result = run_models(project, plan, watch)
    if out and not write_replies(project, result, out):
        terminal.warn([f"This attempt is incomplete, so {out} was left as it was."])
    _finish(project, result, fail_under, gates, junit)


def _with_terms(
    request: RunRequest,
    project: Project,
    waive: list[str] | None,
    reason: str | None,
    judges: list[str] | None,
) -> RunRequest:
    waived = waive or []
    for rule in waived:
        require_known("waive", rule, ("voter", "family"))
    found = find_judges(project, comma_lists(judges))
    return replace(
        request,
        waive_voter="voter" in waived,
        waive_family="family" in waived,
        reason=reason,
        judges=found,
    )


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
    context: typer.Context,
    dataset: DatasetName,
    replies: Annotated[
        Path, typer.Option(metavar="FILE", help="Recorded replies: id, model, reply.")
    ],
    model: Annotated[list[str] | None, typer.Option(help="Score only this model. Repeats.")] = None,
    split: Split = "dev",
    primary: Primary = None,
    judge: options.Judges = None,
    max_length: options.MaxLength = None,
    marker: options.Markers = None,
    answer_field: options.AnswerField = None,
    fail_under: FailUnder = None,
    fail_under_label: FailUnderLabel = None,
    junit: Junit = None,
    waive: Waive = None,
    reason: Reason = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    _json: Json = False,
) -> None:
    """Score replies that were recorded elsewhere."""
    found = find_dataset(dataset, context.obj)
    gates = read_label_gates(found, fail_under_label or ())
    file = input_file(replies, encoding, separator, decimal, sheet)
    project = project_or_scratch(context.obj)
    request = RunRequest(
        split, primary=primary, max_length=max_length, markers=markers_for(marker, answer_field)
    )
    request = _with_terms(request, project, waive, reason, judge)
    with watching() as watch:
        result = run_models(
            project, plan_scoring(project, found, file, request, model or ()), watch
        )
    _finish(project, result, fail_under, gates, junit)


def _finish(
    project: Project,
    result: RunResult,
    fail_under: float | None,
    gates: list[LabelGate],
    junit: Path | None,
) -> None:
    plan = result.plan
    board = read_board(project, plan.dataset, plan.request.split, attempts=result.attempts)
    if junit:
        write_junit(project, result, board, junit, fail_under, gates)
    shortfalls = [said for entry in board.models if (said := shortfall(entry, fail_under))]
    shortfalls += [said for entry in board.models for said in label_shortfalls(entry, gates)]
    warnings = list(run_warnings(result, Surface.TERMINAL))
    terminal.warn(warnings + shortfalls)
    complete = all(entry.complete for entry in board.models)
    terminal.show(
        RunJson.of(board_json(board), result.progress, plan, warnings=warnings, complete=complete),
        *board_summary(board),
        *board_notes(board),
        deciding_advice(board),
        skipped_sentence(plan.skipped_replies),
    )
    raise typer.Exit(0 if complete and not shortfalls else 1)


@model_commands.command("check")
def models_check(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="[MODEL]...")] = None,
    _json: Json = False,
) -> None:
    """Try each model once. By default, all of those in answerkey.toml."""
    trials = try_models(project_or_scratch(context.obj), names or [])
    terminal.show([TrialJson.of(each) for each in trials], trials_table(trials))
    raise typer.Exit(0 if all(each.ok for each in trials) else 1)

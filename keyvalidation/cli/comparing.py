"""The board, and saying how sure a gap is."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.analysis import comparing
from keyvalidation.analysis.board import find_cut, read_board
from keyvalidation.analysis.power import PowerQuestion, estimate_power
from keyvalidation.analysis.trend import read_trend
from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.options import current_or_scratch, current_project, scored_dataset
from keyvalidation.cli.output import terminal
from keyvalidation.errors import AnswerkeyError
from keyvalidation.files import write_whole
from keyvalidation.judges.pair_results import mean_ratings
from keyvalidation.labeling.agreement.rounds import require_position
from keyvalidation.reports.documents import DOCUMENT_FORMATS, format_for
from keyvalidation.reports.output import json_of
from keyvalidation.reports.scores import board as reports
from keyvalidation.reports.scores.board_files import write_board
from keyvalidation.reports.scores.board_sentences import board_notes
from keyvalidation.reports.scores.comparison_files import comparison_document
from keyvalidation.reports.scores.comparisons import compare_json, comparison_blocks, power_sentence
from keyvalidation.reports.scores.runs import attempts_table
from keyvalidation.reports.scores.trend import trend_json, trend_notes, trend_sentence, trend_table
from keyvalidation.reports.terminal_advice import deciding_advice, settling_advice
from keyvalidation.runs.attempts import hide_run, list_attempts, show_attempt
from keyvalidation.stats.estimate import ALPHA
from keyvalidation.wording import quoted

commands = Commands()


@commands.command()
def board(
    dataset: options.DatasetName,
    split: options.Split = "dev",
    out: Annotated[Path | None, Option("Also write it as .md, .csv or .html.", "FILE")] = None,
    finding: Annotated[
        str | None, Option("Cut it by this finding alone.", "QUESTION=ANSWER")
    ] = None,
) -> None:
    """Show every model that has been scored on a dataset."""
    result = read_board(current_or_scratch(), scored_dataset(dataset), split)
    if finding:
        result = replace(result, findings=[find_cut(result, finding)])
    if out:
        write_board(result, out)
    empty = "No model has been scored here. Use `answerkey run` or `answerkey score`."
    terminal.show(
        reports.board_json(result),
        *reports.board_summary(result),
        None if result.models else empty,
        *board_notes(result),
        deciding_advice(result),
        *reports.board_details(result),
        reports.cut_sentence(result, result.findings[0]) if finding else None,
    )


@commands.command()
def runs(
    dataset: options.DatasetName,
    split: options.Split = "dev",
    hide: Annotated[str | None, Option("Take this run off the board.", "MODEL")] = None,
    show: Annotated[int | None, Option("Let its name stand for this attempt.", "ATTEMPT")] = None,
) -> None:
    """List every attempt at a run, and choose which are on the board."""
    if hide is not None and show is not None:
        raise UsageError("Give --hide or --show, not both.")
    found, project = scored_dataset(dataset), current_or_scratch()
    if hide is not None:
        hide_run(project, found, split, hide)
    if show is not None:
        show_attempt(project, found, split, show)
    attempts = list_attempts(project, found, split)
    terminal.show(attempts, attempts_table(attempts))


@commands.command()
def compare(
    dataset: options.DatasetName,
    model: Annotated[str, typer.Argument(metavar="A")],
    others: Annotated[list[str], typer.Argument(metavar="B...")],
    metric: Annotated[
        list[str] | None,
        Option("accuracy, grade, a criterion, stratum:NAME or label:NAME. Repeats."),
    ] = None,
    by_stratum: Annotated[bool, Option("Also in each stratum.")] = False,
    split: options.Split = "dev",
    fail_if_worse: Annotated[
        bool,
        Option("Exit 1 if A is, or may be, significantly worse than a B, or a run is incomplete."),
    ] = False,
    out: Annotated[
        Path | None, Option("Also write one page that anyone can read, as .html or .md.", "FILE")
    ] = None,
) -> None:
    """Compare run A with each B on the same rows. The difference is A less B."""
    written = out and format_for(out, DOCUMENT_FORMATS)
    found, project = scored_dataset(dataset), current_or_scratch()
    result = comparing.compare(project, found, model, others, metric or (), by_stratum, split)
    if out and written:
        write_whole(out, written(comparison_document(project, found, result, split)))
    advice = settling_advice(result.comparisons[0].settling, dataset, split)
    terminal.show(compare_json(result), *comparison_blocks(result, found), *advice)
    raise typer.Exit(fail_if_worse and result.fails)


@commands.command()
def trend(
    task: options.TaskName,
    since: Annotated[int, Option("Start from this version.", "VERSION", min=1)] = 1,
) -> None:
    """Dated dev scores across runs and versions, on the rows that they share."""
    found = read_trend(current_project(), task, since)
    terminal.show(trend_json(found), trend_sentence(found), trend_table(found), *trend_notes(found))


@commands.command()
def power(
    baseline: Annotated[float | None, Option("The accuracy to start from, as 0.75.")] = None,
    difference: Annotated[float | None, Option("The gap to detect, as 0.05.")] = None,
    rows: Annotated[
        int | None, Option("Or give rows, to learn the gap.", min=1, max=10**12)
    ] = None,
    discordance: Annotated[
        float | None, Option("Paired: the share of rows on which the two differ.")
    ] = None,
    pilot: Annotated[
        str | None, Option("Paired: take that share from two runs.", "DATASET")
    ] = None,
    models: Annotated[str | None, Option("The pilot's two runs.", "A,B")] = None,
    win_rate: Annotated[bool, Option("For a win rate against 50%.")] = False,
    ties: Annotated[float, Option("For a win rate: the share of ties.")] = 0,
    alpha: Annotated[float, Option("The chance of a false alarm.")] = ALPHA,
    power_: Annotated[float, Option("The chance of detecting the gap.")] = 0.8,
) -> None:
    """The rows that a difference needs, or the difference that some rows can detect."""
    if pilot:
        if len(names := options.comma_list(models or "")) != 2:
            raise UsageError("--pilot needs its two runs, as --models A,B.")
        found, project = scored_dataset(pilot), current_or_scratch()
        discordance = min(
            comparing.compare(project, found, names[0], names[1:]).comparisons[0].discordance, 1
        )
    question = PowerQuestion(baseline, difference, rows, discordance, win_rate, ties, alpha, power_)
    result = estimate_power(question)
    said = power_sentence(question, result)
    terminal.show(json_of(result, discordance=discordance, sentence=said), said)


@commands.command()
def rank(
    task: options.TaskName,
    judge: Annotated[
        list[str] | None, Option("Rank by this judge's verdicts, not people's labels. Repeats.")
    ] = None,
    control_length: Annotated[bool, Option("Give strengths at equal length.")] = False,
    anchor: Annotated[list[str] | None, Option("A known rating. Repeats.", "MODEL=RATING")] = None,
    ratings: Annotated[str | None, Option("Take the anchors from a rating task.", "TASK")] = None,
) -> None:
    """Order the models of a pairwise task by Bradley–Terry strength."""
    from keyvalidation.analysis.ranking import rank_task
    from keyvalidation.reports.scores.ranking import ranking_blocks, ranking_json, win_table

    project = current_project()
    anchors = (mean_ratings(project, ratings) if ratings else {}) | dict(map(_anchor, anchor or ()))
    result = rank_task(project, task, judge or (), control_length, anchors)
    terminal.show(ranking_json(result), *ranking_blocks(result), win_table(result))


def _anchor(given: str) -> tuple[str, float]:
    model, _, rating = given.rpartition("=")
    try:
        return model, require_position(rating, "interval")
    except AnswerkeyError:
        raise UsageError(
            f"--anchor: {quoted(given)} should be MODEL=RATING, such as small=3.5."
        ) from None

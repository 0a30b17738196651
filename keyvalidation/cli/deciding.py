"""The parts of `audit` that get replies decided."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.analysis.board import read_board
from keyvalidation.analysis.deciding.files import (
    COLUMNS,
    read_decisions,
    replies_to_decide,
    require_no_decisions,
)
from keyvalidation.cli.base import Flag, UsageError
from keyvalidation.cli.output import terminal, watching
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.writing import require_table_name, write_table
from keyvalidation.reports.output import json_of
from keyvalidation.reports.scores.board import board_for_terminal, board_json
from keyvalidation.reports.scores.deciding import (
    decided_sentence,
    decision_warnings,
    judged_sentence,
    to_decide_sentence,
)
from keyvalidation.reports.sweeps import NOTHING_TO_JUDGE, sweep_warnings
from keyvalidation.runs.judged_runs import judge_stored_runs
from keyvalidation.runs.plan import RunRequest
from keyvalidation.store.project import Project


@dataclass(frozen=True)
class DecideFlags:
    """Which open replies to write for people, and where."""

    decide: Annotated[
        str | None, Flag("Write a random N replies a model, or all open ones, for people.", "N|all")
    ] = None
    out: Annotated[Path | None, Flag("The file for --decide.", "FILE")] = None
    blind: Annotated[bool, Flag("In that file, give each answer once, with no model's name.")] = (
        False
    )
    seed: Annotated[int | None, Flag("Draw the sample afresh.", min=-(2**31), max=2**31 - 1)] = None


def write_open_replies(
    project: Project, dataset: FrozenVersion, split: str, flags: DecideFlags, reason: str | None
) -> None:
    decide, out = flags.decide or "", flags.out
    if not (decide == "all" or (decide.isascii() and decide.isdecimal() and len(decide) < 10)):
        raise UsageError("--decide: give the number of replies for each model, or all.")
    if out is None:
        raise UsageError("--decide needs --out FILE, which people then fill in.")
    require_table_name(out)
    require_no_decisions(out)
    size = None if decide == "all" else int(decide)
    lines = replies_to_decide(project, dataset, split, size, flags.seed, flags.blind, reason)
    write_table(out, COLUMNS, lines)
    advice = "Then give it to --decisions." if lines else None
    terminal.show({"path": out, "replies": len(lines)}, to_decide_sentence(len(lines), out), advice)


def take_decisions(
    project: Project, dataset: FrozenVersion, split: str, file: InputFile, judge: str | None
) -> None:
    """Store a file's decisions on replies, and show the board that results."""
    read = read_decisions(project, dataset, split, file, judge)
    terminal.warn(warnings := decision_warnings(read))
    board = read_board(project, dataset, split)
    value = json_of(board_json(board)) | json_of(read, without="tied_count", warnings=warnings)
    terminal.show(value, decided_sentence(read, bool(judge)), *board_for_terminal(board))


def ask_judges(project: Project, dataset: FrozenVersion, request: RunRequest) -> None:
    """Have judges decide the open replies, and show the board that results."""
    with watching() as watch:
        judged = judge_stored_runs(project, dataset, request, watch)
    warnings = sweep_warnings(judged.progress) if judged.answers else [NOTHING_TO_JUDGE]
    terminal.warn(warnings)
    board = read_board(project, dataset, request.split)
    work = {
        "answers": judged.answers,
        "calls": judged.progress.calls,
        "spent": judged.progress.spent,
    }
    value = json_of(board_json(board), warnings=warnings) | work
    terminal.show(
        value, judged_sentence(judged) if judged.answers else None, *board_for_terminal(board)
    )
    raise typer.Exit(1 if judged.progress.failed else 0)

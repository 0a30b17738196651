"""Checking the scorer and the keys."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.analysis import audit as auditing
from keyvalidation.analysis import replay as replaying
from keyvalidation.analysis.board import read_board
from keyvalidation.analysis.deciding.files import read_decisions
from keyvalidation.analysis.deciding.scorer_review import open_scorer_review, scorer_errors
from keyvalidation.analysis.deciding.sheets import replies_to_decide, require_no_decisions
from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError, asked
from keyvalidation.cli.options import current_or_scratch, current_project, scored_dataset
from keyvalidation.cli.output import terminal, watching
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.versions import find_ancestors
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.writing import require_table_name, write_table
from keyvalidation.reports.blocks import Columns, table_of
from keyvalidation.reports.output import json_of, json_of_each
from keyvalidation.reports.scores import audit as reports
from keyvalidation.reports.scores.board import board_for_terminal, board_json
from keyvalidation.reports.scores.deciding import (
    decided_sentence,
    decision_warnings,
    judged_sentence,
    to_decide_sentences,
)
from keyvalidation.reports.scores.runs import moves_table
from keyvalidation.reports.sweeps import NOTHING_TO_JUDGE, sweep_warnings
from keyvalidation.runs import rescoring
from keyvalidation.runs.check_file import Checked, check_file
from keyvalidation.runs.judged_runs import judge_stored_runs
from keyvalidation.runs.request import RunRequest
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project, use_checks_of
from keyvalidation.wording import counted, listed

commands = Commands()
_SHOWN = 10


@commands.command()
def check(
    file: options.File,
    fail_if_unexpected: Annotated[
        bool, Option("Exit 1 if a verdict differs from `expected`.")
    ] = False,
    encoding: options.Encoding = None,
) -> None:
    """Apply checks to replies, from JSON Lines of id, check, reply and, optionally, expected."""
    use_checks_of(None)
    results = check_file(options.input_file(file, encoding))
    columns: Columns[Checked] = {
        "Id": lambda each: each.id,
        "Verdict": lambda each: "undecided" if each.undecided else each.verdict,
        "Answer read": lambda each: each.answer and each.answer[:40],
        "Why": lambda each: each.reason,
    }
    compared = [each for each in results if each.expected]
    missed = [f"{each.id} ({each.expected})" for each in compared if not each.as_expected]
    terminal.show(
        json_of_each(results, without="near by_people"),
        table_of(results, columns),
        f"{len(compared) - len(missed):,} of {len(compared):,} as expected." if compared else None,
        f"Expected otherwise: {listed(missed, 20)}." if missed else None,
    )
    raise typer.Exit(1 if missed and fail_if_unexpected else 0)


@dataclass(frozen=True)
class _ReviewFlags:
    """What people should look at again: keys, or the scorer."""

    review: Annotated[int, Option("Send the N most suspect keys to review.", "N", min=0)] = 0
    to_task: Annotated[
        str | None, Option("Make a task in which people check the scorer.", "TASK")
    ] = None
    sample: Annotated[
        int, Option("Its replies of each sort: suspect, other zeros and credited.", min=1)
    ] = 30
    from_task: Annotated[
        str | None, Option("Give the scorer's error rates from such a task.", "TASK")
    ] = None


@dataclass(frozen=True)
class _DecideFlags:
    """Which open replies to write for people, and where."""

    decide: Annotated[
        str | None,
        Option("Write a random N replies a model, or all open ones, for people.", "N|all"),
    ] = None
    out: Annotated[
        Path | None, Option("The file for --decide. By default, TASK-to-check.csv.", "FILE")
    ] = None
    model: Annotated[
        list[str] | None, Option("On a set with criteria, draw only from this run. Repeats.")
    ] = None
    blind: Annotated[bool, Option("In that file, give each answer once, with no model's name.")] = (
        False
    )
    seed: Annotated[int | None, Option("Draw the sample afresh.", min=-(2**31), max=2**31 - 1)] = (
        None
    )


@commands.command()
def audit(
    dataset: options.DatasetName,
    *,
    doubts: _ReviewFlags,
    to_decide: _DecideFlags,
    decisions: Annotated[
        Path | None, Option("Read decisions: id, model, and correct or each criterion.", "FILE")
    ] = None,
    decided_by: Annotated[
        str | None, Option("They are this judge's verdicts, not people's.", "MODEL")
    ] = None,
    judge: Annotated[
        list[str] | None, Option("Ask a judge about the undecided replies. Repeats.", "MODEL")
    ] = None,
    calls: options.CallFlags,
    waive: options.WaiveFamily = None,
    split: options.Split = "dev",
    reason: options.WaiverOrLedgerReason = None,
    reading: options.ReadFlags,
) -> None:
    """Is this board measuring the scorer, or wrong keys? Have its open replies decided."""
    review, to_task, from_task = doubts.review, doubts.to_task, doubts.from_task
    decide = to_decide.decide
    jobs = {"--decide": decide, "--decisions": decisions, "--judge": judge}
    if sum(map(bool, [*jobs.values(), review or to_task or from_task])) > 1:
        raise UsageError(f"Give only one of {listed(jobs)} and the other jobs at a time.")
    shapes_file = to_decide.out or to_decide.blind or to_decide.model or to_decide.seed is not None
    for flags, is_given, needs, job in (
        ("--out, --model, --blind and --seed", shapes_file, "--decide", decide),
        ("--decided-by", decided_by, "--decisions", decisions),
        (
            "--max-cost, --api-base and --waive",
            waive or calls != options.CallFlags(),
            "--judge",
            judge,
        ),
        ("--split heldout", split != DEV, listed(jobs), any(jobs.values())),
    ):
        if is_given and not job:
            raise UsageError(f"{flags} can be given only with {needs}.")
    found = scored_dataset(dataset)
    if any(jobs.values()):
        project = current_or_scratch()
        if decide:
            return _write_open_replies(project, found, split, to_decide, reason)
        if decisions:
            return _take_decisions(project, found, split, reading.file(decisions), decided_by)
        judges = find_judges(project, options.comma_lists(judge), **calls.access)
        request = RunRequest(
            split, reason=reason, max_cost=calls.max_cost, judges=judges, waive_family=bool(waive)
        )
        return _ask_judges(project, found, request)
    project = current_project() if review or to_task or from_task else current_or_scratch()
    result = auditing.audit(project, found)
    errors = scorer_errors(project, from_task) if from_task else None
    opened = open_scorer_review(project, found, to_task, doubts.sample) if to_task else 0
    sent = auditing.send_to_review(project, found, result.key_evidence[:review]) if review else 0
    done = {"scorer_errors": errors, "sent_to_review": sent, "to_label": opened}
    terminal.show(
        reports.audit_json(result) | done,
        *reports.audit_tables(result),
        reports.suspect_replies_table(result, _SHOWN),
        reports.suspect_keys_table(result, _SHOWN),
        reports.audit_sentence(result),
        reports.scorer_errors_sentence(errors) if errors else None,
        f"{to_task} has {counted(opened, 'reply', 'replies')} to label." if opened else None,
        f"Sent {counted(sent, 'key')} to review." if review else None,
    )
    return None


def _write_open_replies(
    project: Project, dataset: FrozenVersion, split: str, flags: _DecideFlags, reason: str | None
) -> None:
    decide, out = flags.decide or "", flags.out or Path(f"{dataset.task}-to-check.csv")
    if not (decide == "all" or (decide.isascii() and decide.isdecimal() and len(decide) < 10)):
        raise UsageError("--decide: give the number of replies for each model, or all.")
    require_table_name(out)
    require_no_decisions(out, dataset)
    size = None if decide == "all" else int(decide)
    sheet = replies_to_decide(
        project, dataset, split, size, flags.seed, flags.blind, reason, flags.model or ()
    )
    write_table(out, sheet.columns, sheet.lines)
    advice = "Then give it to --decisions." if sheet.lines else None
    printed = {"path": out, "replies": len(sheet.lines)}
    terminal.show(printed, *to_decide_sentences(sheet, out, dataset.path), advice)


def _take_decisions(
    project: Project, dataset: FrozenVersion, split: str, file: InputFile, judge: str | None
) -> None:
    """Store a file's decisions on replies, and show the board that results."""
    read = read_decisions(project, dataset, split, file, judge)
    terminal.warn(warnings := decision_warnings(read))
    board = read_board(project, dataset, split)
    value = json_of(board_json(board)) | json_of(read, without="tied_count", warnings=warnings)
    terminal.show(value, decided_sentence(read, bool(judge)), *board_for_terminal(board))


def _ask_judges(project: Project, dataset: FrozenVersion, request: RunRequest) -> None:
    """Have judges decide the open replies, and show the board that results."""
    with watching() as watch:
        judged = judge_stored_runs(project, dataset, request, watch)
    warnings = sweep_warnings(judged.progress) if judged.answers else [NOTHING_TO_JUDGE]
    terminal.warn(warnings)
    board = read_board(project, dataset, request.split)
    value = json_of(board_json(board), answers=judged.answers, warnings=warnings)
    value |= {"calls": judged.progress.calls, "spent": judged.progress.spent}
    terminal.show(
        value, judged_sentence(judged) if judged.answers else None, *board_for_terminal(board)
    )
    raise typer.Exit(1 if judged.progress.failed else 0)


@commands.command()
def replay(
    dataset: options.DatasetName,
    model: Annotated[str | None, Option("Only this model's replies.")] = None,
    stratum: Annotated[str | None, Option("Only this stratum's rows.")] = None,
    verdict: Annotated[str | None, Option(f"One of {listed(replaying.VERDICTS)}.")] = None,
    row: Annotated[str | None, Option("Only this row.", name="--id")] = None,
    limit: Annotated[int, Option("At most this many replies.", min=1, max=10**9)] = 20,
) -> None:
    """Show raw replies, with the answer that was read marked."""
    found = scored_dataset(dataset)
    shown = replaying.replay(current_or_scratch(), found, model, stratum, verdict, row, limit)
    lines = [_replayed(each) for each in shown] or ["No reply matches."]
    terminal.show(reports.replies_json(shown), *lines)


def _replayed(each: replaying.ReplayedReply) -> str:
    before, answer, after = each.pieces
    reply = f"{before}⟦{answer}⟧{after}" if answer else before + after
    return f"── {reports.reply_title(each)}\n{reply}\n{reports.reply_finding(each)}\n"


@commands.command()
def rescore(
    dataset: options.DatasetName,
    earlier: Annotated[
        str | None, Option("By default, the versions before.", "DATASET", name="--from")
    ] = None,
) -> None:
    """Score stored replies again without a call, and show what moved and why."""
    found = scored_dataset(dataset)
    before = [scored_dataset(earlier)] if earlier else find_ancestors(found, asked.folder)
    project = current_or_scratch()
    moves = rescoring.rescore(project, found, before)
    board = read_board(project, found)
    printed = json_of(board_json(board), moved=moves)
    terminal.show(printed, moves_table(moves), *board_for_terminal(board))

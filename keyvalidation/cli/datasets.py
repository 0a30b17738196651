"""Listing rows, freezing them, and what is done with a frozen version."""

from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.analysis.exported_runs.writing import board_runs
from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError, asked
from keyvalidation.cli.options import (
    current_or_scratch,
    current_project,
    named_dataset,
    scored_dataset,
)
from keyvalidation.cli.output import terminal
from keyvalidation.datasets import diff as diffing
from keyvalidation.datasets import exports
from keyvalidation.datasets.exports.bundle import BoardRuns
from keyvalidation.datasets.gates import GATES
from keyvalidation.datasets.sides import DEFAULT_HELDOUT, FreezeRequest
from keyvalidation.datasets.versions import find_parent
from keyvalidation.intake.writing import require_table_name, write_table
from keyvalidation.projects.listing import AT_A_DESK, STATES, decidable_table, list_rows
from keyvalidation.projects.new_version import make_version
from keyvalidation.reports import datasets as reports
from keyvalidation.reports.blocks import TextTable
from keyvalidation.reports.output import json_of
from keyvalidation.reports.terminal_advice import deciding_file_advice, held_out_advice
from keyvalidation.tasks.ledger import read_ledger
from keyvalidation.validation.review import count_held_out_waiting
from keyvalidation.wording import counted, listed

commands = Commands()


@commands.command()
def freeze(
    task: options.TaskName,
    heldout: Annotated[
        float | None,
        Option(
            f"The share of rows to hold out: at first {DEFAULT_HELDOUT}, and then as last time."
        ),
    ] = None,
    seed: options.Seed = 0,
    waive: Annotated[list[str] | None, Option(f"One of {listed(GATES)}. Repeats.", "GATE")] = None,
    reason: Annotated[str | None, Option("Why; it stays in the dataset and on the board.")] = None,
) -> None:
    """Freeze the accepted rows into the next version."""
    request = FreezeRequest(heldout, seed, waive or (), reason)
    version = make_version(current_project(), task, request)
    made = version.made
    terminal.warn(warnings := reports.version_warnings(version))
    frozen = reports.FreezeJson.of(made, gates=reports.gates_json(made.gates))
    printed = json_of(frozen, carried=version.carried, warnings=warnings)
    terminal.show(
        printed,
        reports.gates_table(made.gates),
        reports.freeze_sentence(made),
        reports.carried_sentence(version),
        options.next_step_line(current_project(), task),
    )


@commands.command()
def verify(dataset: options.DatasetName) -> None:
    """Check every file of a frozen dataset against its hashes."""
    found = named_dataset(dataset).whole()
    facts = {
        name: getattr(found, name) for name in ("dev_only", "path", "task", "digest", "version")
    }
    terminal.show(
        {"verified": True, **facts, **found.manifest["rows"]},
        f"{found.task} v{found.version} is intact. Its digest is {found.digest}",
        "This is a dev-only copy." if found.dev_only else None,
    )


@commands.command()
def rows(
    task: options.TaskName,
    state: Annotated[str | None, Option(f"One of {listed(STATES)}.")] = None,
    out: Annotated[Path | None, Option("Write them as .csv, .tsv or .jsonl.", "FILE")] = None,
    heldout: options.Heldout = False,
    reason: options.LedgerReason = None,
) -> None:
    """List a task's sampled rows. Those that are held out come only with --heldout."""
    if out:
        require_table_name(out)
    project = current_project()
    found = list_rows(project, task, state, heldout, reason)
    advice = None if heldout else held_out_advice(task, count_held_out_waiting(project, task))
    if out:
        write_table(out, *decidable_table(project, task, state, found))
        terminal.show(
            {"rows": len(found), "path": out.absolute()},
            f"Wrote {counted(len(found), 'row')} to {out}.",
            deciding_file_advice(task, out) if state in AT_A_DESK and found else None,
            advice,
        )
        return
    cells = [
        [each.item, each.state, each.stratum, each.labels[:30], each.text[:50]] for each in found
    ]
    table = TextTable(
        ["Item", "State", "Stratum", "Labels", "Text"], cells, if_empty="No row matches."
    )
    terminal.show(found, table, advice)


@commands.command()
def diff(
    first: options.DatasetName,
    second: Annotated[str | None, typer.Argument(metavar="[NEWER]")] = None,
    heldout: options.Heldout = False,
    reason: options.LedgerReason = None,
) -> None:
    """Show what changed between two versions, or since a version's parent."""
    new = named_dataset(second or first)
    old = named_dataset(first) if second else find_parent(new, asked.folder)
    if old is None:
        raise UsageError(f"{new.task} v{new.version} is the first version. Name two to compare.")
    if heldout:
        result = diffing.diff_with_heldout(current_or_scratch(), old, new, reason)
    else:
        result = diffing.diff(old, new)
    terminal.show(result, *reports.diff_blocks(result))


@commands.command()
def export(
    dataset: options.DatasetName,
    format_: Annotated[str, Option(f"One of {listed(exports.FORMATS)}.")],
    out: Annotated[Path, Option("A new or empty folder.", "DIR")],
    split: options.Split = "dev",
    reason: options.LedgerReason = None,
    without_runs: Annotated[bool, Option("Leave the board's runs out of a dev-only copy.")] = False,
) -> None:
    """Write a dataset for another tool, or as a dev-only copy with the board's runs."""

    def runs() -> BoardRuns | None:
        return None if without_runs else board_runs(current_or_scratch(), scored_dataset(dataset))

    found = named_dataset(dataset)
    made = exports.export(current_or_scratch, found, format_, out, split, reason, runs)
    terminal.show(
        made,
        f"Wrote {counted(made.rows, 'row')} to {made.path}. See its README.md.",
        *made.notes,
    )


@commands.command()
def ledger(dataset: options.DatasetName) -> None:
    """Who has used or opened the held-out rows of any version, when and why."""
    entries = read_ledger(current_or_scratch(), named_dataset(dataset).task)
    terminal.show(list(map(reports.use_json, entries)), reports.ledger_table(entries))

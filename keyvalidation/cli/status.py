"""Seeing where tasks stand."""

from collections.abc import Iterator
from typing import Annotated

import typer

from keyvalidation.cli.base import Commands
from keyvalidation.cli.options import current_project
from keyvalidation.cli.output import terminal
from keyvalidation.labeling.tasks import list_tasks
from keyvalidation.projects.status import Status, task_status
from keyvalidation.reports.blocks import Block, TextTable
from keyvalidation.reports.projects import (
    StatusJson,
    counts_table,
    disputed_findings_sentence,
    drift_sentence,
    drift_table,
    next_step,
    status_summary,
)
from keyvalidation.reports.terminal_advice import held_out_advice
from keyvalidation.wording import listed

commands = Commands()


@commands.command()
def status(task: Annotated[str | None, typer.Argument(metavar="[TASK]")] = None) -> None:
    """Say where a task stands, and what to do next. Without TASK, do so for every task."""
    project = current_project()
    if task:
        found = task_status(project, task)
        terminal.show(
            StatusJson.of(found, next=next_step(found)),
            *_status_blocks(found),
            held_out_advice(task, found.held_out_waiting),
        )
        return
    every = [task_status(project, name) for name in list_tasks(project)]
    rows = [
        [each.task, each.kind, each.sampled, each.accepted, next_step(each).sentence]
        for each in every
    ]
    nothing = "There are no tasks yet. Add one with `answerkey task add`."
    table = TextTable(["Task", "Kind", "Sampled", "Accepted", "Next"], rows, if_empty=nothing)
    terminal.show([StatusJson.of(each, next=next_step(each)) for each in every], table)


def _status_blocks(found: Status) -> Iterator[Block]:
    yield from (
        f"{found.task}: {status_summary(found)}",
        counts_table(found),
        disputed_findings_sentence(found),
    )
    if found.late_labels:
        yield f"Labelled differently after being resolved: {listed(found.late_labels)}."
    if found.drift:
        yield from (drift_table(found.drift), drift_sentence(found.drift))
    step = next_step(found)
    yield f"Next: {step.sentence} (answerkey {step.command})"

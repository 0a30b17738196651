"""Seeing where tasks stand."""

from collections.abc import Iterator
from typing import Annotated

import typer

from keyvalidation.cli.base import Commands, asked
from keyvalidation.cli.options import current_project
from keyvalidation.cli.output import terminal
from keyvalidation.labeling.tasks import list_tasks
from keyvalidation.projects.status import Status, task_status
from keyvalidation.reports import projects as reports
from keyvalidation.reports.blocks import Block, TextTable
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
            reports.StatusJson.of(found, next=reports.next_step(found)),
            *_status_blocks(found),
            held_out_advice(task, found.held_out_waiting),
        )
        return
    every = [task_status(project, name) for name in list_tasks(project)]
    rows = [
        [each.task, each.kind, each.sampled, each.accepted, reports.next_step(each).sentence]
        for each in every
    ]
    nothing = "There are no tasks yet. Start one with `answerkey start FILE`."
    table = TextTable(["Task", "Kind", "Sampled", "Accepted", "Next"], rows, if_empty=nothing)
    terminal.show(
        [reports.StatusJson.of(each, next=reports.next_step(each)) for each in every], table
    )


def _status_blocks(found: Status) -> Iterator[Block]:
    yield f"{found.task}: {reports.status_summary(found)}"
    yield from (reports.counts_table(found), reports.disputed_findings_sentence(found))
    if found.late_labels:
        yield f"Labelled differently after being resolved: {listed(found.late_labels)}."
    if found.drift:
        yield from (reports.drift_table(found.drift), reports.drift_sentence(found.drift))
    yield reports.step_line(reports.next_step(found), asked.folder)

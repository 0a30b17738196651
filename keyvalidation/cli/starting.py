"""Starting a task from a file in one step, as Home does."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError, asked
from keyvalidation.cli.item_flags import ColumnFlags, ItemFlags, LogFlags
from keyvalidation.cli.options import comma_list, input_file
from keyvalidation.cli.output import counting, terminal
from keyvalidation.cli.tasks import FormName, KindName
from keyvalidation.datasets.sides import DEFAULT_HELDOUT
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.columns import listed_labels
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.labeling.form_files import form_in
from keyvalidation.projects.items import USUAL_SAMPLE
from keyvalidation.projects.starting import (
    NewTask,
    as_proposed,
    free_annotators,
    preview_start,
    start_task,
)
from keyvalidation.projects.status import task_status
from keyvalidation.reports import intake
from keyvalidation.reports import starting as reports
from keyvalidation.reports.blocks import Surface, TextTable
from keyvalidation.reports.labels.labeling import invitation_text
from keyvalidation.reports.output import json_of
from keyvalidation.reports.projects import next_step, step_line
from keyvalidation.reports.reading import reading_blocks, reading_warnings
from keyvalidation.reports.terminal_advice import starting_again
from keyvalidation.store.project import existing_project, project_or_new, temporary_project
from keyvalidation.wording import listed

commands = Commands()
_NEW_PROJECT = Path("evals")
_WRITTEN = "none, so people write the answer"


@dataclass(frozen=True)
class _TaskFlags:
    """What overrules the guesses about the task."""

    task: Annotated[str | None, Option("Its name. By default, the file's.", "NAME")] = None
    form: FormName = None
    kind: KindName = None
    labels: options.Labels = None
    guideline: options.Guideline = None
    size: Annotated[
        int | None, Option(f"The rows to label. By default {USUAL_SAMPLE}.", name="-n", min=1)
    ] = None
    everything: Annotated[bool, Option("Have every item labelled.", name="--all")] = False
    by: options.SampleBy = None
    people: Annotated[
        str | None, Option("Annotators to add. By default, those that it takes to have two.", "A,B")
    ] = None

    def new_task(self) -> NewTask:
        if self.form and (self.kind or self.labels):
            raise UsageError("Give either --kind, with any --labels, or --form.")
        if self.size and self.everything:
            raise UsageError("Give either -n N or --all.")
        return NewTask(
            self.task or "",
            form_in(input_file(Path(self.form))) if self.form else None,
            listed_labels(self.labels or ""),
            None if self.everything else self.size or USUAL_SAMPLE,
            comma_list(self.people or ""),
            input_file(self.guideline).text() if self.guideline else "",
            self.by,
            self.kind,
        )


@commands.command()
def start(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file, a folder or a zip.")],
    *,
    flags: _TaskFlags,
    dry_run: Annotated[
        bool, Option("Show the guesses and the first row, and keep nothing.")
    ] = False,
    columns: ColumnFlags,
    log: LogFlags,
    skip_bad: options.SkipBad = False,
    item_flags: ItemFlags,
) -> None:
    """Make a task from a file, with its sample and two annotators' links.

    Outside a project it makes one, in the folder that -C names or else in evals.
    """
    items = replace(item_flags.request(file, columns, skip_bad), **vars(log))
    new = flags.new_task()
    if dry_run:
        _preview(new, items, flags.form)
        return
    was_there = existing_project(asked.folder, _NEW_PROJECT) is not None
    with project_or_new(asked.folder, _NEW_PROJECT) as project, counting("rows read") as progress:
        new, items = as_proposed(project, new, items)
        earlier = free_annotators(project)
        is_inside = Path.cwd().is_relative_to(project.root)
        folder = None if is_inside else asked.folder or _NEW_PROJECT
        try:
            started = start_task(project, new, items, progress)
        except AnswerkeyError as error:
            if error.code != "task_exists":
                raise
            again = starting_again(new.name, folder, is_new=False)
            raise UsageError(f"--task: {error} {again}", code=error.code) from None
    imported, sample = started.imported, started.sample
    terminal.warn(warnings := reading_warnings(imported.reading, Surface.TERMINAL))
    chosen = reports.choices_json(new, items, flags.form)
    step = next_step(task_status(project, started.task))
    terminal.show(
        reports.StartJson.of(
            chosen,
            path=str(project.root),
            imported=intake.import_json(imported, warnings),
            sample=intake.sample_json(sample),
            invitations=started.invitations,
            next=step,
        ),
        None if was_there else f"Made a project in {project.root}.",
        _choices_table(new, chosen),
        *reading_blocks(imported.reading),
        starting_again(new.name, folder, is_new=True),
        intake.import_sentence(imported),
        intake.sample_table(sample) if sample.shares[1:] else None,
        intake.sample_sentence(sample, flags.size),
        intake.sample_reach(sample.sampled, DEFAULT_HELDOUT, Surface.TERMINAL),
        f"The rows go to {listed(earlier)}, at the links that they have." if earlier else None,
        *map(invitation_text, started.invitations),
        step_line(step, folder),
    )


def _preview(new: NewTask, items: ImportRequest, form: str | None) -> None:
    with temporary_project(asked.folder) as empty:
        project = existing_project(asked.folder, _NEW_PROJECT) or empty
        new, items = as_proposed(project, new, items)
        reading = preview_start(project, new, items)
    terminal.warn(warnings := reading_warnings(reading, Surface.TERMINAL))
    chosen = reports.choices_json(new, items, form)
    terminal.show(
        json_of(chosen, warnings=warnings),
        _choices_table(new, chosen),
        *reading_blocks(reading),
        "Nothing was kept.",
    )


def _choices_table(new: NewTask, chosen: reports.ChoicesJson) -> TextTable:
    rows = [["Task", chosen.task, "--task"]]
    if start := new.start:
        asked = listed(each.name for each in start.form.questions)
        rows.append(["Form", f"{chosen.form}, with the questions {asked}", "--form"])
    elif chosen.labels:
        rows.append(["Labels", listed(chosen.labels, 6), "--labels"])
    else:
        said = f"none, in a task of the kind {chosen.kind}" if new.kind_name else _WRITTEN
        rows.append(["Labels", said, "--labels"])
    rows += [
        [field.capitalize(), f"the column {column}", f"--{field}"]
        for field, column in chosen.columns.items()
    ]
    if chosen.images:
        rows.append(["Images or PDFs", listed(chosen.images), "--image"])
    return TextTable(["Choice", "Taken", "To change it"], rows)

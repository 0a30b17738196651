"""Putting right a mistake in a task, its imports or its labels."""

from functools import partial
from typing import Annotated, Literal

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.labels import label_commands
from keyvalidation.cli.options import TaskName, current_project
from keyvalidation.cli.output import terminal
from keyvalidation.cli.previews import do_or_preview
from keyvalidation.cli.tasks import task_commands
from keyvalidation.decisions import undo
from keyvalidation.labeling import label_changes
from keyvalidation.labeling.tasks import markers_for
from keyvalidation.projects import imports, task_changes
from keyvalidation.reports import changes as reports
from keyvalidation.reports.output import json_of_each

commands = Commands()
import_commands = commands.group("imports")

Old = Annotated[str, typer.Argument(metavar="OLD")]
New = Annotated[str, typer.Argument(metavar="NEW")]
LabelName = Annotated[str, typer.Argument(metavar="LABEL")]


@task_commands.command("rename")
def task_rename(old: Old, new: New) -> None:
    """Rename a task. Its versions, runs, ledger and history follow."""
    folder = task_changes.rename_task(current_project(), old, new)
    terminal.show(
        {"task": new, "old": old, "folder": folder}, reports.renamed_sentence(old, new, folder)
    )


@task_commands.command("set")
def task_set(
    task: TaskName,
    annotators: Annotated[int | None, Option("Labels for each row.")] = None,
    *,
    marking: options.MarkerFlags,
    no_markers: Annotated[bool, Option("Remove the markers and the answer's field.")] = False,
    show: Annotated[
        list[str] | None, Option("The columns to show, while it has no items. Repeats.", "FIELD")
    ] = None,
    prompts: Annotated[
        Literal["en", "zh"] | None, Option("Their language, while it has no items.")
    ] = None,
    dry_run: options.OnlySay = False,
) -> None:
    """Change a task's settings. Markers that are given replace the earlier ones."""
    markers = markers_for(marking.marker, marking.answer_field) or ([] if no_markers else None)
    wanted = task_changes.TaskSettings(annotators, markers, show, prompts)
    if wanted == task_changes.TaskSettings():
        raise UsageError("Give a setting to change, such as --annotators 3.")
    result = task_changes.configure_task(current_project(), task, wanted, dry_run)
    terminal.show(result, reports.reconfigured_sentence(result, dry_run))


@task_commands.command("archive")
def task_archive(
    task: TaskName, back: Annotated[bool, Option("Bring it back.", name="--undo")] = False
) -> None:
    """Take a task out of annotators' queues and off the home page. Nothing is deleted."""
    task_changes.archive_task(current_project(), task, not back)
    terminal.show(
        {"task": task, "archived": not back}, f"{task} is {'no longer ' if back else ''}archived."
    )


@task_commands.command("delete")
def task_delete(task: TaskName, yes: options.Yes = False) -> None:
    """Delete a task for good, with its items, labels, versions and runs."""
    result = task_changes.delete_task(current_project(), task, dry_run=not yes)
    options.require_yes(yes, reports.deleted_sentence(result, is_plan=True))
    terminal.show(result, reports.deleted_sentence(result))


@import_commands.command("list")
def imports_list(task: TaskName) -> None:
    """List a task's imports, each with its number."""
    found = imports.list_imports(current_project(), task)
    terminal.show(json_of_each(found, without="held"), reports.imports_table(found))


@import_commands.command("undo")
def imports_undo(
    task: TaskName, number: Annotated[int, typer.Argument(metavar="N")], yes: options.Yes = False
) -> None:
    """Take an import's items out. Importing them again brings their labels back."""
    result = imports.undo_import(current_project(), task, number, dry_run=not yes)
    options.require_yes(yes, reports.undone_import_sentence(result, is_plan=True))
    terminal.show(result, reports.undone_import_sentence(result))


@commands.command("undo")
def undo_act(
    task: TaskName,
    number: Annotated[int | None, typer.Argument(metavar="[N]", min=1, max=2**31 - 1)] = None,
    dry_run: options.OnlySay = False,
) -> None:
    """List a task's files, revisions and decisions in bulk, or undo the one with this number."""
    if number is None:
        found = undo.list_acts(current_project(), task)
        terminal.show(reports.dated_json(found), reports.acts_table(found))
        return
    act = partial(undo.undo_act, task_name=task, number=number)
    if what := do_or_preview(task, dry_run, act, "This would undo {}.".format):
        terminal.show({"number": number, "what": what}, f"Undid {what}.")


def _show_change(change: label_changes.LabelChange) -> None:
    terminal.show(change, reports.label_change_sentence(change))


@label_commands.command("rename")
def labels_rename(task: TaskName, old: Old, new: New, question: options.Question = None) -> None:
    """Rename a label, or merge it into NEW if the task has that. Labels and votes stand."""
    _show_change(label_changes.rename_label(current_project(), task, old, new, question))


@label_commands.command("unmerge")
def labels_unmerge(task: TaskName) -> None:
    """Undo the merging of two labels."""
    _show_change(undo.undo_merge(current_project(), task))


@label_commands.command("add")
def labels_add(
    task: TaskName,
    label: LabelName,
    definition: Annotated[str, Option("It is added to the guideline.", "TEXT")] = "",
    question: options.Question = None,
) -> None:
    """Add a label, without a new round. Labels and votes stand."""
    _show_change(label_changes.add_label(current_project(), task, label, definition, question))


@label_commands.command("remove")
def labels_remove(task: TaskName, label: LabelName, question: options.Question = None) -> None:
    """Remove a label that nothing uses."""
    _show_change(label_changes.remove_label(current_project(), task, label, question))

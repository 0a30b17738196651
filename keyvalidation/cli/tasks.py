"""Tasks, their guidelines and their rounds."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.options import TaskName, current_project, input_file
from keyvalidation.cli.output import terminal
from keyvalidation.cli.previews import do_or_preview, undo_hint
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.columns import listed_labels
from keyvalidation.labeling.form_files import (
    STARTING_FORMS,
    form_in,
    form_text,
)
from keyvalidation.labeling.guidelines import current_guideline, revise_guideline
from keyvalidation.labeling.rounds import RoundRows, open_round, start_round, task_rounds
from keyvalidation.labeling.tasks import add_task, markers_for, task_form
from keyvalidation.questions import KINDS
from keyvalidation.reports.labels import labeling as reports
from keyvalidation.wording import counted, listed

commands = Commands()
task_commands = commands.group("task")
guideline_commands = commands.group("guideline")
round_commands = commands.group("round")

Size = Annotated[int | None, Option("At most this many rows: a pilot.", max=2**31 - 1)]
KindName = Annotated[str | None, Option(f"One of {listed(KINDS)}.")]
FormName = Annotated[
    str | None,
    Option(f"Several questions, in TOML. Or a starting form: {listed(STARTING_FORMS)}.", "FILE"),
]


@task_commands.command("add")
def task_add(
    task: TaskName,
    kind: KindName = None,
    labels: options.Labels = None,
    form: FormName = None,
    prompts: Annotated[Literal["en", "zh"], Option("The language of the prompts.")] = "en",
    guideline: options.Guideline = None,
    annotators: Annotated[int, Option("Labels for each row. With 0, imported keys are used.")] = 2,
    *,
    marking: options.MarkerFlags,
    show: Annotated[
        list[str] | None, Option("A column that annotators and models see. Repeats.", "FIELD")
    ] = None,
    pilot: Size = None,
    encoding: options.Encoding = None,
) -> None:
    """Add a task."""
    if bool(form) == bool(kind) or (form and labels):
        raise UsageError("Give either --kind, with any --labels, or --form.")
    given = form_in(input_file(Path(form), encoding)) if form else None
    text = input_file(guideline, encoding).text() if guideline else given.guideline if given else ""
    label_set = listed_labels(labels) if labels else []
    project = current_project()
    markers = markers_for(marking.marker, marking.answer_field)
    kind = given.form.task_kind.name if given else kind or ""
    add_task(
        project,
        task,
        kind,
        label_set,
        text,
        annotators,
        markers,
        show or (),
        pilot,
        given.form if given else None,
        prompts,
    )
    terminal.show({"task": task, "kind": kind}, f"Added {task}. Next: answerkey import {task} FILE")


@task_commands.command("form")
def task_form_(task: TaskName) -> None:
    """Print a task's form, to edit for `guideline revise --form`."""
    if not (form := task_form(current_project(), task)):
        raise AnswerkeyError(f"{task} asks one question, and has no form.", code="does_not_apply")
    terminal.show(form.as_json(), form_text(form))


@guideline_commands.command("show")
def guideline_show(task: TaskName) -> None:
    """Print the current guideline."""
    view = current_guideline(current_project(), task)
    terminal.show(view, view.text)


@guideline_commands.command("revise")
def guideline_revise(
    task: TaskName,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="The new text.")] = None,
    labels: options.Labels = None,
    form: FormName = None,
    rows: Annotated[RoundRows | None, Option("Also start a round on these rows.")] = None,
    size: Size = None,
    yes: options.Relabel = False,
    dry_run: options.OnlySay = False,
    encoding: options.Encoding = None,
) -> None:
    """Make the guideline's next version. New labels or questions always start a new round."""
    if file is None and labels is None and form is None:
        raise UsageError("Give a FILE with the new text, --labels or --form.")
    text = input_file(file, encoding).text() if file else None
    label_set = None if labels is None else listed_labels(labels)
    given = form_in(input_file(Path(form), encoding)) if form else None
    text = (given.guideline or None) if text is None and given else text
    revise = partial(
        revise_guideline,
        task_name=task,
        text=text,
        labels=label_set,
        new_round=rows,
        size=size,
        form=given.form if given else None,
        confirmed=yes or dry_run,
    )
    if not (made := do_or_preview(task, dry_run, revise, reports.revision_plan)):
        return
    if labels and made.new_round and made.new_round.returned and not rows:
        how = "use `labels add` or `labels rename` instead"
        terminal.warn([f"To change one label while the others stand, {how}."])
    terminal.show(made, reports.revision_sentence(made), undo_hint(task, made.act))


@round_commands.command("start")
def round_start(
    task: TaskName,
    rows: Annotated[
        RoundRows, Option("Rows that nobody has seen, the last round's, or all open ones.")
    ] = "fresh",
    size: Size = None,
    dry_run: options.OnlySay = False,
) -> None:
    """End the current round and start the next."""
    starting = partial(start_round, task_name=task, rows=rows, size=size)
    if started := do_or_preview(task, dry_run, starting, lambda _: None):
        terminal.show(started, reports.round_sentence(started), undo_hint(task, started.act))


@round_commands.command("open")
def round_open(task: TaskName) -> None:
    """End a pilot: every open row joins the current round."""
    added = open_round(current_project(), task)
    terminal.show({"added": added}, f"{counted(added, 'row')} joined the round.")


@round_commands.command("list")
def round_list(task: TaskName) -> None:
    """List the rounds, with the agreement that each ended on."""
    rounds = task_rounds(current_project(), task)
    terminal.show(rounds, reports.rounds_table(rounds))

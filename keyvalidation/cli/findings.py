"""What reviewers found and wrote, and the items on which they practise."""

from typing import Annotated

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.options import TaskName, current_project
from keyvalidation.cli.output import terminal
from keyvalidation.intake.columns import listed_labels
from keyvalidation.labeling import known_answers
from keyvalidation.labeling.rounds import RoundRows
from keyvalidation.reports.labels.forms import exercise_blocks
from keyvalidation.reports.labels.labeling import revision_sentence
from keyvalidation.wording import counted

commands = Commands()
known_commands = commands.group(
    "known", "Items with known answers, for practice or to check attention."
)


@commands.command()
def findings(
    task: TaskName,
    rows: Annotated[
        str | None, Option("List the rows with this answer.", "QUESTION=ANSWER")
    ] = None,
    time: Annotated[str | None, Option("When each item was logged.", "COLUMN")] = None,
) -> None:
    """How often each answer occurs in the traffic: overall, by stratum and over time."""
    from keyvalidation.analysis.reviews.findings import RowsWanted, finding_rows, task_findings
    from keyvalidation.analysis.reviews.traffic import watched_traffic
    from keyvalidation.reports.labels import findings as reports
    from keyvalidation.reports.labels.weekly import weekly_blocks, weekly_json

    if rows is None:
        found = task_findings(current_project(), task, time)
        traffic = watched_traffic(current_project(), task)
        value = reports.findings_json(found) | {"traffic": traffic and weekly_json(traffic)}
        terminal.show(
            value, *reports.findings_blocks(found), *weekly_blocks(traffic) if traffic else ()
        )
        return
    question, has_answer, answer = rows.partition("=")
    if not has_answer:
        raise UsageError("--rows takes a question and one of its labels, such as correct=no.")
    listed = finding_rows(
        current_project(), task, RowsWanted(question.strip(), answer.strip()), 10_000
    )
    terminal.show(listed, *reports.found_rows_blocks(listed))


@commands.command()
def steps(
    task: TaskName,
    good: Annotated[bool, Option("Also take the calls of the runs that people passed.")] = False,
    name: Annotated[str | None, Option("Of the new task. By default it is TASK-steps.")] = None,
) -> None:
    """Make tests of the steps that people marked in an agent's runs."""
    from keyvalidation.projects.steps import make_steps
    from keyvalidation.reports.steps import steps_sentences
    from keyvalidation.reports.terminal_advice import judge_advice

    made = make_steps(current_project(), task, good, name)
    then = options.next_step_line(current_project(), made.task)
    judge = judge_advice(made.task) if made.in_words + made.uncorrected else None
    terminal.show(made, *steps_sentences(made), then, judge)


@commands.command()
def notes(
    task: TaskName,
    search: Annotated[str, Option("Only those that hold these.", "WORDS")] = "",
    names: Annotated[
        str | None, Option("Add these labels to --question, and start a round.", "A,B")
    ] = None,
    question: options.Question = None,
    rows: Annotated[RoundRows, Option("The rows of that round.")] = "same",
    yes: options.Relabel = False,
) -> None:
    """Group annotators' notes and free text by likeness, or make labels of the groups."""
    from keyvalidation.analysis.reviews.notes import find_notes, group_notes, name_groups
    from keyvalidation.reports.labels.findings import notes_blocks

    if (names is None) != (question is None):
        raise UsageError("--names and --question go together.")
    if names is not None and question is not None:
        made = name_groups(current_project(), task, question, listed_labels(names), rows, yes)
        terminal.show(made, revision_sentence(made))
        return
    found = group_notes(find_notes(current_project(), task, search))
    terminal.show(found, *notes_blocks(found))


@known_commands.command()
def add(
    task: TaskName,
    file: options.File,
    purpose: Annotated[known_answers.ExercisePurpose, Option("What they are for.", name="--for")],
    reading: options.DecimalReadFlags,
) -> None:
    """Set imported items aside. The file has item, label and why, and for a form, question."""
    count = known_answers.add_exercises(current_project(), task, reading.file(file), purpose)
    terminal.show(
        {"items": count},
        f"Set {counted(count, 'item')} aside for {purpose}, and so out of the set.",
    )


@known_commands.command()
def remove(task: TaskName, item: Annotated[str, typer.Argument(metavar="ITEM")]) -> None:
    """Return an item that nobody has been given yet."""
    known_answers.remove_exercise(current_project(), task, item)
    terminal.show({"removed": item}, f"{item} is an ordinary item again.")


@known_commands.command("list")
def list_(task: TaskName) -> None:
    """List them, with how each annotator did."""
    project = current_project()
    items = known_answers.list_exercises(project, task)
    people = known_answers.exercise_results(project, task)
    terminal.show({"items": items, "people": people}, *exercise_blocks(items, people))

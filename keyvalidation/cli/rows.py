"""Finding rows, reading one's story, and changing them."""

from dataclasses import dataclass, replace
from typing import Annotated

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.options import TaskName, current_project
from keyvalidation.cli.output import terminal
from keyvalidation.errors import AnswerkeyError
from keyvalidation.reports import changes as reports
from keyvalidation.reports.output import json_of, json_of_each
from keyvalidation.reports.rows import found_sentence, rows_table, story_blocks, story_json
from keyvalidation.rows import changes, editing
from keyvalidation.rows.filters import ROW_STATES, ROW_VERDICTS, VOTES, RowFilter
from keyvalidation.rows.finding import ORDERS, find_rows
from keyvalidation.rows.story import open_held_out, row_story
from keyvalidation.wording import counted, listed

commands = Commands()
row_commands = commands.group("row")
drop_commands = commands.group("drops")

ItemId = Annotated[str, typer.Argument(metavar="ID")]
Why = Annotated[str, Option("Why. It stays in the row's story.", "TEXT")]


@dataclass(frozen=True)
class ReplyFlags:
    """The rows behind a figure of the board."""

    model: Annotated[str | None, Option("Only its replies, on the latest version.")] = None
    verdict: Annotated[str | None, Option(f"One of {listed(ROW_VERDICTS)}.")] = None
    fault: Annotated[str | None, Option("What went wrong, as the board names it.")] = None


@dataclass(frozen=True)
class CardFlags:
    """The rows behind a figure of a judge's card."""

    judge: Annotated[str | None, Option("Only rows that measure this judge.", "NAME")] = None
    judged: Annotated[
        str | None, Option("A figure of its card: caught, missed, false alarms, agreed or differs.")
    ] = None
    question: options.Question = None


@row_commands.command()
def find(
    task: TaskName,
    search: Annotated[str | None, typer.Argument(metavar="[WORDS]")] = None,
    state: Annotated[str | None, Option(f"One of {listed(ROW_STATES, 20)}.")] = None,
    stratum: Annotated[str | None, Option("Only this stratum.")] = None,
    label: Annotated[str | None, Option("Only rows with this in their key.")] = None,
    annotator: Annotated[str | None, Option("Only rows that they labelled.", "NAME")] = None,
    vote: Annotated[str | None, Option(f"One of {listed(VOTES)}.")] = None,
    *,
    replies: ReplyFlags,
    card: CardFlags,
    sort: Annotated[
        str, Option(f"One of {listed(ORDERS)}. A minus before it reverses it.")
    ] = ORDERS[0],
    limit: Annotated[int, Option("At most this many.", min=1, max=10_000)] = 50,
) -> None:
    """Search and filter a task's items, sampled or not."""
    wanted = RowFilter(search, state, stratum, label, annotator, vote=vote)
    wanted = replace(wanted, **vars(replies), **vars(card))
    found = find_rows(current_project(), task, wanted, sort, limit=limit)
    printed = json_of(
        found, without="shows_held_out", rows=json_of_each(found.rows, without="input response")
    )
    terminal.show(printed, rows_table(found, wanted), found_sentence(found, wanted))


@row_commands.command()
def show(
    task: TaskName,
    item: ItemId,
    heldout: Annotated[
        bool, Option("If it is held out, open it for an hour, in the ledger.")
    ] = False,
    reason: options.LedgerReason = None,
) -> None:
    """Print a row's story: its source, labels, decisions, ballots, versions and replies."""
    project = current_project()
    try:
        story = row_story(project, task, item)
    except AnswerkeyError as error:
        if not (heldout and error.code == "not_opened"):
            raise
        open_held_out(project, task, item, reason)
        story = row_story(project, task, item)
    terminal.show(story_json(story), *story_blocks(story))


@row_commands.command()
def correct(
    task: TaskName,
    item: ItemId,
    key: Annotated[str, Option("The new key, or a check as JSON.")],
    reason: Why,
    question: options.Question = None,
) -> None:
    """Correct a row's key or check, or its answer to a question, for the next version."""
    changes.correct_key(current_project(), task, item, key, reason, question=question)
    terminal.show({"item": item}, f"Corrected the {'answer' if question else 'key'} of {item}.")


@row_commands.command()
def edit(
    task: TaskName,
    item: ItemId,
    set_: Annotated[list[str], Option("Such as input=Hello. Repeats.", "FIELD=TEXT")],
    reason: Why,
    keep_labels: Annotated[
        bool | None, Option("Whether its labels still hold.", name="--keep-labels/--label-again")
    ] = None,
) -> None:
    """Edit an item's text."""
    if keep_labels is None or not all("=" in each for each in set_):
        raise UsageError(
            "Give each --set as FIELD=TEXT, and either --keep-labels or --label-again."
        )
    texts = dict(each.split("=", 1) for each in set_)
    edited = editing.edit_item(current_project(), task, item, texts, reason, keep_labels)
    terminal.show(json_of(edited, without="is_redo"), reports.edited_sentence(edited))


@row_commands.command("undo-edit")
def undo_edit(task: TaskName, item: ItemId) -> None:
    """Undo an item's last edit, and bring back the labels that it set aside."""
    edited = editing.undo_edit(current_project(), task, item)
    terminal.show(json_of(edited, without="is_redo"), reports.edited_sentence(edited))


@row_commands.command("undo-decision")
def undo_decision(
    task: TaskName, item: ItemId, reason: Why, question: options.Question = None
) -> None:
    """Take back the decision that stands on a row."""
    changes.undo_decision(current_project(), task, item, reason, question=question)
    terminal.show({"item": item}, f"Took back the decision on {item}.")


def _add_change(action: changes.RowAction, help_text: str) -> None:
    @row_commands.command(action, help=help_text)
    def change(
        task: TaskName,
        reason: Why,
        items: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
        number: Annotated[
            int | None, Option("The rows of this import.", "N", name="--import", min=1)
        ] = None,
    ) -> None:
        if bool(items) == bool(number):
            raise UsageError("Name the rows by their ids, or give --import N.")
        changed = changes.change_rows(
            current_project(), task, action, items or RowFilter(imported=str(number)), reason
        )
        terminal.show(changed, reports.changed_rows_sentence(changed))


_add_change("drop", "Leave rows out of the next version. Their labels stay.")
_add_change("restore", "Bring dropped rows back as they were.")
_add_change("review", "Send settled rows to the Review desk.")


@drop_commands.command("list")
def drops_list(task: TaskName) -> None:
    """List the bulk drops that stand, each with its number."""
    drops = changes.bulk_drops(current_project(), task)
    terminal.show(reports.dated_json(drops), reports.drops_table(drops))


@drop_commands.command("undo")
def drops_undo(
    task: TaskName, number: Annotated[int, typer.Argument(metavar="N", min=1, max=2**31 - 1)]
) -> None:
    """Restore the rows of one bulk drop, held-out ones too."""
    rows = changes.undo_bulk_drop(current_project(), task, number)
    terminal.show({"rows": rows}, f"Restored {counted(rows, 'row')}.")

"""Looking after a project: backups, PostgreSQL, workers, history and erasure."""

from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option
from keyvalidation.cli.options import current_project
from keyvalidation.cli.output import terminal
from keyvalidation.inference.worker import work
from keyvalidation.intake.redaction.policy import KINDS
from keyvalidation.projects import backups
from keyvalidation.projects.erasure import forgetting, redacting
from keyvalidation.reports import erasure
from keyvalidation.reports import projects as reports
from keyvalidation.store.history import ACTIONS, read_history
from keyvalidation.wording import listed

commands = Commands()
AnyTask = Annotated[str | None, typer.Argument(metavar="[TASK]")]


@commands.command()
def backup(out: Annotated[Path, Option("A zip file.", "FILE")]) -> None:
    """Write the whole project to one verified file, while it is in use."""
    made = backups.back_up(current_project(), out)
    terminal.show(made, f"Wrote and verified {out}: {reports.contents_of(made)}.")


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    database: options.DatabaseUrl = None,
) -> None:
    """Make a project in a new folder from a backup, and verify it."""
    made = backups.restore(file, folder, database)
    terminal.show(made, f"Restored and verified {reports.contents_of(made)} in {made.path}.")


@commands.command()
def move(url: Annotated[str, typer.Argument(metavar="URL")]) -> None:
    """Move a project from SQLite to an empty PostgreSQL database."""
    made = backups.move_to_postgres(current_project(), url)
    terminal.show(
        made,
        f"Moved and verified {reports.contents_of(made)}. Restart the app; answerkey.db can then be deleted.",
    )


@commands.command(takes_json=False)
def worker(
    concurrency: Annotated[int, Option("Calls in flight, over all models.", min=1, max=1000)] = 32,
) -> None:
    """Make the calls of votes, runs and judges, for a project on PostgreSQL."""
    work(current_project().database, concurrency, terminal.say)


@commands.command()
def history(
    task: AnyTask = None,
    action: Annotated[str | None, Option(f"One of {listed(ACTIONS, 30)}.")] = None,
    who: Annotated[str | None, Option("Only this person's.", "NAME")] = None,
    limit: Annotated[int, Option("At most this many, newest first.", min=1, max=10**9)] = 50,
) -> None:
    """Who labelled, resolved, waived, froze and opened what."""
    found = read_history(current_project(), task, action, who, limit)
    terminal.show(found, reports.history_table(found))


@commands.command()
def forget(
    task: AnyTask = None,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    file: Annotated[
        Path | None, Option("Ids, in a column item or id.", "FILE", name="--from")
    ] = None,
    containing: Annotated[
        str | None, Option("Every item that holds this, in any case.", "TEXT")
    ] = None,
    dry_run: Annotated[bool, Option("Only say what would go.")] = False,
    *,
    reading: options.ReadFlags,
) -> None:
    """Erase items for good, with their labels, notes and replies, and keep them out of later imports.

    To take back a mistaken import, use `imports undo` instead.
    """
    chosen = [*(ids or ()), *(forgetting.ids_in(reading.file(file)) if file else ())]
    result = forgetting.forget(current_project(), task, chosen, containing, dry_run)
    terminal.show(erasure.forgotten_json(result), *erasure.forgotten_lines(result, not dry_run))


@commands.command()
def redact(
    task: options.TaskName,
    kinds: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KINDS]", help=f"Any of {listed(KINDS)}, or all."),
    ] = None,
    redact_pattern: Annotated[
        list[str] | None, Option("More to redact. Repeats.", "NAME=REGEX")
    ] = None,
    dry_run: Annotated[bool, Option("Only say what would change.")] = False,
) -> None:
    """Replace secrets or personal data for good, in a task's items and all that quotes them.

    Labels, decisions, votes and scores stay. Later imports redact the same.
    """
    chosen = options.comma_lists(kinds)
    result = redacting.redact(current_project(), task, chosen, redact_pattern or (), dry_run)
    terminal.show(result, *erasure.redacted_lines(result, not dry_run))

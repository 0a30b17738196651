"""`--dry-run`, for the commands that change many rows."""

from collections.abc import Callable
from typing import TypeVar

from keyvalidation.cli.options import current_project
from keyvalidation.cli.output import terminal
from keyvalidation.store.project import Project

_T = TypeVar("_T")


def do_or_preview(
    task: str, dry_run: bool, act: Callable[[Project], _T], plan: Callable[[_T], str | None]
) -> _T | None:
    """Return the act's result or, after printing what it would do, None."""
    if not dry_run:
        return act(current_project())
    from keyvalidation.projects.previews import preview
    from keyvalidation.reports.changes import preview_sentence

    found = preview(current_project(), task, act)
    said = preview_sentence(found, plan(found.result)) or "No row would change."
    counts = {"before": vars(found.before), "after": vars(found.after)}
    terminal.show(
        counts | {"other_keys": found.other_keys, "sentence": said},
        said,
        "Nothing has changed yet.",
    )
    return None


def undo_hint(task: str, act: int | None) -> str | None:
    return f"To take it back: answerkey undo {task} {act}" if act else None

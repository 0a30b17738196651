"""Next steps that name commands and flags. A page offers a button instead."""

from pathlib import Path
from shlex import join, quote
from typing import TYPE_CHECKING

from keyvalidation.splits import DEV
from keyvalidation.wording import counted

if TYPE_CHECKING:
    from keyvalidation.analysis.board import Board
    from keyvalidation.analysis.settling import Settling

REVISE_THE_GUIDELINE = "Revise the guideline and start a new round."


def deciding_advice(board: "Board") -> str | None:
    from keyvalidation.analysis.board import is_unchecked, needs_deciding, to_check  # load NumPy

    if not (needs_deciding(board) or is_unchecked(board) or to_check(board)):
        return None
    split = "" if board.split == DEV else " --split heldout --reason TEXT"
    audit = f"answerkey audit {board.task}@v{board.version}"
    sample = f"`{audit} --decide 100{split}`"
    if to_check(board):
        return f"To have replies checked, use the button on the Board page, or {sample}."
    if not needs_deciding(board):
        return f"To check these verdicts, have people decide a sample: {sample}."
    judge = (
        f", or ask a judge with `{audit} --judge MODEL{split}`"
        if any(each.undecided for each in board.models)
        else ""
    )
    return f"Decide them on the Decide page, or a sample by file with {sample}{judge}."


def settling_advice(settling: "Settling | None", dataset: str, split: str) -> list[str]:
    held_out = "" if split == DEV else " --split heldout --reason TEXT"
    return [
        f"To draw those of {name}: `answerkey audit {dataset} --decide {size} --model {quote(name)}"
        f"{held_out}`."
        for name, size in (settling.sizes.items() if settling else ())
    ]


def review_advice(task_name: str, rows: int) -> str:
    return (
        f"Next: Decide {counted(rows, 'row')} on the Review page, where the most suspect come first, "
        f"or by file. (answerkey rows {task_name} --state contested --out FILE)"
    )


def judge_advice(task_name: str) -> str:
    return (
        f"To have a judge decide what the rules cannot, add --judge MODEL to `answerkey vote {task_name}`. "
        "Replies that are stored are not asked for again."
    )


def deciding_file_advice(task_name: str, path: Path) -> str:
    return (
        f"Write each row's key or answer under label, or keep or drop under action. "
        f"Then run `answerkey resolve {task_name} --from {quote(str(path))}`."
    )


def held_out_advice(task_name: str, rows: int) -> str | None:
    if not rows:
        return None
    return (
        f"{counted(rows, 'held-out row waits', 'held-out rows wait')} for a decision. List them with "
        f"`answerkey rows {task_name} --heldout --reason TEXT`, and decide them with `resolve --from`."
    )


def watching_advice(task: str, to_label: int, faults: int) -> list[str]:
    steps = {
        f"To have people check the latest week: answerkey watch {task} --label": to_label,
        f"To bring new faults into the next version: answerkey watch {task} --faults": faults,
    }
    return [f"{step} {rows}" for step, rows in steps.items() if rows]


def starting_again(task: str, folder: Path | None, is_new: bool) -> str:
    """Every flag that a start advises needs this first. `folder` is the project's, from outside it.

    An older task may hold people's work, so its command lacks --yes, and first says what would go.
    """
    project = ["-C", str(folder)] if folder else []
    command = join(["answerkey", *project, "task", "delete", task, *["--yes"] * is_new])
    return f"To start it again with other flags, first run `{command}`."

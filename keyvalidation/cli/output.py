"""What commands print. Text goes out as it is: nothing in it is read as markup."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from keyvalidation.cli.base import asked
from keyvalidation.errors import AnswerkeyError
from keyvalidation.reports.blocks import Block, Surface, TextTable, cell_text, drawn
from keyvalidation.reports.output import Output, json_of
from keyvalidation.wording import without_controls

if TYPE_CHECKING:
    from keyvalidation.inference.progress import OnProgress, Progress

_UNLIMITED_WIDTH = 1_000_000
_LONGEST_WORD = 24


def _plain(value: object) -> object:
    """The JSON form of what `json` does not know. A result is printed with all of its fields."""
    if isinstance(value, Output) or is_dataclass(value):
        return json_of(value)
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "tolist"):  # a number from NumPy
        return value.tolist()
    raise TypeError(f"{type(value).__name__} has no JSON form")


class Terminal:
    def show(self, value: object, *lines: Block) -> None:
        """A command's result: `value` with --json, otherwise `lines`."""
        if asked.json:
            print(json.dumps(value, default=_plain, allow_nan=False, indent=2), flush=True)
        else:
            self.say("\n".join(_laid_out(drawn(lines))))

    def tell(self, *lines: Block) -> None:
        """What a person should see before a long wait. A program has no use for it."""
        if not asked.json and (blocks := drawn(lines)):
            self.say("\n".join([*_laid_out(blocks), ""]))

    def say(self, text: str) -> None:
        print(without_controls(text), file=sys.stderr if asked.json else sys.stdout, flush=True)

    def warn(self, warnings: Iterable[str | None]) -> None:
        for warning in filter(None, warnings):
            print(without_controls(f"Warning: {warning}"), file=sys.stderr)

    def fail(self, error: AnswerkeyError) -> None:
        from keyvalidation.reports.errors import error_json, explain

        print(without_controls(explain(error, Surface.TERMINAL)), file=sys.stderr)
        if asked.json:
            self.show(error_json(error))


terminal = Terminal()


def _laid_out(blocks: list[str | TextTable]) -> Iterator[str]:
    """A blank line stands on either side of a table."""
    for before, block in zip([None, *blocks], blocks, strict=False):
        if before and (isinstance(before, TextTable) or isinstance(block, TextTable)):
            yield ""
        if isinstance(block, TextTable):
            yield from filter(None, [block.title, _drawn_table(block)])
        else:
            yield block


def _drawn_table(table: TextTable) -> str:
    """Cells wrap to fit a terminal. Where that would split a figure, or in a pipe, a row is one line."""
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Column, Table

    cells = [list(map(_cell, row)) for row in (table.header, *table.rows)]
    drawing = Table(*(Column(name, overflow="fold") for name in cells[0]), box=None, pad_edge=False)
    for row in cells[1:]:
        drawing.add_row(*row)
    width = _UNLIMITED_WIDTH
    if sys.stdout.isatty():
        longest = [
            min(max(map(cell_len, " ".join(own).split()), default=0), _LONGEST_WORD)
            for own in zip(*cells, strict=False)
        ]
        if sum(longest) + 2 * len(longest) <= (room := Console().width):
            width = room
            for column, least in zip(drawing.columns, longest, strict=True):
                column.min_width = least
    console = Console(width=width, color_system=None, markup=False, emoji=False, highlight=False)
    with console.capture() as capture:
        console.print(drawing)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def _cell(value: object) -> str:
    return without_controls(" ".join(cell_text(value).split()))


@contextmanager
def _bar() -> Iterator[Callable[[int, int | None, str], None]]:
    """A progress bar on standard error, where that is a terminal."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, note: bar.update(
            task, completed=done, total=total, description=note
        )


@contextmanager
def counting(noun: str) -> Iterator[Callable[[int], None]]:
    with _bar() as move:
        yield lambda done: move(done, None, noun)


@contextmanager
def watching() -> Iterator["OnProgress"]:
    from keyvalidation.reports.sweeps import progress_line

    with _bar() as move:

        def watch(progress: "Progress") -> None:
            move(progress.done, progress.total, progress_line(progress))

        try:
            yield watch
        except KeyboardInterrupt:
            terminal.warn(["Stopped. The replies so far are stored; the same command resumes."])
            raise

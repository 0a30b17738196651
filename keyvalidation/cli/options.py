"""Arguments and options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from keyvalidation.cli.base import Option, UsageError, asked
from keyvalidation.cli.output import terminal
from keyvalidation.intake.columns import listed_columns
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import ReadOptions
from keyvalidation.reports.blocks import Surface
from keyvalidation.store.project import Project, open_project, project_or_scratch

if TYPE_CHECKING:
    from keyvalidation.datasets.frozen import FrozenVersion
    from keyvalidation.intake.reading.text import FoundEncoding

TaskName = Annotated[str, typer.Argument(metavar="TASK")]
DatasetName = Annotated[
    str,
    typer.Argument(
        metavar="DATASET", help="A frozen folder, TASK (its latest version) or TASK@v2."
    ),
]
File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A file, a folder of files, or - for standard input.")
]
Seed = Annotated[int, Option("The same seed gives the same draw.", min=-(2**31), max=2**31 - 1)]

Encoding = Annotated[str | None, Option("The file's encoding, where it cannot be told.")]
Labels = Annotated[
    str | None, Option("The labels, a rating's scale from worst to best, or the criteria.", "A,B")
]
SampleBy = Annotated[
    str | None, Option("The strata: a field, or length, script or cluster.", "FIELD")
]
Guideline = Annotated[Path | None, Option("Markdown or plain text.", "FILE")]

Split = Annotated[
    Literal["dev", "heldout"],
    Option("Each run or export of the held-out rows is entered in a ledger."),
]
Heldout = Annotated[
    bool, Option("Include the held-out rows, and enter that in the ledger.", name="--heldout")
]
LedgerReason = Annotated[str | None, Option("For using the held-out rows again.")]
AsIs = Annotated[bool, Option("Go on, although the file looks misread.")]
SkipBad = Annotated[bool, Option("Write bad rows to a file and go on.")]
Judges = Annotated[
    list[str] | None,
    Option("A judge, in place of the version's own or the project's default. Repeats.", "MODEL"),
]
Markers = Annotated[
    list[str] | None, Option('Further text that comes before an answer, such as "A:". Repeats.')
]
WaiveFamily = Annotated[
    Literal["family"] | None, Option("Allow a judge of the family that it judges.")
]
WaiverReason = Annotated[str | None, Option("For --waive.")]
WaiverOrLedgerReason = Annotated[
    str | None, Option("For --waive, or for using the held-out rows again.")
]
MaxLength = Annotated[
    int | None, Option("Judges see only this many characters of each response.", min=1, max=10**9)
]
DatabaseUrl = Annotated[
    str | None, Option("A PostgreSQL database to use in place of SQLite.", "URL")
]
DryRun = Annotated[
    bool, Option("Show a prompt, the number of calls and an estimate.", name="--dry-run")
]
MaxCost = Annotated[float | None, Option("Stop before this command spends more.", "USD")]
Question = Annotated[str | None, Option("One question of the task's form.", "NAME")]
Relabel = Annotated[
    bool, Option("Change a form even if labelled rows must be reviewed again.", name="--yes")
]
OnlySay = Annotated[bool, Option("Only say what would change.", name="--dry-run")]
Yes = Annotated[bool, Option("Go on. Without this, it only says what it would do.", name="--yes")]


@dataclass(frozen=True)
class ReadFlags:
    """How to read a file. Each subclass adds a flag that only some commands take."""

    encoding: Encoding = None
    separator: Annotated[
        str | None, Option('One character, or "tab", where it cannot be told.')
    ] = None
    sheet: Annotated[str | None, Option("The sheet of a workbook to read.")] = None

    def file(self, path: Path) -> InputFile:
        return InputFile(path, ReadOptions(**vars(self)), _say_encoding)


@dataclass(frozen=True)
class DecimalReadFlags(ReadFlags):
    decimal: Annotated[
        Literal["comma", "point"] | None, Option("How the file writes decimals.")
    ] = None


@dataclass(frozen=True)
class AllReadFlags(DecimalReadFlags):
    no_header: Annotated[bool, Option("The first row is data. The columns are named 1, 2, 3…")] = (
        False
    )


@dataclass(frozen=True)
class CallFlags:
    """Where a command's model calls go, and what they may cost."""

    max_cost: MaxCost = None
    api_base: Annotated[
        str | None, Option("The server of every model named here, judges too.", "URL")
    ] = None
    api_key_env: Annotated[
        str | None, Option("The environment variable that holds their API key.", "NAME")
    ] = None

    @property
    def access(self) -> dict[str, str | None]:
        return {"api_base": self.api_base, "api_key_env": self.api_key_env}


@dataclass(frozen=True)
class MarkerFlags:
    """Where a reply holds its answer."""

    marker: Markers = None
    answer_field: Annotated[
        str | None,
        Option("The field of a JSON reply that holds the answer, such as intent.", "PATH"),
    ] = None


def column(field: str) -> typer.models.OptionInfo:
    """Make the option that names the column of a field."""
    flags = dict.fromkeys([f"--{field.replace('_', '-')}", f"--{field}"])
    option: typer.models.OptionInfo = typer.Option(
        *flags, metavar="COLUMN", help=f"The column or path that holds {field}."
    )
    return option


def current_project() -> Project:
    """Open the project that -C names, or the one that holds the working directory."""
    return open_project(asked.folder)


def current_or_scratch() -> Project:
    """Open the current project, or where there is none, a scratch folder for replies."""
    return project_or_scratch(asked.folder)


def next_step_line(project: Project, task: str) -> str | None:
    """Say what the task needs next. Finding that out takes a moment, which --json does not spend."""
    if asked.json:
        return None
    from keyvalidation.projects.status import task_status  # which loads the statistics
    from keyvalidation.reports.projects import next_step, step_line

    return step_line(next_step(task_status(project, task)), asked.folder)


def named_dataset(reference: str) -> "FrozenVersion":
    """Open the frozen version that a DATASET argument names."""
    from keyvalidation.datasets.versions import find_dataset  # which loads every check

    return find_dataset(reference, asked.folder)


def scored_dataset(reference: str) -> "FrozenVersion":
    """Open a dataset for work with its runs. Those that a dev-only copy carries join the board here."""
    from keyvalidation.analysis.exported_runs import entering

    dataset = named_dataset(reference)
    is_a_copy = entering.is_foreign_copy(dataset)
    if is_a_copy and not entering.enter_exported_runs(current_or_scratch(), dataset):
        why = (
            f"this project has another task named {dataset.task}. Use the copy outside the project"
        )
        terminal.warn([f"The runs in {dataset.path} are left out, because {why}."])
    return dataset


def input_file(path: Path, encoding: str | None = None) -> InputFile:
    return ReadFlags(encoding).file(path)


def _say_encoding(name: str, encoding: "FoundEncoding") -> None:
    from keyvalidation.reports.intake import encoding_notice  # which loads every log format

    terminal.warn([encoding_notice(name, encoding, Surface.TERMINAL)])


comma_list = listed_columns


def comma_lists(given: list[str] | None) -> list[str]:
    """Join the lists of a flag that repeats, and takes a list each time."""
    return [name for text in given or () for name in comma_list(text)]


def require_yes(yes: bool, plan: str) -> None:
    if not yes:
        raise UsageError(f"{plan} Nothing has changed yet. To go on, give --yes.")

"""Importing items and sampling them."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.item_flags import ColumnFlags, ItemFlags, LogFlags
from keyvalidation.cli.options import TaskName, column, current_project
from keyvalidation.cli.output import counting, terminal
from keyvalidation.datasets.sides import DEFAULT_HELDOUT
from keyvalidation.intake.sampling import DEFAULT_CLUSTERS, SampleRequest
from keyvalidation.labeling.label_files import LabelSource
from keyvalidation.projects.guessing import wanted_by, with_guesses
from keyvalidation.projects.items import (
    USUAL_SAMPLE,
    import_items,
    preview_sample,
    sample_task,
    usual_sample_size,
)
from keyvalidation.projects.shrinking import shrink_sample
from keyvalidation.reports import intake as reports
from keyvalidation.reports.blocks import Surface
from keyvalidation.reports.changes import shrunk_sentence
from keyvalidation.reports.output import json_of
from keyvalidation.reports.reading import guesses_sentence, reading_blocks, reading_warnings

commands = Commands()


@dataclass(frozen=True)
class _ColumnsWithModels(ColumnFlags):
    model_a: Annotated[str | None, column("model_a")] = None
    model_b: Annotated[str | None, column("model_b")] = None
    model: Annotated[str | None, column("model")] = None


@commands.command("import")
def import_(
    task: TaskName,
    file: options.File,
    columns: _ColumnsWithModels,
    log: LogFlags,
    items: ItemFlags,
    dry_run: Annotated[bool, Option("Show how the file is read, and import nothing.")] = False,
    source: Annotated[LabelSource, Option("Who made the labels in such an export.")] = "imported",
    pairs: Annotated[
        int | None,
        Option("Build up to N pairs from rows of input, model and response.", "N", min=1),
    ] = None,
    seed: options.Seed = 0,
    skip_bad: options.SkipBad = False,
) -> None:
    """Import items from a file: all of it, or nothing."""
    request = items.request(file, columns, skip_bad)
    request = replace(request, as_is=items.as_is or dry_run, reuses_recipe=not items.shape.recipe)
    request = replace(request, pairs=pairs, seed=seed, **vars(log))
    waiting = f"Another import into {task} is under way. This one will follow it."
    say_once = cache(lambda: terminal.warn([waiting]))
    project = current_project()
    with counting("rows read") as progress:
        result, guessed = with_guesses(
            request,
            wanted_by(project, task),
            lambda each: import_items(project, task, each, source, progress, dry_run, say_once),
        )
    terminal.warn(warnings := reading_warnings(result.reading, Surface.TERMINAL))
    if result.reading.stop and not items.as_is:  # a dry run shows what the import would stop at
        terminal.tell(*reading_blocks(result.reading), guesses_sentence(guessed))
        raise result.reading.stop
    terminal.show(
        json_of(reports.import_json(result, warnings), guessed=guessed),
        *reading_blocks(result.reading),
        guesses_sentence(guessed),
        reports.import_sentence(result, dry_run),
        None if dry_run else options.next_step_line(project, task),
    )


@commands.command()
def sample(
    task: TaskName,
    size: Annotated[
        int | None,
        Option(
            f"The rows to have in all. At first, {USUAL_SAMPLE} by default.",
            name="-n",
            min=1,
        ),
    ] = None,
    everything: Annotated[bool, Option("Take every item.", name="--all")] = False,
    by: options.SampleBy = None,
    seed: options.Seed = 0,
    oversample: Annotated[
        float, Option("Treat the long tail as this many times its traffic.")
    ] = 1.0,
    clusters: Annotated[int, Option("For --by cluster.", min=2, max=100)] = DEFAULT_CLUSTERS,
    draw: Annotated[
        str | None,
        Option(
            "Give each distinct input a chance by its traffic, which is the default, or the same chance.",
            "traffic|even",
        ),
    ] = None,
    stratum: Annotated[
        str | None, Option("Top up this stratum alone. -n is then its own total.", "NAME")
    ] = None,
    shrink: Annotated[bool, Option("Take unlabelled rows out, down to -n.")] = False,
    dry_run: Annotated[bool, Option("Show the strata, and draw nothing.")] = False,
) -> None:
    """Draw a stratified random sample, top one up, or shrink it."""
    if (size and everything) or (stratum and not (size or everything)):
        raise UsageError("Say how many rows to sample, with either -n N or --all.")
    if shrink:
        if size is None or stratum or by or draw:
            raise UsageError("--shrink takes -n N, and no flag about drawing.")
        shrunk = shrink_sample(current_project(), task, size, dry_run)
        terminal.show(shrunk, shrunk_sentence(shrunk, dry_run))
        return
    act = preview_sample if dry_run else sample_task
    project = current_project()
    rows = None if everything else size or usual_sample_size(project, task, by)
    result = act(project, task, SampleRequest(rows, by, seed, oversample, clusters, draw, stratum))
    terminal.show(
        reports.sample_json(result, dry_run),
        reports.sample_table(result),
        "Nothing was drawn."
        if dry_run
        else reports.sample_sentence(result, None if stratum else size),
        reports.sample_reach(result.sampled, DEFAULT_HELDOUT, Surface.TERMINAL),
        None if dry_run else options.next_step_line(project, task),
    )

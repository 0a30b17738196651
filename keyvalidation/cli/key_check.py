"""Checking the keys of a file in one step."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError, asked
from keyvalidation.cli.item_flags import ColumnFlags, ItemFlags
from keyvalidation.cli.options import input_file
from keyvalidation.cli.output import terminal
from keyvalidation.cli.voting import VoteFlags, hold_watched_vote
from keyvalidation.files import write_sparing
from keyvalidation.inference.budget import Forecast
from keyvalidation.intake.columns import listed_labels
from keyvalidation.intake.first_row import Reading
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.rewriting import keeps_format
from keyvalidation.labeling.tasks import markers_for
from keyvalidation.projects.guessing import Wanted, with_guesses
from keyvalidation.projects.key_checks import (
    KeyCheckRequest,
    PreparedCheck,
    forecast_check,
    has_own_form,
    prepare_check,
)
from keyvalidation.projects.key_findings import KeyFindings, KeyStatus
from keyvalidation.projects.proposals import FileJob
from keyvalidation.projects.returned_files import findings_to_return
from keyvalidation.reports.blocks import Block, Surface
from keyvalidation.reports.keys import key_check as reports
from keyvalidation.reports.keys.key_check_files import (
    checked_copy,
    html_report,
    name_of_copy,
    plain_stem,
    report_beside,
    require_outputs,
)
from keyvalidation.reports.keys.voting import (
    further_models_sentence,
    vote_warnings,
    without_images_sentence,
)
from keyvalidation.reports.output import json_of
from keyvalidation.reports.reading import guesses_sentence, reading_blocks, reading_warnings
from keyvalidation.reports.sweeps import forecast_text
from keyvalidation.store.project import Project, existing_project, project_or_new
from keyvalidation.validation.challenges import challenge_doubted
from keyvalidation.wording import counted, dollars

commands = Commands()
_SHOWN = 10
_WRITTEN = ".checked-files"  # the hashes of what checks have written, which may be written over


@commands.command("check-keys")
def check_keys(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Questions with their keys.")],
    *,
    out: Annotated[
        Path | None,
        Option("The checked copy. For test.csv, it is test.checked.csv by default.", "FILE"),
    ] = None,
    report: Annotated[
        Path | None, Option("The HTML report. By default it goes beside --out.", "FILE")
    ] = None,
    voting: VoteFlags,
    kind: Annotated[str | None, Option("By default answer, or with --labels, label.")] = None,
    labels: options.Labels = None,
    guideline: options.Guideline = None,
    marker: options.Markers = None,
    columns: ColumnFlags,
    skip_bad: Annotated[bool, Option("Go on, however many rows cannot be read.")] = False,
    heldout: options.Heldout = False,
    item_flags: ItemFlags,
) -> None:
    """Have three models test the keys of a file, and write it back with what they found."""
    if not voting.models:
        raise UsageError("Name the three models that test the keys, as in --models A,B,C.")
    items = item_flags.request(file, columns, skip_bad)
    items = replace(items, file=items.file.sole_table())
    text = input_file(guideline).text() if guideline else ""
    request = KeyCheckRequest(
        items, kind, listed_labels(labels or ""), text, markers_for(marker, None)
    )
    vote = voting.request(options.ReadFlags())  # the reading flags are about FILE alone
    beside = _project_beside(out or Path(name_of_copy(items.file.name, True)))
    read = [each for each in (voting.replies, guideline) if each]

    def outputs(trial: ImportRequest) -> tuple[Path, Path]:
        is_own = has_own_form(replace(request, items=trial))
        copy = out or Path(name_of_copy(trial.file.name, is_own))
        page = report or copy.parent / report_beside(copy.name)
        require_outputs(trial.file, is_own, copy, page, read)
        return copy, page

    def forecast(trial: ImportRequest) -> tuple[Reading, Forecast]:
        outputs(trial)
        lenient = replace(request, items=replace(trial, as_is=True))
        stored = existing_project(asked.folder, beside)
        return forecast_check(stored, asked.folder, lenient, vote, voting.calls.max_cost)

    def prepare(trial: ImportRequest) -> tuple[Project, PreparedCheck, tuple[Path, Path]]:
        paths = outputs(trial)
        with project_or_new(asked.folder, beside) as project:
            wanted = replace(request, items=trial)
            return project, prepare_check(project, wanted, vote, voting.calls.max_cost), paths

    sought = Wanted(FileJob.CHECK_KEYS, bool(request.labels))
    if voting.dry_run:
        (reading, plan), guessed = with_guesses(items, sought, forecast)
        terminal.warn(reading_warnings(reading, Surface.TERMINAL))
        shown = [*reading_blocks(reading), guesses_sentence(guessed)]
        if reading.stop and not items.as_is:  # it shows what the check would stop at
            terminal.tell(*shown)
            raise reading.stop
        terminal.show(json_of(plan, guessed=guessed), *shown, forecast_text(plan))
        return
    (project, prepared, (out, report)), guessed = with_guesses(items, sought, prepare)
    terminal.warn(doubts := reading_warnings(prepared.reading, Surface.TERMINAL))
    terminal.tell(
        *reading_blocks(prepared.reading),
        guesses_sentence(guessed),
        reports.carried_sentence(prepared.carried_over),
    )
    result = hold_watched_vote(project, prepared.task, vote, voting.calls.max_cost)
    if voting.review_kept:
        challenge_doubted(project, prepared.task)
    is_whole = keeps_format(items.file, out.name)
    with findings_to_return(
        project, prepared.task, prepared.items, heldout, voting.reason, other_sheets=is_whole
    ) as found:
        copy, page = checked_copy(found, out.name), html_report(project, found)
    warnings = [
        *vote_warnings(result),
        *reports.check_warnings(found),
        *copy.warnings,
        *reports.held_out_warnings(found, "--heldout"),
    ]
    for path, data in ((out, copy.data), (report, page)):
        if spared := write_sparing(path, data, project.root / _WRITTEN):
            warnings.append(
                f"{path} was not as a check left it, so what it held is now in {spared}."
            )
    terminal.warn(warnings)
    paths = {"folder": project.root, "out": out, "report": report}
    spent = f"{counted(result.progress.calls, 'call')} cost {dollars(result.progress.spent)}, where known."
    printed = reports.KeyCheckJson.of(
        result.progress, result, **reports.check_fields(found), **paths, warnings=doubts + warnings
    )
    terminal.show(
        json_of(printed, guessed=guessed),
        reports.suspects_table(found, _SHOWN),
        reports.check_sentence(found),
        *reports.check_notes(found),
        reports.other_sheets_sentence(found),
        reports.flat_sentence(found),
        further_models_sentence(result),
        without_images_sentence(result.without_images),
        spent if result.progress.calls else None,
        f"Wrote {out} and {report}.",
        _next_step(found, project.root),
    )
    raise typer.Exit(int(result.falls_short))


def _project_beside(copy: Path) -> Path:
    return copy.parent / f"{plain_stem(copy.name)}.answerkey"


def _next_step(found: KeyFindings, folder: Path) -> Block:
    if found.counts[KeyStatus.INCOMPLETE]:
        return "The check is incomplete. Run the same command again to finish it."
    if not found.suspects:
        return None
    return (
        f"To review, run `answerkey -C {shlex.quote(str(folder))} serve`, and open Check keys for the "
        f"task {found.task}. Running this command again then writes your corrections into the copy."
    )

"""Fresh rows that no model has seen, and tests of whether one has seen yours."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.options import current_or_scratch, current_project, named_dataset
from keyvalidation.cli.output import counting, terminal, watching
from keyvalidation.contamination import findings
from keyvalidation.contamination.corpus import Corpus
from keyvalidation.contamination.overlap import corpus_overlap, split_overlap
from keyvalidation.contamination.probing import Probe, forecast_probe, probe_model
from keyvalidation.errors import require_known
from keyvalidation.files import staged
from keyvalidation.grounding.puzzles import STRATA
from keyvalidation.grounding.rows import MAX_LENGTH, Recipe, generate
from keyvalidation.reports.output import json_of, json_of_each
from keyvalidation.reports.scores import contamination as reports
from keyvalidation.reports.sweeps import forecast_text, sweep_warnings
from keyvalidation.wording import counted, listed

commands = Commands()
generate_commands = commands.group("generate")
_LONG = 8000


@generate_commands.command("numeric-grounding")
def numeric_grounding(
    out: Annotated[Path, Option("JSON Lines, for an answer task.", "FILE")],
    rows: Annotated[int, Option("In all. The strata take turns.", min=1, max=10**7)] = 150,
    seed: options.Seed = 0,
    language: Annotated[Literal["en", "zh"], Option("English or Chinese.")] = "en",
    stratum: Annotated[
        list[str] | None, Option(f"Only this one of {listed(STRATA)}. Repeats.")
    ] = None,
    form: Annotated[
        Literal["paragraph", "document", "table"], Option("How the facts are laid out.")
    ] = "paragraph",
    length: Annotated[
        int | None,
        Option(f"Pad to this many characters; a document has {_LONG:,}.", min=0, max=MAX_LENGTH),
    ] = None,
    position: Annotated[float, Option("Where the facts stand, from 0 to 1.")] = 0.5,
) -> None:
    """Rows that ask whether a model answers only from the numbers in its context."""
    strata = options.comma_lists(stratum) or list(STRATA)
    for name in strata:
        require_known("stratum", name, STRATA)
    if not 0 <= position <= 1:
        raise UsageError("--position runs from 0, the start, to 1, the end.")
    usual = _LONG if form == "document" else 0
    recipe = Recipe(seed, language, strata, form, usual if length is None else length, position)
    with staged(out) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(
            json.dumps(row, ensure_ascii=False) + "\n" for row in generate(recipe, rows)
        )
    terminal.show({"rows": rows, "path": out.absolute()}, f"Wrote {counted(rows, 'row')} to {out}.")


@dataclass(frozen=True)
class _ProbeFlags:
    """Which model is tested, and on which rows."""

    model: Annotated[str | None, Option("Test this model by continuation and variants.")] = None
    writer: Annotated[str | None, Option("Also have this one paraphrase rows.", "MODEL")] = None
    translate: Annotated[str | None, Option("And translate them.", "LANGUAGE")] = None
    voters: Annotated[str | None, Option("They test the rewritten rows' keys.", "A,B,C")] = None
    limit: Annotated[int | None, Option("Test the model on only this many rows.", min=1)] = None
    seed: options.Seed = 0
    dry_run: options.DryRun = False

    def probe(self, calls: options.CallFlags) -> Probe | None:
        if not self.model:
            if self.writer or self.voters or self.translate or self.dry_run:
                raise UsageError("Name the model to test, with --model.")
            return None
        voters, rows = options.comma_list(self.voters or ""), (self.limit, self.seed)
        return Probe(self.model, self.writer, voters, self.translate, *rows, **vars(calls))


@commands.command()
def contamination(
    dataset: options.DatasetName,
    *,
    corpus: Annotated[
        list[Path] | None,
        Option("A file or folder: training data, prompts, anything. Repeats.", "PATH"),
    ] = None,
    probing: _ProbeFlags,
    leave_out: Annotated[bool, Option("Drop the flagged rows from the next version.")] = False,
    fail_if_flagged: Annotated[
        bool, Option("Exit 1 if any test is, or if the model could not be tested.")
    ] = False,
    calls: options.CallFlags,
    encoding: options.Encoding = None,
) -> None:
    """Look for a dataset's rows in a corpus, across its split and in a model's memory."""
    found = named_dataset(dataset)
    project = current_project() if leave_out else current_or_scratch()
    probe = probing.probe(calls)
    if probe and probing.dry_run:
        planned = forecast_probe(project, found, probe)
        terminal.show(planned, forecast_text(planned))
        return
    with counting("characters read") as progress:
        searches = [
            corpus_overlap(found, Corpus(path, encoding), progress) for path in corpus or ()
        ]
    for finding in filter(None, [split_overlap(found), *searches]):
        findings.keep_finding(project, found, finding)
    is_incomplete = False
    if probe:
        with watching() as watch:
            probed = probe_model(project, found, probe, watch)
        terminal.warn(sweep_warnings(probed.progress))
        is_incomplete = probed.progress.failed > 0 or (fail_if_flagged and probed.is_untested)
    report = findings.read_results(project, found)
    untested = "Nothing has been tested. Name a corpus with --corpus, or a model with --model."
    said = reports.findings_sentence(report.findings)
    dropped = findings.leave_out(project, found) if leave_out else 0
    tests = json_of_each(report.findings, without="source")
    terminal.show(
        json_of(report, findings=tests, left_out=dropped, limits=reports.LIMITS, sentence=said),
        *([said, *reports.contamination_blocks(report)] if report.findings else [untested]),
        f"Dropped {counted(dropped, 'row')}. Freeze {found.task} again to leave them out."
        if leave_out
        else None,
    )
    raise typer.Exit(
        int(is_incomplete or (fail_if_flagged and any(each.flagged for each in report.findings)))
    )

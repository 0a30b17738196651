"""Model judges."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.options import (
    comma_list,
    current_or_scratch,
    current_project,
    scored_dataset,
)
from keyvalidation.cli.output import terminal, watching
from keyvalidation.cli.shape_flags import VerdictFlags
from keyvalidation.grading.judging.items import JudgeRequest, forecast_judging, judge_task
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.grading.judging.recorded import import_verdicts
from keyvalidation.judges.paired_runs import pair_runs
from keyvalidation.reports.sweeps import forecast_text, spending_sentence

commands = Commands()


@dataclass(frozen=True)
class AskingFlags:
    """How the models that judge are asked."""

    every: Annotated[bool, Option("Every item, not only the sampled ones.", name="--all")] = False
    max_length: options.MaxLength = None
    waive: options.WaiveFamily = None


@dataclass(frozen=True)
class TuningFlags:
    """What to do with a judge that has a card."""

    compare: Annotated[
        str | None, Option("Compare two judges, or versions such as NAME@2,NAME@1.", "A,B")
    ] = None
    tune: Annotated[
        str | None, Option("Read its mistakes or, with the next flags, try a new version.", "NAME")
    ] = None
    instructions: Annotated[Path | None, Option("The new version's instructions.", "FILE")] = None
    example: Annotated[
        list[str] | None, Option("A tuning row to show it, as ID or ID=REASON. Repeats.", "ID")
    ] = None
    drop_example: Annotated[list[str] | None, Option("One to take away. Repeats.", "ID")] = None
    improve: Annotated[
        str | None, Option("Have a model mend it, by default for at most $2.", "NAME")
    ] = None
    writer: Annotated[str | None, Option("That model, if not the judge's own.", "MODEL")] = None
    confirm: Annotated[
        str | None, Option("Measure it on the held-out rows, through the ledger.", "NAME")
    ] = None
    use: Annotated[str | None, Option("Keep a version, or go back to one.", "NAME@VERSION")] = None
    choose: Annotated[str | None, Option("The judge that freezes take.", "NAME")] = None
    no_choice: Annotated[bool, Option("Take that choice back.", name="--no-choice")] = False

    @property
    def mends(self) -> bool:
        return bool(self.instructions or self.example or self.drop_example)

    def check(self, asks: bool, reads: bool, dry_run: bool) -> None:
        own = (self.compare, self.tune, self.improve, self.confirm, self.use, self.choose)
        if sum([asks, reads, self.no_choice, *(each is not None for each in own)]) > 1:
            raise UsageError(
                "Give only one of --models, --verdicts, --compare, --tune, --improve, --confirm, "
                "--use, --choose and --no-choice."
            )
        if (self.mends and self.tune is None) or (self.writer and self.improve is None):
            raise UsageError(
                "--instructions, --example and --drop-example go with --tune NAME, and --writer "
                "with --improve NAME."
            )
        if dry_run and not (asks or self.mends or self.improve is not None):
            raise UsageError("--dry-run goes with --models, --improve or a new version to try.")


@commands.command()
def judge(
    task: Annotated[str, typer.Argument(metavar="TASK|DATASET")],
    *,
    models: Annotated[str | None, Option("The models that judge.", "A,B")] = None,
    recorded: VerdictFlags,
    runs: Annotated[str | None, Option("Judge two runs of a DATASET.", "A,B")] = None,
    asking: AskingFlags,
    question: options.Question = None,
    tuning: TuningFlags,
    reason: options.WaiverOrLedgerReason = None,
    dry_run: options.DryRun = False,
    calls: options.CallFlags,
    reading: options.AllReadFlags,
) -> None:
    """Have models judge responses, see how far they can be trusted, and improve or choose one."""
    from keyvalidation.cli import judge_tuning
    from keyvalidation.judges.assessment import assess_judges
    from keyvalidation.judges.trying import JudgeCalls
    from keyvalidation.judges.versions import choose_judge, next_freeze, use_version
    from keyvalidation.reports.scores.judges import judge_blocks, judges_json, judging_warnings

    def calls_to(name: str) -> JudgeCalls:
        return JudgeCalls(name, question, calls.max_cost, calls.access)

    verdicts = recorded.verdicts
    tuning.check(models is not None, bool(verdicts), dry_run)
    project = current_project() if runs is None else current_or_scratch()
    if runs is not None:
        task = pair_runs(project, scored_dataset(task), comma_list(runs))
    if tuning.compare is not None:
        return judge_tuning.compare(project, task, question, comma_list(tuning.compare))
    if tuning.tune is not None and tuning.mends:
        text = reading.file(tuning.instructions).text() if tuning.instructions else None
        mending = judge_tuning.mending(text, tuning.example, tuning.drop_example)
        return judge_tuning.try_mended(project, task, calls_to(tuning.tune), mending, dry_run)
    if tuning.tune is not None:
        return judge_tuning.read_mistakes(project, task, question, tuning.tune)
    if tuning.improve is not None:
        return judge_tuning.improve(project, task, calls_to(tuning.improve), tuning.writer, dry_run)
    if tuning.confirm is not None:
        return judge_tuning.confirm(project, task, calls_to(tuning.confirm), reason)
    failed, said = 0, None
    if tuning.use is not None:
        said = f"{use_version(project, task, question, tuning.use)} is now the current version."
    elif tuning.choose is not None or tuning.no_choice:
        choose_judge(project, task, tuning.choose)
    elif verdicts:
        import_verdicts(project, task, recorded.file(reading, verdicts), question)
    elif models is not None:
        judges = find_judges(project, comma_list(models), **calls.access)
        request = JudgeRequest(
            asking.every,
            asking.max_length,
            calls.max_cost,
            reason if asking.waive else None,
            question,
        )
        if dry_run:
            planned = forecast_judging(project, task, judges, request)
            return terminal.show(planned, forecast_text(planned))
        with watching() as watch:
            result = judge_task(project, task, judges, request, watch)
        terminal.warn(judging_warnings(result))
        failed, said = result.progress.failed, spending_sentence(result.progress)
    report = assess_judges(project, task, question), next_freeze(project, task)
    made = f"These pairs are the task {task}." if runs else None
    terminal.show(judges_json(*report), *judge_blocks(*report), made, said)
    raise typer.Exit(1 if failed else 0)

"""Model judges."""

from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.options import comma_list, current_or_scratch, current_project, named_dataset
from keyvalidation.cli.output import terminal, watching
from keyvalidation.grading.judging.items import JudgeRequest, forecast_judging, judge_task
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.grading.judging.recorded import import_verdicts
from keyvalidation.judges.paired_runs import pair_runs
from keyvalidation.reports.sweeps import forecast_text, spending_sentence

commands = Commands()


@commands.command()
def judge(
    task: Annotated[str, typer.Argument(metavar="TASK|DATASET")],
    *,
    models: Annotated[str | None, Option("The models that judge.", "A,B")] = None,
    verdicts: Annotated[
        Path | None, Option("Recorded ones: item, judge, verdict, order.", "FILE")
    ] = None,
    runs: Annotated[str | None, Option("Judge two runs of a DATASET.", "A,B")] = None,
    every: Annotated[bool, Option("Every item, not only the sampled ones.", name="--all")] = False,
    question: options.Question = None,
    max_length: options.MaxLength = None,
    waive: options.WaiveFamily = None,
    reason: options.WaiverReason = None,
    dry_run: options.DryRun = False,
    calls: options.CallFlags,
    reading: options.DecimalReadFlags,
) -> None:
    """Have models judge responses, pairs in both orders, and report how far they can be trusted."""
    from keyvalidation.judges.assessment import assess_judges
    from keyvalidation.reports.scores.judges import judge_blocks, judges_json, judging_warnings

    if (models is not None and verdicts) or (dry_run and models is None):
        raise UsageError("Give --models or --verdicts, not both. --dry-run goes with --models.")
    project = current_project() if runs is None else current_or_scratch()
    if runs is not None:
        task = pair_runs(project, named_dataset(task), comma_list(runs))
    failed, spent = 0, None
    if verdicts:
        import_verdicts(project, task, reading.file(verdicts), question)
    elif models is not None:
        judges = find_judges(project, comma_list(models), **calls.access)
        request = JudgeRequest(
            every, max_length, calls.max_cost, reason if waive else None, question
        )
        if dry_run:
            planned = forecast_judging(project, task, judges, request)
            terminal.show(planned, forecast_text(planned))
            return
        with watching() as watch:
            result = judge_task(project, task, judges, request, watch)
        terminal.warn(judging_warnings(result))
        failed, spent = result.progress.failed, spending_sentence(result.progress)
    report = assess_judges(project, task, question)
    made = f"These pairs are the task {task}." if runs else None
    terminal.show(judges_json(report), *judge_blocks(report), made, spent)
    raise typer.Exit(1 if failed else 0)

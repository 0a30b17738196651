"""The parts of the `judge` command that compare, mend and confirm a judge."""

import shlex

import typer

from keyvalidation.cli.output import terminal, watching
from keyvalidation.judges.comparison import compare_judges
from keyvalidation.judges.confirming import confirm_judge
from keyvalidation.judges.improving import forecast_improving, improve_judge
from keyvalidation.judges.trying import JudgeCalls, Mending, forecast_try, try_version
from keyvalidation.judges.tuning import read_tuning_sheet
from keyvalidation.reports.scores import judge_cards
from keyvalidation.reports.scores import judge_tuning as reports
from keyvalidation.reports.sweeps import forecast_text, spending_sentence, sweep_warnings
from keyvalidation.store.project import Project


def compare(project: Project, task: str, question: str | None, judges: list[str]) -> None:
    found = compare_judges(project, task, question, judges)
    terminal.show(reports.comparison_json(found), *reports.comparison_blocks(found))


def read_mistakes(project: Project, task: str, question: str | None, judge: str) -> None:
    sheet = read_tuning_sheet(project, task, question, judge)
    terminal.show(reports.sheet_json(sheet), *reports.sheet_blocks(sheet))


def mending(text: str | None, examples: list[str] | None, dropped: list[str] | None) -> Mending:
    given = (each.partition("=") for each in examples or ())
    return Mending(text, {item: why if sign else None for item, sign, why in given}, dropped or ())


def try_mended(
    project: Project, task: str, calls: JudgeCalls, changes: Mending, dry_run: bool
) -> None:
    if dry_run:
        planned = forecast_try(project, task, calls, changes)
        return terminal.show(planned, forecast_text(planned))
    with watching() as watch:
        tried = try_version(project, task, calls, changes, watch)
    terminal.warn(sweep_warnings(tried.progress))
    about = ["--question", calls.question] if calls.question else []
    keep = ["answerkey", "judge", task, *about, "--use", tried.comparison.judges[0].reference]
    terminal.show(
        reports.tried_json(tried),
        *reports.comparison_blocks(tried.comparison),
        spending_sentence(tried.progress),
        f"The current version stays until you keep this one: {shlex.join(keep)}",
    )
    raise typer.Exit(1 if tried.progress.failed else 0)


def improve(
    project: Project, task: str, calls: JudgeCalls, writer: str | None, dry_run: bool
) -> None:
    if dry_run:
        planned = forecast_improving(project, task, calls, writer)
        return terminal.show(planned, forecast_text(planned), "That is if every round is needed.")
    with watching() as watch:
        found = improve_judge(project, task, calls, writer, watch)
    terminal.warn(reports.improvement_warnings(found))
    spent = spending_sentence(found.progress)
    terminal.show(reports.improvement_json(found), *reports.improvement_blocks(found), spent)
    raise typer.Exit(1 if found.outcome == "incomplete" else 0)


def confirm(project: Project, task: str, calls: JudgeCalls, reason: str | None) -> None:
    with watching() as watch:
        found = confirm_judge(project, task, calls, reason, watch)
    terminal.warn(sweep_warnings(found.progress))
    blocks = [*judge_cards.confirmation_blocks(found), spending_sentence(found.progress)]
    terminal.show(judge_cards.confirmation_json(found), *blocks)
    raise typer.Exit(1 if found.progress.failed else 0)

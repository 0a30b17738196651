"""Resolving disputes, and the vote."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Json, UsageError, group
from keyvalidation.cli.options import TaskName, comma_list, comma_lists, input_file, project_of
from keyvalidation.cli.output import terminal, watching
from keyvalidation.labeling.majorities import resolve_by_majority
from keyvalidation.reports.blocks import Block, joined
from keyvalidation.reports.key_doubts import doubted_sentence, outlook_sentence
from keyvalidation.reports.output import Output
from keyvalidation.reports.sweeps import ForecastJson, forecast_text, skipped_sentence
from keyvalidation.reports.terminal_advice import held_out_advice, review_kept_advice
from keyvalidation.reports.voting import (
    ResolvedJson,
    SpotCheckJson,
    VoteJson,
    asking_again,
    further_models_sentence,
    loosened_sentence,
    resolved_sentence,
    spot_check_sentence,
    unreviewed_warning,
    vote_sentence,
    vote_warnings,
    voter_blocks,
)
from keyvalidation.voting.challenges import challenge_doubted, spot_check
from keyvalidation.voting.review import (
    count_held_out_waiting,
    loosen_text_checks,
    resolve_contested,
    resolve_from_file,
)
from keyvalidation.voting.vote import (
    VoteRequest,
    VoteResult,
    changed_voters,
    forecast_vote,
    hold_vote,
    tasks_to_vote_on,
)
from keyvalidation.voting.voter_agreement import voter_agreement
from keyvalidation.wording import listed

commands = group()


@commands.command()
def resolve(
    context: typer.Context,
    task: TaskName,
    majority: Annotated[
        bool, typer.Option("--majority", help="Settle disputes that have a majority. Ties stay.")
    ] = False,
    file: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="FILE",
            help="Decisions: item, then label, check or action, and reason.",
        ),
    ] = None,
    contested: Annotated[
        Literal["keep", "drop"] | None, typer.Option(help="Decide every contested row at once.")
    ] = None,
    reason: Annotated[str | None, typer.Option(help="The reason for --contested.")] = None,
    loosen: Annotated[
        bool,
        typer.Option(
            "--loosen", help="Give rows that 0.1.0 froze with a text check today's checks."
        ),
    ] = False,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    _json: Json = False,
) -> None:
    """Decide disputed or contested rows."""
    if majority + (file is not None) + (contested is not None) + loosen != 1:
        raise UsageError(
            "Give exactly one of --majority, --from FILE, --contested keep|drop and --loosen."
        )
    project = project_of(context)
    if loosen:
        count = loosen_text_checks(project, task)
        terminal.show({"loosened": count}, loosened_sentence(count))
        return
    if file:
        result = resolve_from_file(
            project, task, input_file(file, encoding, separator, decimal, sheet)
        )
    elif contested:
        result = resolve_contested(project, task, contested, reason)
    else:
        result = resolve_by_majority(project, task)
    warning = unreviewed_warning(result.unreviewed) if result.unreviewed else None
    terminal.warn([warning])
    terminal.show(
        ResolvedJson.of(result, warning=warning),
        resolved_sentence(result),
        held_out_advice(task, count_held_out_waiting(project, task)),
    )


@commands.command()
def vote(
    context: typer.Context,
    models: options.Voters,
    task: Annotated[str | None, typer.Argument(metavar="[TASK]")] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Vote on every task that has settled rows.")
    ] = False,
    dry_run: options.DryRun = False,
    max_cost: options.MaxCost = None,
    replies: options.RecordedVotes = None,
    second_look: options.SecondLook = None,
    look_at_kept: options.LookAtKept = False,
    review_kept: options.ReviewKept = False,
    judge: options.Judges = None,
    waive: options.WaiveFamily = None,
    reason: options.WaiverReason = None,
    api_base: options.ApiBase = None,
    api_key_env: options.ApiKeyEnv = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    sheet: options.Sheet = None,
    _json: Json = False,
) -> None:
    """Have three models answer each settled row blind, to test its key."""
    if (task is None) != every or (every and replies):
        raise UsageError("Name one TASK, or give --all. Recorded replies are for one task.")
    project = project_of(context)
    recorded = input_file(replies, encoding, separator, None, sheet) if replies else None
    request = VoteRequest(
        comma_list(models),
        recorded,
        api_base,
        api_key_env,
        comma_lists(judge),
        reason if waive else None,
        second_look,
        look_at_kept,
    )
    values: dict[str, Output] = {}
    lines, incomplete = list[Block](), False
    for name in [task] if task else tasks_to_vote_on(project):
        lines.append(f"{name}:" if every else None)
        if dry_run:
            values[name] = ForecastJson.of(found := forecast_vote(project, name, request))
            lines.append(forecast_text(found))
            continue
        if changed := changed_voters(project, name, request):
            terminal.warn([asking_again(changed, forecast_vote(project, name, request))])
        with watching() as watch:
            result = hold_vote(project, name, request, watch, max_cost)
        max_cost = max_cost and max(max_cost - result.progress.spent, 0)
        terminal.warn(warnings := vote_warnings(result))
        agreement = voter_agreement(project, name)
        values[name] = VoteJson.of(agreement, result, result.progress, warnings=warnings)
        lines += [*voter_blocks(agreement), *_vote_lines(result)]
        if result.doubted:
            sent = review_kept and challenge_doubted(project, name)
            lines.append(
                joined(doubted_sentence(len(result.doubted)), review_kept_advice(bool(sent)))
            )
        incomplete |= result.falls_short
    terminal.show(values[task] if task else values, *lines or ["No task has a settled row."])
    raise typer.Exit(int(incomplete))


def _vote_lines(result: VoteResult) -> Iterator[Block]:
    yield from (vote_sentence(result), skipped_sentence(result.skipped_replies))
    yield from (further_models_sentence(result), outlook_sentence(result.outlook))
    if result.review:
        yield f"Review in the app, most suspect first: {listed(result.review, 5)}."
    if result.incomplete and result.progress.failed:
        yield "Run the same command again to finish."


@commands.command("spot-check")
def spot_check_(
    context: typer.Context,
    task: TaskName,
    size: Annotated[
        int, typer.Option("-n", min=0, help="Send this many more kept rows to review.")
    ] = 0,
    seed: options.Seed = 0,
    _json: Json = False,
) -> None:
    """Estimate the wrong keys that the vote kept, from a review of a random few."""
    result = spot_check(project_of(context), task, size, seed)
    terminal.show(SpotCheckJson.of(result), spot_check_sentence(result))

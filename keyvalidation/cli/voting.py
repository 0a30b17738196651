"""Resolving disputes, and the vote."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from keyvalidation.cli import options
from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.options import TaskName, comma_list, comma_lists, current_project
from keyvalidation.cli.output import terminal, watching
from keyvalidation.cli.shape_flags import ReplyFileFlags
from keyvalidation.decisions.in_bulk import (
    resolve_by_majority,
    resolve_contested,
    resolve_from_file,
)
from keyvalidation.projects.check_votes import with_last_voters
from keyvalidation.reports.blocks import Block, joined
from keyvalidation.reports.keys import voting as reports
from keyvalidation.reports.keys.key_doubts import doubted_sentence, outlook_sentence
from keyvalidation.reports.sweeps import forecast_text, skipped_sentence, spending_sentence
from keyvalidation.reports.terminal_advice import held_out_advice, judge_advice, review_advice
from keyvalidation.store.project import Project
from keyvalidation.validation.challenges import challenge_doubted, spot_check
from keyvalidation.validation.review import (
    count_held_out_waiting,
    loosen_text_checks,
)
from keyvalidation.validation.vote import VoteResult, changed_voters, forecast_vote, hold_vote
from keyvalidation.validation.vote_request import VoteRequest, tasks_to_vote_on

commands = Commands()


@commands.command()
def resolve(
    task: TaskName,
    *,
    majority: Annotated[bool, Option("Settle disputes that have a majority. Ties stay.")] = False,
    file: Annotated[
        Path | None,
        Option("Decisions: item, then label, check or action, and reason.", "FILE", name="--from"),
    ] = None,
    contested: Annotated[
        Literal["keep", "drop"] | None, Option("Decide every contested row at once.")
    ] = None,
    reason: Annotated[str | None, Option("The reason for --contested.")] = None,
    loosen: Annotated[
        bool, Option("Give rows that 0.1.0 froze with a text check today's checks.")
    ] = False,
    reading: options.DecimalReadFlags,
) -> None:
    """Decide disputed or contested rows."""
    if majority + (file is not None) + (contested is not None) + loosen != 1:
        raise UsageError(
            "Give exactly one of --majority, --from FILE, --contested keep|drop and --loosen."
        )
    project = current_project()
    if loosen:
        count = loosen_text_checks(project, task)
        terminal.show({"loosened": count}, reports.loosened_sentence(count))
        return
    if file:
        result = resolve_from_file(project, task, reading.file(file))
    elif contested:
        result = resolve_contested(project, task, contested, reason)
    else:
        result = resolve_by_majority(project, task)
    warning = reports.unreviewed_warning(result.unreviewed) if result.unreviewed else None
    terminal.warn([warning])
    terminal.show(
        reports.ResolvedJson.of(result, warning=warning),
        reports.resolved_sentence(result),
        held_out_advice(task, count_held_out_waiting(project, task)),
        options.next_step_line(project, task),
    )


@dataclass(frozen=True, kw_only=True)
class VoteFlags:
    """Who votes, and who looks at the outcome again."""

    models: Annotated[
        str | None,
        Option("Three models that will not be scored. A task remembers its own.", "A,B,C"),
    ] = None
    replies: Annotated[
        Path | None,
        Option(
            "Recorded replies (id, model, reply), in place of calls. Those of further models "
            "inform the order of review.",
            "FILE",
        ),
    ] = None
    second_look: Annotated[
        str | None, Option("It sees each contested row's key, to order the review.", "MODEL")
    ] = None
    look_at_kept: Annotated[bool, Option("The second look covers the kept rows too.")] = False
    without_images: Annotated[
        bool, Option("Also ask without the images and PDFs, to find rows that do not need them.")
    ] = False
    review_kept: Annotated[bool, Option("Send kept rows that are in doubt to review too.")] = False
    judge: options.Judges = None
    waive: options.WaiveFamily = None
    reason: options.WaiverReason = None
    dry_run: options.DryRun = False
    calls: options.CallFlags

    def request(self, reading: options.ReadFlags) -> VoteRequest:
        return VoteRequest(
            comma_list(self.models or ""),
            reading.file(self.replies) if self.replies else None,
            self.calls.api_base,
            self.calls.api_key_env,
            comma_lists(self.judge),
            self.reason if self.waive else None,
            self.second_look,
            self.look_at_kept,
            self.without_images,
        )


def hold_watched_vote(
    project: Project, task: str, request: VoteRequest, max_cost: float | None
) -> VoteResult:
    """Hold the vote under a progress bar, after a warning if changed voters must be asked again."""
    if changed := changed_voters(project, task, request):
        terminal.warn([reports.asking_again(changed, forecast_vote(project, task, request))])
    with watching() as watch:
        return hold_vote(project, task, request, watch, max_cost)


@commands.command()
def vote(
    task: Annotated[str | None, typer.Argument(metavar="[TASK]")] = None,
    every: Annotated[
        bool, Option("Vote on every task that has settled rows.", name="--all")
    ] = False,
    *,
    flags: VoteFlags,
    columns: ReplyFileFlags,
    reading: options.AllReadFlags,
) -> None:
    """Have three models answer each settled row blind, to test its key."""
    if (task is None) != every or (every and flags.replies):
        raise UsageError("Name one TASK, or give --all. Recorded replies are for one task.")
    project = current_project()
    request, max_cost = flags.request(reading), flags.calls.max_cost
    if flags.replies:
        request = replace(request, replies=columns.file(reading, flags.replies))
    values: dict[str, object] = {}
    lines, incomplete = list[Block](), False
    names = [task] if task else tasks_to_vote_on(project)
    requests = {name: with_last_voters(project, name, request) for name in names}
    for name, request in requests.items():
        lines.append(f"{name}:" if every else None)
        if flags.dry_run:
            values[name] = found = forecast_vote(project, name, request, max_cost=max_cost)
            lines.append(forecast_text(found))
            continue
        result = hold_watched_vote(project, name, request, max_cost)
        max_cost = max_cost and max(max_cost - result.progress.spent - result.progress.assumed, 0)
        terminal.warn(warnings := list(reports.vote_warnings(result)))
        agreement = result.ballots.agreement()
        values[name] = reports.VoteJson.of(agreement, result, result.progress, warnings=warnings)
        lines += [*reports.voter_blocks(agreement), *_vote_lines(result)]
        lines.append(reports.without_images_sentence(result.without_images))
        if result.doubted:
            sent = flags.review_kept and challenge_doubted(project, name)
            advice = (
                "They now wait in review too." if sent else "To review them too, add --review-kept."
            )
            lines.append(joined(doubted_sentence(len(result.doubted)), advice))
        incomplete |= result.falls_short
        if result.undecided_by.get(None) and not flags.judge:
            lines.append(judge_advice(name))
        if result.review:
            lines.append(review_advice(name, len(result.review)))
        elif not result.falls_short:
            lines.append(options.next_step_line(project, name))
    terminal.show(values[task] if task else values, *lines or ["No task has a settled row."])
    raise typer.Exit(int(incomplete))


def _vote_lines(result: VoteResult) -> Iterator[Block]:
    yield from (reports.vote_sentence(result), skipped_sentence(result.skipped_replies))
    yield from (reports.further_models_sentence(result), outlook_sentence(result.outlook))
    yield spending_sentence(result.progress)
    if result.falls_short and result.progress.is_capped:
        yield "Run it again with a higher --max-cost to finish."
    elif result.incomplete and result.progress.failed:
        yield "Run the same command again to finish."


@commands.command("spot-check")
def spot_check_(
    task: TaskName,
    size: Annotated[int, Option("Send this many more kept rows to review.", name="-n", min=0)] = 0,
    seed: options.Seed = 0,
) -> None:
    """Estimate the wrong keys that the vote kept, from a review of a random few."""
    result = spot_check(current_project(), task, size, seed)
    terminal.show(result, reports.spot_check_sentence(result))

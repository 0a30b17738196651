"""Calls to models: their forecast, their progress and their failures."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence

from keyvalidation.inference.budget import Forecast
from keyvalidation.inference.progress import Progress
from keyvalidation.inference.trial import Trial
from keyvalidation.projects.jobs import JobEnding
from keyvalidation.reports.blocks import TextTable
from keyvalidation.wording import counted, dollars, listed

NOTHING_TO_JUDGE = "The judge had nothing to judge: no reply is undecided, and no row has a rubric."


def calls_and_cost(found: Forecast) -> str:
    cost = "an unknown cost" if found.cost is None else f"an estimated {dollars(found.cost)}"
    return f"{counted(found.calls, 'call')}, at {cost}"


def forecast_text(found: Forecast) -> str:
    turns = [f"[{each['role']}]\n{each.get('content') or ''}\n" for each in found.prompt or ()]
    already = f"{counted(found.stored, 'reply is', 'replies are')} stored already"
    if found.judge_calls:
        already += f". Up to {found.judge_calls:,} of the calls are judges'"
    said = f"This would make {calls_and_cost(found)}; {already}."
    if found.unpriced:
        said += f" No price is known for {listed(found.unpriced, len(found.unpriced))}."
    return "\n".join([*turns, said, *_server_sentences(found)])


def _server_sentences(found: Forecast) -> Iterator[str]:
    for server in dict.fromkeys(each.server for each in found.servers):
        models = [each.model for each in found.servers if each.server == server]
        yield f"Rows would go to {server}, for {listed(models, len(models))}."


def progress_line(progress: Progress) -> str:
    rate = progress.calls / max(time.monotonic() - progress.started, 0.001)
    return f"{rate:.1f} calls/s, {progress.failed:,} failed, {dollars(progress.spent)} known spend"


def missing_replies(missing: int, unasked: int) -> str:
    parts = {
        f"{counted(missing - unasked, 'call')} that failed": missing - unasked,
        counted(unasked, "row that was never asked", "rows that were never asked"): unasked,
    }
    return " and ".join(said for said, count in parts.items() if count)


def sweep_ending(
    what: str, progress: Progress, warnings: Sequence[str], more: str = ""
) -> JobEnding:
    """Say that the run or the judging has ended, with `more` about it, or what it still lacks."""
    if not progress.failed:
        return JobEnding(f"The {what} has ended{more}.", warnings)
    lacking = missing_replies(progress.failed, progress.unasked)
    return JobEnding(f"The {what} is incomplete. It lacks {lacking}.", warnings, "failed")


def spending_sentence(progress: Progress) -> str | None:
    """Say all that was paid for, since a run's own cost is only that of its scored replies."""
    if not (progress.spent or progress.assumed):
        return None
    said = f"Spent {dollars(progress.spent)} where the cost is known, with any judges and cut-off replies."
    if progress.assumed:
        said += f" Attempts of unknown cost may have added up to {dollars(progress.assumed)}."
    return said


def unjudged_sentence(what: str, verdicts: int) -> str:
    return f"The {what} is incomplete: it lacks {counted(verdicts, 'verdict')} from its judges."


def thinking_notes(by_model: Mapping[str, int]) -> Iterator[str]:
    for name, count in by_model.items():
        yield (
            f"{name} gave {counted(count, 'reply', 'replies')} with thinking off. Its provider turns "
            "that off in the middle of a logged turn, which has no thinking of its own."
        )


def sweep_warnings(progress: Progress) -> list[str]:
    said = [
        f"{name}: {counted(count, 'attempt')} gave no usage figures, so the cap counted the most "
        "that each could have cost."
        for name, count in progress.unmetered.items()
    ]
    said += [
        f"{name}: {counted(count, 'reply', 'replies')} cost more than its prompt and its limit on "
        "tokens allow, so the cap may have been passed. Check its server and its price."
        for name, count in progress.overruns.items()
    ]
    said += thinking_notes(progress.without_thinking)
    if drawn := sorted(progress.as_pages):
        prompts = counted(progress.as_pages.total(), "prompt")
        said.append(
            f"{listed(drawn, 10)} got the pages of a PDF as images, in {prompts}, since the PDF "
            "itself could not be sent."
        )
    said += [
        f"{name}: the provider rejected {counted(count, 'prompt')}: {message.rstrip('.')}. "
        "The same command asks for those again."
        for (name, message), count in progress.rejections.most_common(3)
    ]
    return said + [
        f"{name}: {counted(count, 'reply is', 'replies are')} missing: {message.rstrip('.')}."
        for (name, message), count in progress.errors.most_common(6)
    ]


def unknown_families(names: Sequence[str]) -> list[str]:
    warning = (
        f"The family of {listed(names)} is not known, so the rules about voters and judges of one maker "
        "cannot be applied. Give each a family in answerkey.toml, or on the Models page."
    )
    return [warning] if names else []


def trials_table(trials: Iterable[Trial]) -> TextTable:
    rows = [
        [each.model, "ok" if each.ok else "failed", dollars(each.cost), each.detail]
        for each in trials
    ]
    return TextTable(["Model", "State", "Cost", "Reply or problem"], rows)


def skipped_sentence(replies: int) -> str | None:
    skipped = counted(replies, "reply", "replies")
    return f"Skipped {skipped} by other models or to other rows." if replies else None

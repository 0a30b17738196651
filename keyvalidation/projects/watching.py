"""Having the task's judge read new traffic, and bringing some of it before people."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from keyvalidation.analysis.reviews.traffic import WeeklyTraffic, traffic_judge, weekly_traffic
from keyvalidation.analysis.reviews.weeks import traffic_weeks
from keyvalidation.datasets.judges import MeasuredJudge
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging import roster
from keyvalidation.grading.judging.items import ItemsToJudge, forecast_items, judge_items
from keyvalidation.grading.judging.verdicts import read_verdicts
from keyvalidation.inference.budget import Forecast
from keyvalidation.inference.cap import budget_for
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.intake.sampling import SampleRequest
from keyvalidation.intake.strata import latest_sample
from keyvalidation.judges.trying import as_asked, model_of
from keyvalidation.projects.items import pick_items, sample_task
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Row, State
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.rows import row_ids

USUAL_PER_WEEK = 500
WEEKS_WATCHED = 12
_PRICED_ITEMS = 100
_SHARE_PLANNED = 0.9  # of a cap, since replies may be longer than the estimate takes them to be


@dataclass(frozen=True)
class WatchRequest:
    per_week: int = USUAL_PER_WEEK
    max_cost: float | None = None
    server: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class WatchResult:
    traffic: WeeklyTraffic
    progress: Progress
    beyond_budget: int  # replies that the cap left no room for

    @property
    def is_incomplete(self) -> bool:
        """A cap is a way to ask for a sample, so calls that it held back are no fault if enough were made."""
        progress = self.progress
        has_failed = progress.failed > (progress.unasked if progress.is_capped else 0)
        return has_failed or bool(self.traffic.untested)


def forecast_watching(project: Project, task_name: str, request: WatchRequest) -> Forecast:
    work, _ = _planned(project, task_name, _trusted_judge(project, task_name), request)
    return forecast_items(project, work)


def watch_traffic(
    project: Project, task_name: str, request: WatchRequest, watch: OnProgress | None = None
) -> WatchResult:
    """Have the judge read a random sample of each recent week, and return the weekly rates."""
    judge = _trusted_judge(project, task_name)
    (work, beyond), progress = _planned(project, task_name, judge, request), Progress(0)
    if work:
        work[0].model.prepare()
        _, progress = judge_items(
            project, work, watch, budget_for(request.max_cost, [work[0].model])
        )
        # It has seen more labelled rows now, and they may show that it only guesses.
        judge = _trusted_judge(project, task_name, judge.name)
    return WatchResult(weekly_traffic(project, task_name, judge), progress, beyond)


def _trusted_judge(project: Project, task_name: str, default: str | None = None) -> MeasuredJudge:
    judge = traffic_judge(project, task_name, default)
    if not any(judge.errors[name].beats_guessing for name in judge.versions):
        raise AnswerkeyError(
            f"{judge.shown} does not beat guessing on any criterion, so its verdicts would show "
            "nothing about the traffic.",
            code="weak_judge",
        )
    return judge


def _planned(
    project: Project, task_name: str, judge: MeasuredJudge, request: WatchRequest
) -> tuple[list[ItemsToJudge], int]:
    """Return what to ask, and the number of items that are left out to stay within the cap.

    Labelled rows come first, since they show the judge's errors. Then each week takes a turn.
    """
    if judge.first.terms == roster.RECORDED:
        return [], 0
    model = model_of(project, judge.first, request.server)
    budget_for(request.max_cost, [model])
    with read_task(project, task_name) as (session, task):
        weeks = reversed(traffic_weeks(session, task.id)[-WEEKS_WATCHED:])
        turns = zip_longest(*(each.in_turn()[: request.per_week] for each in weeks))
        wanted = row_ids(session, task, Row.state == State.SETTLED)
        wanted = list(dict.fromkeys([*wanted, *(one for own in turns for one in own if one)]))
        work = []
        for own in (each for each in task.criteria if judge.errors[each.finding].beats_guessing):
            version, brief = judge.versions[own.finding], judge.briefs[own.finding]
            if roster.terms_of(model, brief, version.max_length) != version.terms:
                raise AnswerkeyError(
                    f"The settings of {judge.shown}, or the form's labels, have changed since it was "
                    "measured. Have it judge the labelled rows again.",
                    code="not_judged",
                )
            said = read_verdicts(session, own, [version], wanted)
            lacking = [one for one in wanted if one not in said or said[one][version.id].error]
            work.append(as_asked(session, own, version, model, lacking))
    lacking = sorted({one for each in work for one in each.items}, key=_places(wanted).__getitem__)
    afforded = set(lacking[: _affordable(project, work, lacking, request.max_cost)])
    work = [replace(each, items=[one for one in each.items if one in afforded]) for each in work]
    return [each for each in work if each.items], len(lacking) - len(afforded)


def _places(items: list[int]) -> dict[int, int]:
    return {each: place for place, each in enumerate(items)}


def _affordable(
    project: Project, work: list[ItemsToJudge], items: list[int], cap: float | None
) -> int:
    if cap is None or not (first := set(items[:_PRICED_ITEMS])):
        return len(items)
    some = [replace(each, items=[one for one in each.items if one in first]) for each in work]
    cost = forecast_items(project, some).cost
    return int(_SHARE_PLANNED * cap / cost * len(first)) if cost else len(items)


def label_at_random(project: Project, task_name: str, rows: int) -> int:
    """Top up the sample, which draws mostly from new traffic. Return the number of rows added."""
    with read_task(project, task_name) as (session, task):
        sample = latest_sample(session, task.id)
    return sample_task(
        project, task_name, SampleRequest((sample.size if sample else 0) + rows)
    ).added


def label_faults(project: Project, traffic: WeeklyTraffic, rows: int) -> int:
    """Put replies that the judge faults before people. Return the number of rows added."""
    return pick_items(project, traffic.task, [each.item_id for each in traffic.faults[:rows]])

"""A task's findings, and its criteria in new traffic, for users' own programs."""

import pandas as pd

from keyvalidation.analysis.reviews.findings import QuestionFindings, task_findings
from keyvalidation.analysis.reviews.traffic import WeeklyTraffic, watched_traffic
from keyvalidation.api.results import _frame, _Result
from keyvalidation.projects.watching import WatchRequest, watch_traffic
from keyvalidation.reports.labels import weekly
from keyvalidation.reports.labels.findings import findings_blocks, findings_notes
from keyvalidation.reports.output import json_of
from keyvalidation.store.project import Project


class FindingsMade(_Result):
    task: str
    time_column: str | None
    questions: list[QuestionFindings]
    traffic: WeeklyTraffic | None
    notes: list[str]

    def to_frame(self) -> pd.DataFrame:
        """A row for each answer to each question."""
        return _frame(
            {"question": each.question} | json_of(answer)
            for each in self.questions
            for answer in each.answers
        )


class Watched(_Result):
    traffic: WeeklyTraffic
    rose: bool
    complete: bool
    calls: int
    spent: float
    warnings: list[str]

    def to_frame(self) -> pd.DataFrame:
        """A row for each criterion and week."""
        return _frame(
            {"question": each.question} | json_of(one, week=str(one.week))
            for each in self.traffic.criteria
            for one in each.weeks
        )


def read_findings(project: Project, task: str, time: str | None) -> FindingsMade:
    found, traffic = task_findings(project, task, time), watched_traffic(project, task)
    return FindingsMade.of(found, traffic=traffic, notes=list(findings_notes(found)))._shown_as(
        *findings_blocks(found), *weekly.weekly_blocks(traffic) if traffic else ()
    )


def watch(project: Project, task: str, request: WatchRequest) -> Watched:
    found = watch_traffic(project, task, request)
    said = {"rose": found.traffic.has_risen, "complete": not found.is_incomplete}
    return Watched.of(
        found, found.progress, **said, warnings=weekly.watch_warnings(found)
    )._shown_as(*weekly.weekly_blocks(found.traffic))

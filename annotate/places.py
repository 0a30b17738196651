"""The app's places, their pages, and which of those apply to a task."""

from collections.abc import Callable
from dataclasses import dataclass

from annotate.pages import (
    agreement,
    audit,
    board,
    check_keys,
    compare,
    contamination,
    decide,
    files,
    findings,
    form,
    freeze,
    guideline,
    history,
    home,
    judges,
    labels,
    models,
    people,
    power,
    rank,
    replay,
    replies,
    row,
    rows,
    run,
    sample,
    settings,
    start,
    trend,
    upload,
    versions,
    vote,
)
from annotate.view import View
from keyvalidation.labeling.tasks import TaskTraits


@dataclass(frozen=True)
class AppPage:
    """A page that does not apply is not offered, but its address still leads to it."""

    path: str
    title: str
    show: Callable[[View], None]
    applies: Callable[[TaskTraits], bool] = lambda _: True
    of_task: bool = True
    for_viewers: bool = False


def _has_keys(task: TaskTraits) -> bool:
    return task.has_keys


PLACES: dict[str, list[AppPage]] = {
    "Home": [
        AppPage("overview", "Home", home.show, of_task=False, for_viewers=True),
        AppPage("new", "New task", start.show, of_task=False),
    ],
    "Rows": [
        AppPage("rows", "Rows", rows.show, for_viewers=True),
        AppPage("row", "Row", row.show, lambda _: False, for_viewers=True),
    ],
    "Set up": [
        AppPage("import", "Import", upload.show),
        AppPage("sample", "Sample", sample.show),
        AppPage("form", "Form", form.show),
        AppPage("guideline", "Guideline", guideline.show),
        AppPage("labels", "Labels", labels.show, lambda task: bool(task.labels)),
        AppPage("files", "Files", files.show),
    ],
    "Agree": [
        AppPage("agreement", "Agreement", agreement.show, for_viewers=True),
        AppPage("findings", "Findings", findings.show, for_viewers=True),
        AppPage("adjudicate", "Adjudicate", decide.adjudicate),
    ],
    "Validate": [
        AppPage("vote", "Vote", vote.show, lambda task: task.is_voted),
        AppPage("review", "Review", decide.review, _has_keys),
    ],
    "Versions": [
        AppPage("freeze", "Freeze", freeze.show, _has_keys),
        AppPage("versions", "Versions", versions.show, _has_keys, for_viewers=True),
        AppPage("contamination", "Contamination", contamination.show, _has_keys),
    ],
    "Results": [
        AppPage("rank", "Rank", rank.show, lambda task: task.is_ranked, for_viewers=True),
        AppPage("board", "Board", board.show, _has_keys, for_viewers=True),
        AppPage("run", "Run", run.show, _has_keys),
        AppPage("compare", "Compare", compare.show, _has_keys, for_viewers=True),
        AppPage("trend", "Trend", trend.show, _has_keys, for_viewers=True),
        AppPage("audit", "Audit", audit.show, _has_keys, for_viewers=True),
        AppPage("replay", "Replay", replay.show, _has_keys, for_viewers=True),
        AppPage("decide", "Decide", replies.show, _has_keys),
        AppPage("judges", "Judges", judges.show, lambda task: task.is_judged, for_viewers=True),
    ],
    "Project": [
        AppPage("people", "People", people.show, of_task=False),
        AppPage("models", "Models", models.show, of_task=False),
        AppPage("settings", "Task settings", settings.show),
        AppPage("history", "History", history.show, of_task=False),
        AppPage("power", "Power", power.show, of_task=False, for_viewers=True),
    ],
    "Check keys": [AppPage("check-keys", "Check keys", check_keys.show, of_task=False)],
}
ICONS = {
    "Home": "home",
    "Rows": "table_rows",
    "Set up": "tune",
    "Agree": "handshake",
    "Validate": "how_to_vote",
    "Versions": "ac_unit",
    "Results": "leaderboard",
    "Project": "settings",
    "Check keys": "fact_check",
    "Label": "edit_note",
}

"""A task's status, the history, backups and erasure."""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from keyvalidation.datasets.counts import COUNT_NAMES
from keyvalidation.labeling.agreement.rounds import GATE
from keyvalidation.projects.drift import Drift, StratumDrift
from keyvalidation.projects.status import Status
from keyvalidation.reports.blocks import Badge, Columns, TextTable, When, joined, table_of, to_rows
from keyvalidation.reports.output import Output
from keyvalidation.reports.terminal_advice import REVISE_THE_GUIDELINE
from keyvalidation.store.history import HistoryEntry
from keyvalidation.wording import counted, listed

if TYPE_CHECKING:
    from keyvalidation.labeling.tasks import TaskTraits
    from keyvalidation.projects.backups import ProjectCopy

# By stage: its sentence, the noun that it counts, and its command.
_STEPS = {
    "import": ("Import items.", "", "import {} FILE"),
    "sample": ("Draw a sample.", "", "sample {}"),
    "people": ("Give {} a link each, or import labels.", "annotator", "people add NAME"),
    "label": ("Annotators have {} to give.", "label", "serve"),
    "guideline": (
        f"Agreement is below {GATE:.0%}. {REVISE_THE_GUIDELINE}",
        "",
        "guideline revise {} FILE --rows same",
    ),
    "round": (
        "The pilot is labelled. Read the agreement, then open the round or start another.",
        "",
        "agreement {}",
    ),
    "adjudicate": ("Adjudicate {}.", "disputed row", "rows {} --state disputed --out FILE"),
    "match": ("Say how the written answers compare on {}.", "disputed row", "serve"),
    "vote": ("Put {} to the vote.", "row", "vote {} --models A,B,C"),
    "review": ("Review {}.", "contested row", "resolve {} --from FILE"),
    "findings": ("Read the findings.", "", "findings {}"),
    "download": ("Download the checked file from the Check keys page.", "", "serve"),
    "freeze": ("Freeze the accepted rows.", "", "freeze {}"),
    "run": ("Score models on the frozen set.", "", "run {} --model MODEL"),
    "board": ("Read the board, and audit it.", "", "board {}"),
}
_AGAIN = {
    "freeze": (
        "Rows have been worked on since v{version}. Freeze again, so that scores use today's keys.",
        "",
    ),
    "run": (
        "Earlier replies were carried over to v{version}. Run the models again for the {} left.",
        "call",
    ),
}


class StepJson(Output):
    stage: str
    sentence: str
    command: str


class StatusJson(Output):
    task: str
    kind: str
    items: int
    sampled: int
    waiting: int
    disputed: int
    unvoted: int
    incomplete: int
    undecided: int
    contested: int
    accepted: int
    dropped: int
    round: int
    guideline: int
    labels_needed: int
    outside_round: int
    disputed_findings: dict[str, int]
    version: int | None
    late_labels: list[str]
    drift: Drift | None
    archived: bool
    changed_since_freeze: bool
    next: StepJson


_STAGES = {
    "Set up": ("import", "sample"),
    "Label": ("people", "label", "round"),
    "Agree": ("guideline", "match", "adjudicate"),
    "Findings": ("findings",),
    "Validate": ("vote", "review"),
    "Download": ("download",),
    "Freeze": ("freeze",),
    "Score": ("run", "board"),
}


def stages_of(status: Status, traits: "TaskTraits") -> tuple[list[str], int]:
    """The stages that this task goes through, and the place of the one that it is at."""
    applies = {
        "Findings": not traits.has_keys,
        "Validate": traits.is_voted,
        "Download": status.is_only_a_check,
        "Freeze": traits.has_keys and not status.is_only_a_check,
        "Score": traits.has_keys and not status.is_only_a_check,
    }
    now = next(name for name, steps in _STAGES.items() if status.next.stage in steps)
    names = [name for name in _STAGES if applies.get(name, True) or name == now]
    return names, names.index(now)


def _to_state(value: object, status: Status, count: str) -> object:
    return to_rows(value, task=status.task, state=None if count == "items" else count)


def count_links(status: Status) -> list[object]:
    """Each count that is not zero."""
    counts = {name: getattr(status, name) for name in COUNT_NAMES}
    shown = {name: f"{count:,} {name}" for name, count in counts.items() if count}
    return [
        _to_state(Badge(name, text) if name in COUNT_NAMES[2:] else text, status, name)
        for name, text in shown.items()
    ]


def status_summary(status: Status) -> str:
    form = f"form of {counted(status.questions, 'question')}"
    what = form if status.questions else f"{status.kind} task"
    frozen = f", frozen as v{status.version}" if status.version else ""
    archived = ", archived" if status.archived else ""
    return f"{what}, round {status.round}, guideline {status.guideline}{frozen}{archived}"


def next_step(status: Status) -> StepJson:
    sentence, noun, command = _STEPS[status.next.stage]
    if status.next.is_again:
        sentence, noun = _AGAIN[status.next.stage]
    noun = "row" if status.next.stage == "review" and status.undecided else noun
    said = sentence.format(counted(status.next.count, noun), version=status.version)
    return StepJson.of(status.next, sentence=said, command=command.format(status.task))


def step_line(step: StepJson, folder: Path | None) -> str:
    """`folder` is the project's, where a command has to name it."""
    program = f"answerkey -C {shlex.quote(str(folder))}" if folder else "answerkey"
    return f"Next: {step.sentence} ({program} {step.command})"


def counts_table(status: Status) -> TextTable:
    names = [name for name in COUNT_NAMES if name != "undecided" or status.undecided]
    counts = [_to_state(getattr(status, name), status, name) for name in names]
    return TextTable([name.capitalize() for name in names], [counts])


def disputed_findings_sentence(status: Status) -> str | None:
    each = (f"{name} on {counted(rows, 'row')}" for name, rows in status.disputed_findings.items())
    return f"Also disputed: {listed(each, 30)}." if status.disputed_findings else None


def drift_table(drift: Drift) -> TextTable:
    columns: Columns[StratumDrift] = {
        "Stratum": lambda each: each.stratum,
        "Traffic when frozen": lambda each: f"{each.frozen:.1%}",
        "Traffic since": lambda each: f"{each.since:.1%}",
        "All traffic now": lambda each: f"{each.now:.1%}",
        "Frozen rows": lambda each: to_rows(each.rows, stratum=each.stratum, state="frozen"),
        "": lambda each: each.finding or "",
    }
    return table_of(drift.strata, columns)


def drift_sentence(drift: Drift) -> str:
    return joined(
        f"{counted(drift.traffic_since, 'more request')} since v{drift.version}.",
        f"New strata: {listed(drift.new)}." if drift.new else None,
        f"Now too thin: {listed(drift.thin)}." if drift.thin else None,
        "Top up the sample." if drift.new or drift.thin else "No stratum is new or too thin.",
    )


def history_table(entries: Iterable[HistoryEntry]) -> TextTable:
    rows = [[When(each.when), each.who, each.task, each.action, each.what] for each in entries]
    return TextTable(["When", "Who", "Task", "Did", "What"], rows, if_empty="Nothing matches.")


def contents_of(copy: "ProjectCopy") -> str:
    counts = [
        counted(copy.tables[name], name[:-1]) for name in ("tasks", "items", "labels", "versions")
    ]
    return f"{', '.join(counts)} and {counted(copy.tables['replies'], 'reply', 'replies')}"

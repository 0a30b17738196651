"""The metrics of a run. The board's tables, its CSV and its JSON are all drawn from this one list."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from keyvalidation.analysis.board import Board
from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.analysis.label_scores import LabelScore
from keyvalidation.reports.blocks import TextTable
from keyvalidation.reports.output import Output
from keyvalidation.reports.scores.checks import basis_of_score
from keyvalidation.reports.scores.label_scores import rows_of
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import dollars

MetricTable = Literal["standings", "other measures"]


@dataclass(frozen=True)
class Metric:
    """How a field of `EntryJson` is worked out and shown. With no `heading`, it is in no table."""

    heading: str | None = None
    table: MetricTable = "standings"
    value: Callable[[BoardEntry], object] | None = None  # by default, the attribute of its name
    cell: Callable[[BoardEntry], object] | None = None  # by default, the value
    rows: Mapping[str, str] | None = None  # the filters of the rows that its cell opens
    # The boards that have its column: every one, those where some run has a value, or by a test.
    when: Literal["always", "any"] | Callable[[Board], bool] = "always"
    in_csv: bool = True


def _accuracy(entry: BoardEntry) -> str:
    return ", ".join(filter(None, [entry.accuracy.as_percent(), basis_of_score(entry)]))


def _has_gate(board: Board) -> bool:
    return board.has_gate


def _has_strata(board: Board) -> bool:
    return any(len(each.strata) > 1 for each in board.models)


def _weights_matter(board: Board) -> bool:
    return any(
        each.weighted_to_traffic.as_percent() != each.accuracy.as_percent() for each in board.models
    )


class EntryJson(Output):
    """A run's metrics. A field that has no `Metric` is the entry's attribute, and only in the JSON."""

    model: Annotated[str, Metric("Model", cell=lambda each: each.shown)]
    correct: Annotated[int, Metric("Correct", rows={"verdict": "correct"})]
    wrong: Annotated[int, Metric("Wrong", rows={"verdict": "wrong"})]
    unreadable: Annotated[
        int,
        Metric(
            "Unreadable",
            cell=lambda each: each.unreadable - each.undecided,
            rows={"verdict": "unreadable"},
        ),
    ]
    undecided: Annotated[int, Metric("Undecided", rows={"verdict": "undecided"}, when="any")]
    declined: Annotated[int, Metric("Of those, declined", rows={"verdict": "declined"}, when="any")]
    failed: Annotated[
        int,
        Metric("Failed", cell=lambda each: each.failed - each.unasked, rows={"verdict": "failed"}),
    ]
    unasked: Annotated[int, Metric("Not asked", when="any", in_csv=False)]
    open: int
    by_people: int
    judged: Annotated[int, Metric("By the judge", when="any")]
    mentioned: int
    blocked: dict[str, int]
    repeats: Annotated[int, Metric()]
    suspects: int
    doubtful: int
    answered_instead: Annotated[
        int, Metric("Answered where the key abstains", "other measures", when="any")
    ]
    abstained_instead: Annotated[int, Metric(value=lambda each: each.declined)]
    accuracy: Annotated[Estimate, Metric("Accuracy (95% interval)", cell=_accuracy, rows={})]
    every_time: Annotated[Estimate | None, Metric("Right every time", when="any", in_csv=False)]
    faults: dict[str, int]
    corrected: Annotated[Estimate, Metric()]
    criteria: dict[str, Estimate]
    assumes_judge: Annotated[bool, Metric(in_csv=False)]
    distrust: str | None
    to_check: int
    fields: dict[str, Estimate]
    macro_f1: Annotated[Estimate | None, Metric("Macro F1", when="any")]
    labels: dict[str, LabelScore]
    confusion: dict[str, dict[str, int]]
    mean_over_strata: Annotated[
        Estimate, Metric("Mean over strata", "other measures", when=_has_strata)
    ]
    weighted_to_traffic: Annotated[
        Estimate, Metric("Weighted to traffic", "other measures", when=_weights_matter)
    ]
    ranked_score: Annotated[Estimate, Metric("Hard strata", when=_has_gate, in_csv=False)]
    grade: Annotated[
        Estimate | None,
        Metric(
            "Mean grade",
            "other measures",
            cell=lambda each: each.grade or each.accuracy,
            when="any",
            in_csv=False,
        ),
    ]
    strata: dict[str, Estimate]
    cost: Annotated[float | None, Metric("Cost", cell=lambda each: dollars(each.cost))]
    complete: bool
    simulated: bool
    on_frontier: Annotated[bool, Metric()]
    waiver: str | None
    sometimes: list[str]
    traps: dict[str, int]
    gate: Annotated[
        bool | None,
        Metric(
            "Gate",
            cell=lambda each: {True: "pass", False: "FAIL", None: "?"}[each.gate],
            when=_has_gate,
        ),
    ]
    rank: Annotated[
        int | None, Metric("Rank", cell=lambda each: "?" if each.rank_is_open else each.rank)
    ]
    rank_is_open: Annotated[bool, Metric()]


METRICS = {
    name: each
    for name, field in EntryJson.model_fields.items()
    for each in field.metadata
    if isinstance(each, Metric)
}
# The order of the tables' columns. A metric that is not named here comes last.
_ORDER = """rank model gate ranked_score accuracy every_time macro_f1 correct wrong declined undecided judged
unreadable failed unasked cost mean_over_strata weighted_to_traffic grade""".split()


def metric_value(entry: BoardEntry, name: str) -> object:
    work_out = METRICS[name].value
    return work_out(entry) if work_out else getattr(entry, name)


def entry_json(entry: BoardEntry) -> EntryJson:
    return EntryJson.of(entry, **{name: metric_value(entry, name) for name in METRICS})


def flat_figures(name: str, value: object) -> dict[str, object]:
    """Spread an estimate over three columns. Any other value takes one."""
    if isinstance(value, Estimate):
        return {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}
    return {name: value}


def metrics_table(board: Board, table: MetricTable, title: str = "") -> TextTable:
    """A row for each run, or none if no metric of this table applies to the board."""
    columns = {
        heading: name
        for name in dict.fromkeys([*_ORDER, *METRICS])
        if (heading := METRICS[name].heading)
        and (METRICS[name].table == table or name == "model")
        and _applies(board, name)
    }
    rows = [[_cell(board, each, name) for name in columns.values()] for each in board.models]
    return TextTable(list(columns), rows if len(columns) > 1 else [], title)


def _applies(board: Board, name: str) -> bool:
    if callable(when := METRICS[name].when):
        return when(board)
    return when == "always" or any(metric_value(each, name) for each in board.models)


def _cell(board: Board, entry: BoardEntry, name: str) -> object:
    metric = METRICS[name]
    value = metric.cell(entry) if metric.cell else metric_value(entry, name)
    shown = value.as_percent() if isinstance(value, Estimate) else value
    is_stored = not (entry.sets_judge_aside and metric.rows)  # or its rows would be other ones
    return (
        shown
        if metric.rows is None or not is_stored
        else rows_of(board, shown, entry, **metric.rows)
    )

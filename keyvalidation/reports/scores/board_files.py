"""The board as a file: Markdown, CSV, or one HTML page that loads nothing."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from html import escape
from math import log10
from pathlib import Path

from keyvalidation.analysis.board import Board
from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.files import write_whole
from keyvalidation.intake.writing import table_bytes
from keyvalidation.reports.blocks import TextTable, drawn, joined
from keyvalidation.reports.documents import (
    Bullets,
    Document,
    Drawing,
    Folded,
    Heading,
    Part,
    as_html,
    as_markdown,
    format_for,
)
from keyvalidation.reports.scores import plain
from keyvalidation.reports.scores.board import (
    board_blocks,
    board_details,
    criteria_table,
)
from keyvalidation.reports.scores.board_metrics import METRICS, flat_figures, metric_value
from keyvalidation.reports.scores.plain_board import board_cautions, board_headline
from keyvalidation.runs.metrics import CRITERION
from keyvalidation.wording import dollars, without_controls

_GATE = {True: "passes", False: "fails", None: "not known yet"}
_TICK_ROOM = 60
# Users' spreadsheets rely on this order. A metric that is not named here comes last.
_CSV_ORDER = """model accuracy mean_over_strata weighted_to_traffic strata rank correct wrong
unreadable failed cost repeats on_frontier gate answered_instead abstained_instead undecided judged
judge_agreement corrected declined rank_is_open baseline macro_f1""".split()


def _csv_row(board: Board, entry: BoardEntry) -> dict[str, object]:
    columns = {
        name: flat_figures(name, metric_value(entry, name))
        for name, each in METRICS.items()
        if each.in_csv
    }
    columns |= {
        "model": {"model": entry.shown},
        "strata": {
            column: figure
            for name, rate in entry.strata.items()
            for column, figure in flat_figures(f"stratum:{name}", rate).items()
        },
        "criteria": {
            column: figure
            for name, rate in entry.criteria.items()
            for column, figure in flat_figures(CRITERION + name, rate).items()
        }
        | ({"assumes_judge": entry.assumes_judge} if board.criteria else {}),
        "judge_agreement": {
            "judge_agreement": board.judge_agreement.rate.value if entry.judged else None
        },
        "baseline": {"baseline": board.baseline.value},
        "macro_f1": {"macro_f1": entry.macro_f1.value} if entry.macro_f1 else {},
    }
    return dict(each for name in (*_CSV_ORDER, *columns) for each in columns[name].items())


def _csv(board: Board) -> bytes:
    rows = [_csv_row(board, each) for each in board.models]
    header = list(dict.fromkeys(name for row in rows for name in row)) or ["model"]
    return table_bytes(".csv", header, [list(map(row.get, header)) for row in rows])


def priced(board: Board) -> list[tuple[float, BoardEntry]]:
    """The models that a score-against-cost chart can place on its log scale, cheapest first."""
    placed = [each for each in board.models if each.place and not each.ranked_score.is_range]
    found = [(each.cost_of_a_pass or 0, each) for each in placed]
    return sorted(((cost, each) for cost, each in found if cost), key=lambda pair: pair[0])


def board_document(board: Board) -> Document:
    """The answer in plain words comes first. The board as the terminal has it is folded below."""
    scores = [(each, each.ranked_score) for each in board.models]
    places = ["not known yet" if each.rank_is_open else each.rank for each in board.models]
    gates = [_GATE[each.gate] if board.has_gate else None for each in board.models]
    heading = "Passes" if board.criteria else "Right"
    heading += ", on hard cases" if board.has_gate else ""
    parts: list[Part] = [board_headline(board)]
    if board.models:
        parts += [
            Heading("The scores"),
            plain.score_bars(scores),
            plain.scores_table(scores, heading, {"Place": places, "Easy cases": gates}),
            joined(
                plain.RANGE_MEANING,
                bool(scores[1:]) and "Models share a place unless the gap is more than chance.",
            ),
            *drawn([_baseline(board), criteria_table(board)]),
            *_cost_chart(board),
        ]
    if cautions := list(board_cautions(board)):
        parts += [Heading("Keep in mind"), Bullets(cautions)]
    parts += [Heading("In detail"), Folded(plain.SPECIALISTS, drawn(board_blocks(board)))]
    for block in drawn(board_details(board)):
        parts.append(
            Folded(block.title, [replace(block, title="")])
            if isinstance(block, TextTable)
            else block
        )
    about = plain.about_the_test(board.task, board.version, board.rows, board.split)
    return Document(f"How the models do on {board.task}", about, parts)


def _baseline(board: Board) -> str | None:
    if board.baseline.value is None or board.has_gate:
        return None
    return f"For scale, giving the same answer every time would score {board.baseline.value:.1%}."


def _cost_chart(board: Board) -> list[Part]:
    if len(points := priced(board)) < 2:
        return []
    return [Drawing("".join(_cost_marks(points)))]


def _cost_marks(points: list[tuple[float, BoardEntry]]) -> Iterator[str]:
    costs = [plain.cost_of_a_thousand(each) or 0 for _, each in points]
    left, right = log10(min(costs)) - 0.2, log10(max(costs)) + 0.2

    def x(cost: float) -> int:
        return round(50 + 520 * (log10(cost) - left) / (right - left))

    def y(score: float | None) -> int:
        return round(290 - 280 * (score or 0))

    yield '<h2>Score against cost</h2><div class="scrolls" tabindex="0">'
    yield '<svg viewBox="0 0 760 340" role="img" aria-label="The table\'s scores against its costs">'
    for level in (0, 0.25, 0.5, 0.75, 1):
        yield f'<line x1="45" x2="750" y1="{y(level)}" y2="{y(level)}" opacity=".15"/>'
        yield f'<text x="5" y="{y(level) + 4}">{level:.0%}</text>'
    placed = [(cost, each) for cost, (_, each) in zip(costs, points, strict=True)]
    frontier = (f"{x(cost)},{y(one.ranked_score.value)}" for cost, one in placed if one.on_frontier)
    yield f'<polyline points="{" ".join(frontier)}" stroke-dasharray="4"/>'
    last_tick = -_TICK_ROOM
    for cost, each in placed:
        score, at = each.ranked_score, x(cost)
        yield f'<line x1="{at}" x2="{at}" y1="{y(score.low)}" y2="{y(score.high)}" opacity=".5"/>'
        yield f'<circle cx="{at}" cy="{y(score.value)}" r="5" class="{"on" if each.on_frontier else "off"}"/>'
        yield f'<text x="{at + 9}" y="{y(score.value) + 16}">{escape(without_controls(each.shown))}</text>'
        if at - last_tick >= _TICK_ROOM:
            yield f'<text x="{(last_tick := at)}" y="312" text-anchor="middle">{dollars(cost)}</text>'
    yield '<text x="400" y="334" text-anchor="middle">Cost of 1,000 replies</text></svg></div>'
    yield "<p>A filled point is good value: no other model scores as well for less.</p>"


FORMATS: dict[str, Callable[[Board], bytes]] = {
    ".md": lambda board: as_markdown(board_document(board)),
    ".csv": _csv,
    ".html": lambda board: as_html(board_document(board)),
}


def write_board(board: Board, path: Path) -> None:
    write_whole(path, format_for(path, FORMATS)(board))

"""The board as a file: Markdown, CSV, or one HTML page that loads nothing."""

from collections.abc import Callable, Iterator
from html import escape
from math import log10
from pathlib import Path

from keyvalidation import markdown
from keyvalidation.analysis.board import Board
from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.errors import AnswerkeyError
from keyvalidation.files import write_whole
from keyvalidation.intake.writing import table_bytes
from keyvalidation.reports.blocks import TextTable, cell_text, drawn
from keyvalidation.reports.html_pages import html_blocks, html_page
from keyvalidation.reports.scores.board import (
    board_blocks,
    board_details,
    score_title,
)
from keyvalidation.reports.scores.board_metrics import METRICS, flat_figures, metric_value
from keyvalidation.runs.metrics import CRITERION
from keyvalidation.wording import dollars

_STYLE = """
svg { width: 100%; max-width: 760px; font-size: 12px; fill: currentColor; }
line, polyline, circle { stroke: currentColor; } polyline, .off { fill: none; }
"""
# Users' spreadsheets rely on this order. A metric that is not named here comes last.
_CSV_ORDER = """model accuracy mean_over_strata weighted_to_traffic strata rank correct wrong
unreadable failed cost repeats on_frontier gate answered_instead abstained_instead undecided judged
judge_agreement corrected declined rank_is_open baseline macro_f1""".split()


def _blocks(board: Board) -> list[str | TextTable]:
    return drawn([*board_blocks(board), *board_details(board)])


def _markdown(board: Board) -> bytes:
    parts = [f"# {markdown.literal(board.task)}"]
    for block in _blocks(board):
        if isinstance(block, TextTable):
            if block.title:
                parts.append(f"## {block.title}")
            parts.append(
                markdown.table(block.header, [list(map(cell_text, row)) for row in block.rows])
            )
        else:
            parts.append(markdown.literal(block))
    return ("\n\n".join(parts) + "\n").encode()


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


def _html(board: Board) -> bytes:
    body = [*html_blocks(_blocks(board)), *_chart(board)]
    return html_page(f"{board.task} v{board.version}", body, _STYLE)


def priced(board: Board) -> list[tuple[float, BoardEntry]]:
    """The models that a score-against-cost chart can place on its log scale, cheapest first."""
    placed = [each for each in board.models if each.place and not each.ranked_score.is_range]
    found = [(each.cost_of_a_pass or 0, each) for each in placed]
    return sorted(((cost, each) for cost, each in found if cost), key=lambda pair: pair[0])


def _chart(board: Board) -> Iterator[str]:
    if not (points := priced(board)):
        return
    left, right = log10(points[0][0]) - 0.2, log10(points[-1][0]) + 0.2

    def x(cost: float) -> int:
        return round(50 + 520 * (log10(cost) - left) / (right - left))

    def y(score: float | None) -> int:
        return round(290 - 280 * (score or 0))

    yield f'<h2>{score_title(board)}, against cost</h2><svg viewBox="0 0 760 320" role="img">'
    for level in (0, 0.25, 0.5, 0.75, 1):
        yield f'<line x1="45" x2="750" y1="{y(level)}" y2="{y(level)}" opacity=".15"/>'
        yield f'<text x="5" y="{y(level) + 4}">{level:.0%}</text>'
    frontier = (
        f"{x(cost)},{y(each.ranked_score.value)}" for cost, each in points if each.on_frontier
    )
    yield f'<polyline points="{" ".join(frontier)}" stroke-dasharray="4"/>'
    for cost, each in points:
        score, at = each.ranked_score, x(cost)
        yield f'<line x1="{at}" x2="{at}" y1="{y(score.low)}" y2="{y(score.high)}" opacity=".5"/>'
        yield f'<circle cx="{at}" cy="{y(score.value)}" r="5" class="{"on" if each.on_frontier else "off"}"/>'
        yield f'<text x="{at + 9}" y="{y(score.value) + 16}">{escape(each.shown)}</text>'
        yield f'<text x="{at}" y="312" text-anchor="middle">{dollars(cost)}</text>'
    yield "</svg><p>Filled points are the frontier: no model scores as well for less.</p>"


FORMATS: dict[str, Callable[[Board], bytes]] = {".md": _markdown, ".csv": _csv, ".html": _html}


def write_board(board: Board, path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise AnswerkeyError(
            f"{path}: the name should end in .md, .csv or .html.", code="bad_file_name"
        )
    write_whole(path, FORMATS[path.suffix.lower()](board))

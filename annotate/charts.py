"""The pages' charts. Shape and position carry the meaning, so that they read without colour."""

import json
from collections.abc import Iterable, Sequence
from math import ceil, floor, log10
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from annotate.addresses import address_of
from keyvalidation.analysis.board import Board
from keyvalidation.analysis.trend import Trend, TrendRun
from keyvalidation.intake.sampling import SampleResult
from keyvalidation.reports.blocks import Link, to_rows
from keyvalidation.reports.scores.board import score_title
from keyvalidation.reports.scores.board_files import priced
from keyvalidation.reports.scores.label_scores import rows_of
from keyvalidation.reports.scores.trend import to_cause
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import ago, minute

BLUE, GREY, _ORANGE = "#3f7fe0", "#888", "#d9820b"
_TICKS = 5
_NAME_ROOM = "min(320, containerSize()[0] * 0.4)"  # in pixels, so that a phone keeps the marks
_IS_RANGE = "!isValid(datum.value)"


def _ink() -> str:
    return "#eee" if st.context.theme.type == "dark" else "#222"


def _titled(chart: Any, title: str, height: int) -> Any:
    return chart.properties(title=alt.Title(title, anchor="start", fontSize=14), height=height)


def _round_values(low: float, high: float) -> list[float]:
    """Choose a handful of ticks for a logarithmic axis, where Vega would draw nine to each power of ten."""
    powers = range(floor(log10(low)), ceil(log10(high)) + 1)
    for steps in ((1, 2, 5), (1, 3), (1,)):
        values = [float(f"{step}e{power}") for power in powers for step in steps]
        if len(values := [each for each in values if low <= each <= high]) <= _TICKS + 2:
            break
    return values


def _names(frame: pd.DataFrame) -> Any:
    """A rule and a point would each take another place in a band, so the names are points."""
    names = alt.Y("name:N", sort=list(frame["name"].unique()), title=None)
    return names.scale(type="point", padding=0.6).axis(
        labelLimit=alt.ExprRef(_NAME_ROOM), labelOverlap=False, grid=True
    )


def _ends(figure: Estimate) -> dict[str, float | None]:
    return {"value": figure.value, "low": figure.low, "high": figure.high}


def _linked(frame: pd.DataFrame) -> dict[str, Any]:
    """A mark leads to the address in its "link". Vega takes an empty one for no link."""
    return {"href": "link:N"} if frame["link"].any() else {}


def intervals(
    estimates: Iterable[tuple[object, Estimate]],
    title: str,
    axis_title: str,
    style: str = "%",
    domain: Sequence[float] | None = None,
    mark: float | None = None,
) -> None:
    """A point and its 95% interval for each name, which may be a link. `mark` is a line to read them by.

    A range has a bar in place of its point.
    """
    frame = pd.DataFrame(
        {"name": str(name), "link": address_of(name) or "", **_ends(each)}
        for name, each in estimates
        if each.low is not None
    )
    if frame.empty:
        return
    frame = frame.astype({"value": float})
    scale = alt.Scale(domain=list(domain)) if domain else alt.Scale(zero=False, padding=20)
    base = alt.Chart(frame).encode(y=_names(frame))
    axis = alt.X("low:Q", title=f"{axis_title}, with 95% intervals", scale=scale).axis(
        format=style, tickCount=_TICKS, labelFlush=False
    )
    chart = base.mark_rule(strokeWidth=2, color=GREY).encode(x=axis, x2="high:Q")
    chart += (
        base.transform_filter(_IS_RANGE)
        .mark_rule(strokeWidth=11, opacity=0.35, color=BLUE)
        .encode(x=axis, x2="high:Q", **_linked(frame))
    )
    chart += base.mark_point(filled=True, size=110, opacity=1, color=BLUE).encode(
        x="value:Q", **_linked(frame)
    )
    if mark is not None:
        line = alt.Chart(pd.DataFrame({"at": [mark]})).mark_rule(strokeDash=[4, 4], color=GREY)
        chart += line.encode(x="at:Q")
    st.altair_chart(_titled(chart, title, 120 + 30 * len(frame)))


def over_time(trend: Trend) -> None:
    """Each run has a place of its own, since several often start in the same minute."""
    frame = pd.DataFrame(
        {
            "run": str(place),
            "started": f"{minute(each.date)} UTC",
            "model": each.shown,
            "link": address_of(to_cause(trend, each)),
            **_ends(each.accuracy),
            "figure": each.accuracy.as_percent(),
            "fell": _fall(each),
            "attempt": each.attempt,
        }
        for place, each in enumerate(trend.runs)
    )
    frame = frame.astype({"value": float})
    model = {
        "field": "model",
        "type": "nominal",
        "title": None,
        "legend": {
            "labelLimit": 260,
            "orient": "bottom",
            "columns": 1,
        },
    }
    names = {"domain": list(frame["model"].unique())}  # one with only ranges has no point
    colours = [BLUE, _ORANGE, "#2a9d58", "#b05fd0", "#dc4444", GREY]
    colour, shape = {**model, "scale": {**names, "range": colours}}, {**model, "scale": names}
    # Of many runs only a handful are named, among them the last.
    named = list(frame["run"])[:: -ceil(len(frame) / (_TICKS + 1))]
    labels = json.dumps([[ago(each.date), f"v{each.version}"] for each in trend.runs])
    runs = alt.X("run:O", sort=list(frame["run"]), title="Each run, and its version")
    runs = runs.scale(type="point", padding=0.5).axis(
        values=named[::-1], labelAngle=0, labelExpr=f"{labels}[datum.value]", grid=True
    )
    base = alt.Chart(frame).encode(x=runs, color=colour)
    score = (
        alt.Y("value:Q", title="Accuracy, 95% intervals")
        # Room for "100%", which may become a tick only after the chart has been measured.
        .axis(format="%", tickCount=_TICKS, minExtent=48)
        .scale(zero=False)
    )
    chart = (
        base.mark_line(strokeWidth=1.5).encode(y=score)
        + base.mark_rule(opacity=0.5).encode(y="low:Q", y2="high:Q")
        + base.transform_filter(_IS_RANGE)
        .mark_rule(strokeWidth=11, opacity=0.35)
        .encode(y="low:Q", y2="high:Q", href="link:N", tooltip=["model", "started", "figure"])
        + base.mark_point(filled=True, size=150, opacity=1).encode(
            y=score, shape=shape, href="link:N", tooltip=["model", "started", "figure"]
        )
        + base.transform_filter("datum.fell")
        .transform_calculate(at="isValid(datum.value) ? datum.value : datum.low")
        .mark_text(align="left", dx=12)
        .encode(y="at:Q", text="fell:N", color=alt.value(_ink()))
    )
    st.altair_chart(
        _titled(chart, "Each run. A point opens its rows", 340 + 20 * frame["model"].nunique())
    )


def _fall(run: TrendRun) -> str:
    if not (run.step and run.step.may_be_drop) or run.carried:
        return ""
    return "▼ fell" if run.step.is_drop else "▽ may have fallen"


def frontier(board: Board) -> None:
    frame = pd.DataFrame(
        {
            "model": each.shown,
            "cost": cost,
            "on": each.on_frontier,
            "link": address_of(rows_of(board, each.shown, each)) or "",
            **_ends(each.ranked_score),
        }
        for cost, each in priced(board)
    )
    if len(frame) < 2:
        return
    limits = [frame["cost"].min() / 2, frame["cost"].max() * 4]
    cost = alt.X("cost:Q", title="Cost of one pass, in US dollars")
    cost = cost.axis(format="$~g", values=_round_values(*limits))
    cost = cost.scale(type="log", domain=limits, nice=False)
    score = (
        alt.Y("value:Q", title=score_title(board))
        .axis(format="%", tickCount=_TICKS)
        .scale(domain=[0, 1])
    )
    base = alt.Chart(frame).encode(x=cost)
    chart = (
        base.transform_filter("datum.on").mark_line(strokeDash=[4, 4], color=GREY).encode(y=score)
        + base.mark_rule(color=GREY).encode(y="low:Q", y2="high:Q")
        + base.mark_point(size=130, opacity=1, stroke=BLUE, fill=BLUE).encode(
            y=score,
            fillOpacity=alt.condition("datum.on", alt.value(1), alt.value(0)),
            **_linked(frame),
        )
        + base.mark_text(align="left", dx=10, dy=12, color=_ink()).encode(y=score, text="model:N")
    )
    st.altair_chart(_titled(chart, "Score against cost", 340))
    st.caption(
        "Filled points are the frontier: no model scores as well for less. Lines are 95% intervals."
    )


def matrix(
    cells: Iterable[tuple[str, str, object]],
    style: str,
    title: str,
    axes: tuple[str, str],
    key: str | None = None,
) -> tuple[str, str] | None:
    """Each cell is a row, a column and a figure, which may be a link. `axes` names the rows and the columns.

    With a `key`, a click chooses a cell, and its row and column are returned.
    """
    frame = pd.DataFrame(
        {
            "row": row,
            "column": column,
            "value": each.value if isinstance(each, Link) else each,
            "link": address_of(each) or "",
        }
        for row, column, each in cells
    )
    if frame.empty:
        return None
    rows, columns = list(frame["row"].unique()), list(frame["column"].unique())
    columns.sort(key=lambda name: rows.index(name) if name in rows else len(rows))
    across = alt.X("column:N", sort=columns, title=axes[1])
    down = alt.Y("row:N", sort=rows, title=axes[0])
    is_level = (longest := max(map(len, columns))) <= 10 and len(columns) <= 9
    slant: dict[str, Any] = {"labelAngle": 0}
    if not is_level:  # a slanted name would stand over its neighbours' columns
        slant = {"labelAngle": -90, "labelAlign": "left", "labelBaseline": "middle"}
    base = alt.Chart(frame).encode(
        x=across.axis(orient="top", labelOverlap=False, labelLimit=200, **slant),
        y=down.axis(labelLimit=220, labelOverlap=False),
    )
    shade = alt.FillOpacity("value:Q", legend=None).scale(type="sqrt", range=[0.03, 0.55])
    boxes = base.mark_rect(color=BLUE, cursor="pointer" if key else alt.Undefined)
    boxes = boxes.encode(fillOpacity=shade, **_linked(frame))
    figures = base.mark_text(color=_ink()).encode(text=alt.Text("value:Q", format=style))
    if key:
        boxes = boxes.add_params(alt.selection_point("cell", fields=["row", "column"]))
    chart = _titled(
        boxes + figures, title, 110 + 30 * len(rows) + (0 if is_level else min(6 * longest, 200))
    )
    width = min(280 + 70 * len(columns), 950)
    place = st.container(key=f"matrix {title}")
    if not key:
        place.altair_chart(chart, width=width)
        return None
    event: Any = place.altair_chart(chart, width=width, on_select="rerun", key=key)
    chosen = event["selection"].get("cell")
    return (chosen[0]["row"], chosen[0]["column"]) if chosen else None


def sample_shares(plan: SampleResult) -> None:
    ranked = sorted(plan.shares, key=lambda each: -each[3])
    frame = pd.DataFrame(
        {"name": name, "of": of, "share": share, "link": address_of(to_rows(name, stratum=name))}
        for name, _, sample, traffic in ranked
        for of, share in (("traffic", traffic), ("sample", sample))
    )
    of = {"field": "of", "type": "nominal", "title": None, "legend": {"orient": "top"}}
    share = alt.X("share:Q", title="Share of the whole")
    chart = (
        alt.Chart(frame)
        .mark_point(size=90, strokeWidth=2, opacity=1)
        .encode(
            x=share.axis(format="%", orient="top", tickCount=_TICKS),
            y=_names(frame),
            href="link:N",
            shape={**of, "scale": {"range": ["circle", "diamond"]}},
            color={**of, "scale": {"range": [BLUE, _ORANGE]}},
        )
    )
    st.altair_chart(_titled(chart, "The sample beside the traffic", 150 + 22 * len(ranked)))
    st.caption(
        "Small strata get more than their share, so that each can be scored. Weights undo that."
    )


def curve(points: Iterable[tuple[float, float]], title: str, across: str, up: str) -> None:
    if (frame := pd.DataFrame(points, columns=["x", "y"])).empty:
        return
    ticks = _round_values(frame["x"].min(), frame["x"].max())
    chart = alt.Chart(frame).mark_line(point=True, color=BLUE)
    chart = chart.encode(
        x=alt.X("x:Q", title=across).scale(type="log", nice=False).axis(values=ticks),
        y=alt.Y("y:Q", title=up).axis(tickCount=_TICKS),
        tooltip=[alt.Tooltip("x", title=across), alt.Tooltip("y", title=up, format=".1f")],
    )
    st.altair_chart(_titled(chart, title, 340))

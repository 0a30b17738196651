"""How many rows a question needs."""

from dataclasses import replace

import streamlit as st

from annotate import charts, widgets
from annotate.view import View
from keyvalidation.analysis.power import PowerQuestion, estimate_power
from keyvalidation.reports.scores.comparisons import power_sentence
from keyvalidation.stats.power import USUAL_BASELINE, USUAL_DISCORDANCE

_SIZES = (30, 50, 100, 200, 300, 500, 1000, 2000, 5000)


def show(view: View) -> None:
    top = st.container()
    design = st.radio(
        "The comparison", ["On the same rows", "On separate rows", "A win rate"], horizontal=True
    )
    given, gap, size = st.columns(3)
    if design == "On the same rows":
        share = given.number_input(
            "Share of rows on which two models differ", 0.0, 1.0, USUAL_DISCORDANCE
        )
        question = PowerQuestion(discordance=share)
    elif design == "On separate rows":
        question = PowerQuestion(
            given.number_input("Accuracy to start from", 0.0, 0.99, USUAL_BASELINE)
        )
    else:
        question = PowerQuestion(
            win_rate=True, ties=given.number_input("Share of ties", 0.0, 0.95, 0.1)
        )
    difference = gap.number_input("Points of difference that matter", 0.1, 100.0, 5.0, 1.0) / 100
    rows = size.number_input("Rows that you can afford", 1, 10**7, 200, 50)
    with top, widgets.explained():
        both = (replace(question, rows=rows), replace(question, difference=difference))
        widgets.answer(" ".join(power_sentence(each, estimate_power(each)) for each in both))
    reach = [(each, estimate_power(replace(question, rows=each)).difference) for each in _SIZES]
    charts.curve(
        [(each, 100 * gap) for each, gap in reach if gap],
        "The smallest difference that so many rows can show",
        "Rows",
        "Points that can be detected",
    )
    st.caption(
        "Halving the difference takes four times the rows. Rows that share an input count as fewer."
    )

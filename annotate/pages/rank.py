"""An order of models from a pairwise task."""

import streamlit as st

from annotate import charts, choosing, widgets
from annotate.view import View
from keyvalidation.analysis.ranking import rank_task
from keyvalidation.judges.assessment import judge_names
from keyvalidation.judges.pair_results import gives_ratings, mean_ratings
from keyvalidation.labeling.tasks import task_kind
from keyvalidation.reports.scores.ranking import ranking_blocks


def show(view: View) -> None:
    if not task_kind(view.project, view.task).preferences:
        widgets.notice("Ranking is for pairwise tasks. Choose one, or see this task's board.")
        return
    rated = [name for name in view.tasks if gives_ratings(task_kind(view.project, name))]
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        known = judge_names(view.project, view.task)
        judges = choosing.pick_several("By", "by", known, placeholder="People's labels", width=340)
        ratings = rated and choosing.choose("Anchor to a rating task", "anchor", rated, "None", 260)
        control = choosing.switch("Control for length", "length")
    anchors = mean_ratings(view.project, ratings) if ratings else None
    ranking = rank_task(view.project, view.task, judges, control, anchors)
    said, *blocks = ranking_blocks(ranking)
    with top:
        widgets.answer(str(said), "warning" if ranking.missing else "good")
    widgets.report(*blocks)
    strengths = [(each.model, each.strength) for each in ranking.models]
    charts.intervals(strengths, "Strength of each model", "Log-strength", ".1f", mark=0)
    shares = [(each.model, each.against, each.share) for each in ranking.matrix]
    order = [each.model for each in ranking.models]
    shares.sort(key=lambda each: order.index(each[0]))
    charts.matrix(shares, ".0%", "Win matrix, with a tie as half", ("Share won by", "Against"))

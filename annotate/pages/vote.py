"""Starting a vote, and watching it."""

import streamlit as st

from annotate import jobs, widgets
from annotate.view import View
from keyvalidation.datasets.status import task_status
from keyvalidation.kinds import KINDS
from keyvalidation.sweeps.engine import Watch
from keyvalidation.sweeps.jobs import Ending
from keyvalidation.voting.challenges import spot_check
from keyvalidation.voting.panel import SEATS, task_panel
from keyvalidation.voting.report import VOTER_COLUMNS, panel_report
from keyvalidation.voting.vote import VoteRequest, forecast_vote, hold_vote
from keyvalidation.wording import counted

_SPOT_ROWS = 30


def show(view: View) -> None:
    status = task_status(view.project, view.task)
    if not KINDS[status.kind].voted:
        widgets.notice(f"No vote applies to a {status.kind} task: its settled rows are accepted.")
        return
    st.text("Three models answer each settled row without seeing its key. Two must match it.")
    if jobs.is_running(view, "vote"):
        return
    widgets.table(
        ["Not yet voted", "Incomplete", "Contested", "Accepted"],
        [[status.unvoted, status.incomplete, status.contested, status.accepted]],
    )
    if status.contested:
        view.button_to("review", f"Review {counted(status.contested, 'contested row')}")
    _form(view)
    if view.wants("Report on the voters", status.sampled):
        _reports(view)


def _form(view: View) -> None:
    configured = list(view.project.settings.models)
    seated = [voter.name for voter in task_panel(view.project, view.task)]
    with st.form(f"voters {view.task}"):
        models = jobs.choose_models(view, "Voters", seated or configured[:SEATS], SEATS)
        st.caption("A voter cannot be scored on this task. Only rows that lack a reply are asked.")
        left, right = st.columns(2)
        with left:
            cap = jobs.cost_cap()
        with right:
            request = VoteRequest(
                models, judges=jobs.choose_models(view, "Judges, for rows with a rubric")
            )
        with st.container(horizontal=True):
            start = st.form_submit_button("Start the vote", type="primary")
            estimate = st.form_submit_button("Show a prompt and the cost")
    project, task = view.project, view.task

    def work(watch: Watch) -> Ending:
        result = hold_vote(project, task, request, watch, cap)
        return Ending(f"The vote has ended. {result.sentence}", result.warnings)

    if start:
        jobs.start(view, "vote", work)
    if estimate:
        with widgets.explained(), st.spinner("Estimating"):
            widgets.notice(forecast_vote(view.project, view.task, request).text)


def _reports(view: View) -> None:
    panel = panel_report(view.project, view.task)
    if not panel.voters:
        return
    widgets.heading("Voters", level=3)
    widgets.table(VOTER_COLUMNS, [each.cells for each in panel.voters])
    st.text(panel.sentence)
    widgets.heading("Wrong keys that the vote kept", level=3)
    st.text(spot_check(view.project, view.task).sentence)
    if st.button(f"Send {_SPOT_ROWS} random kept rows to review"):
        widgets.finish(spot_check(view.project, view.task, _SPOT_ROWS).sentence)

"""Starting a vote, and watching it."""

from dataclasses import replace

import streamlit as st

from annotate import jobs, model_setup, widgets
from annotate.view import View
from annotate.voting import vote_fields, vote_work
from keyvalidation.labeling.tasks import task_form, task_kind
from keyvalidation.projects.check_votes import last_vote, remember_vote
from keyvalidation.projects.status import task_status
from keyvalidation.reports.blocks import to_rows
from keyvalidation.reports.keys import voting as reports
from keyvalidation.reports.keys.key_doubts import doubted_sentence, outlook_sentence
from keyvalidation.reports.states import Tone
from keyvalidation.reports.sweeps import forecast_text
from keyvalidation.validation.challenges import challenge_doubted, count_doubted, spot_check
from keyvalidation.validation.learning import task_outlook
from keyvalidation.validation.vote import changed_voters, forecast_vote
from keyvalidation.validation.vote_request import VoteRequest, votes_on_images
from keyvalidation.validation.voter_agreement import voter_agreement
from keyvalidation.validation.voters import VOTER_COUNT, task_voters
from keyvalidation.wording import counted

_SPOT_ROWS = 30
_ON_KEYS = "Three models answer each settled row without seeing its key. Two must match it."
_ON_CRITERIA = (
    "Three models answer the criteria about each logged reply, without seeing people's labels. "
    "Where two differ from the people, you review the label. Each also gets a card as a judge."
)
_COUNTS = {
    "unvoted": "Not yet voted",
    "incomplete": "Incomplete",
    "undecided": "Undecided",
    "contested": "Contested",
    "accepted": "Accepted",
}


def show(view: View) -> None:
    status = task_status(view.project, view.task)
    if not task_kind(view.project, view.task).voted:
        widgets.notice(f"No vote applies to a {status.kind} task: its settled rows are accepted.")
        return
    on_criteria = bool((form := task_form(view.project, view.task)) and form.criteria)
    if jobs.is_running(view, "vote"):
        return
    waiting, to_ask = status.contested + status.undecided, status.unvoted + status.incomplete
    tone: Tone = "warning" if waiting else "good" if status.accepted and not to_ask else "info"
    said = (
        f"{_standing(to_ask, waiting, status.accepted)} {_ON_CRITERIA if on_criteria else _ON_KEYS}"
    )
    with widgets.answer(said, tone):
        if waiting:
            noun = "row" if status.undecided else "contested row"
            view.button_to("review", f"Review {counted(waiting, noun)}", is_next=True)
        elif not to_ask:
            view.button_to_step(status)
    widgets.figures(
        *((title, to_rows(getattr(status, state), state=state)) for state, title in _COUNTS.items())
    )
    if on_criteria and status.accepted + waiting:
        view.button_to("judges", "See the voters as judges")
    widgets.report(outlook_sentence(task_outlook(view.project, view.task)))
    if doubted := count_doubted(view.project, view.task):
        st.text(doubted_sentence(doubted))
        if st.button("Send those to review too"):
            sent = challenge_doubted(view.project, view.task)
            widgets.finish(f"Sent {counted(sent, 'row')} to review.")
    if to_ask or waiting or status.accepted:
        with st.container(border=True) if to_ask else st.expander("Vote again"):
            _form(view, on_criteria)
    else:
        model_setup.say_voters_needed(view)
    if view.wants("Report on the voters", status.sampled):
        _reports(view, bool(status.accepted))


def _standing(to_ask: int, waiting: int, accepted: int) -> str:
    if to_ask:
        return f"{counted(to_ask, 'row waits', 'rows wait')} for the vote."
    if waiting:
        return f"The vote left {counted(waiting, 'row')} for you to review."
    if accepted:
        return "Every settled row has been voted on, and none waits for review."
    return "No row is settled yet, so there is nothing to vote on."


def _form(view: View, on_criteria: bool) -> None:
    project, task = view.project, view.task
    seated = [voter.name for voter in task_voters(project, task)]
    last, cap = last_vote(project, task)
    last = replace(last, models=seated or last.models)
    request, cap = vote_fields(view, last, cap, on_criteria, votes_on_images(project, task))
    is_ready = len(request.models) == VOTER_COUNT
    start, estimate = jobs.start_or_estimate("Start the vote", is_ready=is_ready)
    if start and _may_start(view, request):
        remember_vote(project, task, request, cap)
        jobs.start(view, "vote", vote_work(view, task, request, cap))
    if estimate:
        with widgets.explained(), st.spinner("Estimating"):
            widgets.notice(forecast_text(forecast_vote(project, task, request, max_cost=cap)))


def _may_start(view: View, request: VoteRequest) -> bool:
    """Asking a voter again is paid for again, so it takes a second press."""
    if not (changed := changed_voters(view.project, view.task, request)):
        return True
    said = reports.asking_again(changed, forecast_vote(view.project, view.task, request))
    if st.session_state.pop(f"told {view.task}", None) == said:
        return True
    st.session_state[f"told {view.task}"] = said
    widgets.notice(f"{said} To go on, start the vote once more.", "warning")
    return False


def _reports(view: View, has_kept: bool) -> None:
    agreement = voter_agreement(view.project, view.task)
    if not agreement.voters:
        return
    widgets.heading("Voters", level=3)
    widgets.report(*reports.voter_blocks(agreement))
    widgets.heading("Mistakes that the vote kept", level=3)
    st.text(reports.spot_check_sentence(spot_check(view.project, view.task)))
    if has_kept and st.button(f"Send {_SPOT_ROWS} random kept rows to review"):
        widgets.finish(reports.spot_check_sentence(spot_check(view.project, view.task, _SPOT_ROWS)))

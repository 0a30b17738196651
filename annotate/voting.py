"""What the pages that start a vote share."""

from collections.abc import Callable

import streamlit as st

from annotate import jobs, model_setup, widgets
from annotate.view import View
from keyvalidation.inference.progress import OnProgress
from keyvalidation.projects.jobs import JobEnding
from keyvalidation.reports.blocks import joined
from keyvalidation.reports.keys.voting import vote_sentence, vote_warnings, without_images_sentence
from keyvalidation.validation.vote import hold_vote
from keyvalidation.validation.vote_request import VoteRequest
from keyvalidation.validation.voters import VOTER_COUNT


def vote_fields(
    view: View,
    last: VoteRequest = VoteRequest(()),  # noqa: B008 (it is frozen)
    cap: float | None = None,
    on_criteria: bool = False,
    has_images: bool = False,
) -> tuple[VoteRequest, float | None]:
    """Return the request, and the cap on its cost. The fields start as `last` and `cap` have them."""
    seated = last.models or list(view.project.settings.models)[:VOTER_COUNT]
    models = jobs.choose_models(view, "Voters", seated, VOTER_COUNT)
    st.caption("A voter cannot be scored on this task. Only rows that lack a reply are asked.")
    if len(models) < VOTER_COUNT:
        widgets.footnotes([f"A vote takes three models. Choose {VOTER_COUNT - len(models)} more."])
        with st.expander("Set up a model", model_setup.lacks_voters(view)), widgets.explained():
            model_setup.offer_adding(view)
    cap = jobs.cost_cap(cap)
    if on_criteria:
        return VoteRequest(models), cap
    with st.expander("A second look, and judges"):
        lookers = [last.second_look] if last.second_look else []
        lookers = jobs.choose_models(view, "A second look, to order the review", lookers, most=1)
        at_kept = st.checkbox("The second look covers the kept rows too", last.look_at_kept)
        judges = jobs.choose_models(view, "Judges, for rubrics and undecided replies", last.judges)
    unseen = has_images and st.checkbox(
        "Also ask without the images, to find rows that do not need them", last.without_images
    )
    has_same_models = (set(models), set(judges)) == (set(last.models), set(last.judges))
    request = VoteRequest(
        models,
        judges=judges,
        waiver=last.waiver if has_same_models else None,
        second_look=lookers[0] if lookers else None,
        look_at_kept=at_kept,
        without_images=unseen,
    )
    return request, cap


def vote_work(
    view: View, task: str, request: VoteRequest, cap: float | None
) -> Callable[[OnProgress], JobEnding]:
    def work(watch: OnProgress) -> JobEnding:
        result = hold_vote(view.project, task, request, watch, cap)
        said = f"The vote {'is incomplete' if result.falls_short else 'has ended'}. {vote_sentence(result)}"
        said = joined(said, without_images_sentence(result.without_images))
        return JobEnding(
            said, list(vote_warnings(result)), "failed" if result.falls_short else "ended"
        )

    return work

"""What the pages that start a vote share."""

from collections.abc import Callable, Sequence

import streamlit as st

from annotate import jobs
from annotate.view import View
from keyvalidation.inference.progress import OnProgress
from keyvalidation.projects.jobs import JobEnding
from keyvalidation.reports.blocks import joined
from keyvalidation.reports.keys.voting import vote_sentence, vote_warnings, without_images_sentence
from keyvalidation.validation.vote import hold_vote
from keyvalidation.validation.vote_request import VoteRequest
from keyvalidation.validation.voters import VOTER_COUNT


def vote_fields(
    view: View, seated: Sequence[str] = (), on_criteria: bool = False, has_images: bool = False
) -> tuple[VoteRequest, float | None]:
    """The request, and the cap on its cost."""
    configured = list(view.project.settings.models)
    models = jobs.choose_models(view, "Voters", seated or configured[:VOTER_COUNT], VOTER_COUNT)
    st.caption("A voter cannot be scored on this task. Only rows that lack a reply are asked.")
    if on_criteria:
        return VoteRequest(models), jobs.cost_cap()
    left, right = st.columns(2)
    with left:
        cap = jobs.cost_cap()
        looker = jobs.choose_models(view, "A second look, to order the review", most=1)
    with right:
        judges = jobs.choose_models(view, "Judges, for rubrics and undecided replies")
        st.space("small")
        at_kept = st.checkbox("The second look covers the kept rows too")
    unseen = has_images and st.checkbox(
        "Also ask without the images, to find rows that do not need them"
    )
    second_look = looker[0] if looker else None
    request = VoteRequest(
        models, judges=judges, second_look=second_look, look_at_kept=at_kept, without_images=unseen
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

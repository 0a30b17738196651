"""Starting a sweep from a page, and showing it."""

from collections.abc import Callable, Collection, Sequence

import streamlit as st

from annotate import widgets
from annotate.view import View
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.catalog import find_model
from keyvalidation.inference.progress import OnProgress
from keyvalidation.projects.jobs import (
    JobEnding,
    ShowProgress,
    is_still_news,
    latest_job,
    start_job,
    stop_job,
)
from keyvalidation.reports.blocks import Surface
from keyvalidation.reports.errors import explain
from keyvalidation.reports.states import Tone
from keyvalidation.reports.sweeps import progress_line

_TONES: dict[str, Tone] = {"ended": "good", "warning": "warning", "failed": "error"}


def start(view: View, kind: str, work: Callable[[OnProgress], JobEnding]) -> None:
    """Start the work as a job on the chosen task, and draw the page again."""
    start_on(view, view.task, kind, work)
    st.rerun()


def start_on(view: View, task: str, kind: str, work: Callable[[OnProgress], JobEnding]) -> None:
    def worded(show: ShowProgress) -> JobEnding:
        try:
            return work(lambda now: show(now.done, now.total, progress_line(now)))
        except AnswerkeyError as error:
            return JobEnding(explain(error, Surface.PAGE), state="failed")

    start_job(view.project, task, kind, worded)


def is_running(view: View, kind: str, says_success: bool = True) -> bool:
    """Draw the job's progress, or else its ending while that holds. Return whether it is running."""
    job = latest_job(view.project, view.task, kind)
    if job and job.state == "running":
        _watch(view, kind)
        return True
    if job and view.can_change and is_still_news(view.project, job):
        if says_success or job.state != "ended":
            widgets.notice(job.said, _TONES[job.state])
        for warning in job.warnings:
            widgets.notice(warning, "warning")
    return False


@st.fragment(run_every=1)
def _watch(view: View, kind: str) -> None:
    job = latest_job(view.project, view.task, kind)
    if not job or job.state != "running":
        st.rerun()
    st.progress(min(job.done / max(job.total, 1), 1.0), f"{job.done:,} of {job.total:,}")
    if job.stopping:
        st.text("Stopping, once the calls under way have been answered and stored.")
        return
    st.text(f"{job.said}. It goes on if you leave this page.")
    if view.can_change:
        st.button("Stop", on_click=stop_job, args=(view.project, view.task, kind))


def choose_models(
    view: View,
    label: str,
    chosen: Sequence[str] = (),
    most: int | None = None,
    without: Collection[str] = (),
) -> list[str]:
    known = (each for each in view.project.settings.models if each not in without)
    return st.multiselect(
        label,
        list(dict.fromkeys([*chosen, *known])),
        list(chosen),
        format_func=lambda name: find_model(view.project, name).identity.shown,
        max_selections=most,
        accept_new_options=True,
        placeholder="Choose from the Models page, or type a LiteLLM model name",
    )


def start_or_estimate(
    label: str, button: Callable[..., bool] = st.button, is_ready: bool = True
) -> tuple[bool, bool]:
    """Draw the buttons under a sweep's fields, and return whether each was pressed."""
    with st.container(horizontal=True):
        is_started = button(label, type="primary", disabled=not is_ready)
        return is_started, button("Show a prompt and the cost", disabled=not is_ready)


def cost_cap(cap: float | None = None) -> float | None:
    return st.number_input("Spend at most, in US dollars", 0.0, None, cap, width=260)

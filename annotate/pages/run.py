"""Scoring models on a frozen version."""

import streamlit as st

from annotate import jobs, model_setup, recorded, widgets
from annotate.view import View
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.inference.catalog import find_model
from keyvalidation.inference.progress import OnProgress
from keyvalidation.intake.replies import MAX_REPEATS
from keyvalidation.labeling.tasks import markers_for
from keyvalidation.projects.jobs import JobEnding
from keyvalidation.reports.blocks import Surface
from keyvalidation.reports.datasets import usual_judge_sentence
from keyvalidation.reports.scores.runs import run_warnings
from keyvalidation.reports.sweeps import forecast_text, sweep_ending
from keyvalidation.runs.asking import forecast_run
from keyvalidation.runs.candidates import find_candidates
from keyvalidation.runs.eligibility import voted
from keyvalidation.runs.metrics import metrics_of
from keyvalidation.runs.plan import plan_run
from keyvalidation.runs.request import RunRequest
from keyvalidation.runs.running import run_models
from keyvalidation.runs.stored import run_names
from keyvalidation.splits import DEV, SPLITS
from keyvalidation.store.tables import LOGGED_BOT
from keyvalidation.wording import counted, dollars, listed


def show(view: View) -> None:
    if not (dataset := view.chosen_version()) or jobs.is_running(view, "run"):
        return
    scored, rows = (
        run_names(view.project, dataset).keys() - {LOGGED_BOT},
        counted(dataset.manifest["rows"][DEV], "dev row"),
    )
    have = counted(len(scored), "model has", "models have") if scored else "No model has"
    with widgets.answer(
        f"{have} been scored on version {dataset.version}. A run asks each model its {rows}."
    ):
        if scored:
            view.button_to("board", "See the board", is_next=True)
    with st.container(border=True):
        choice = st.container()
        request = _request(view, dataset)
        with st.expander("The prompt, and a name for the run"):
            first, second, third = st.columns([2, 2, 1])
            shape = {"system": first.text_area("A system prompt, if any", height=70) or None}
            around = "A template around {prompt} or {input}, if any"
            if template := second.text_area(around, height=70):
                shape["template"] = template
            name = third.text_input("A name for the run").strip() or None
        with choice:
            names = _candidates(view, dataset, request)
        if not request.judges:
            widgets.report(usual_judge_sentence(dataset.manifest, view.project.settings.judge))
        start, estimate = jobs.start_or_estimate("Start the run", is_ready=bool(names))
    project = view.project
    candidates = (
        find_candidates(project, names, None, None, name, shape, {}) if start or estimate else []
    )

    def work(watch: OnProgress) -> JobEnding:
        result = run_models(project, plan_run(dataset, candidates, request), watch)
        calls, spent = counted(result.progress.calls, "call"), dollars(result.progress.spent)
        warnings = list(run_warnings(result, Surface.PAGE))
        return sweep_ending("run", result.progress, warnings, f": {calls}, {spent} known spend")

    if start:
        jobs.start(view, "run", work)
    if estimate:
        with widgets.explained(), st.spinner("Estimating"):
            planned = forecast_run(project, plan_run(dataset, candidates, request))
            widgets.notice(forecast_text(planned))
    recorded.offer_replies(view, dataset, request)


def _candidates(view: View, dataset: FrozenVersion, request: RunRequest) -> list[str]:
    """A voter would be refused, so it is offered only with the waiver."""
    known = (find_model(view.project, name) for name in view.project.settings.models)
    voters = [each.name for each in known if voted(dataset, each.identity)]
    left_out = [] if request.waive_voter else voters
    settings = view.project.settings
    offered = [each for each in settings.models if each not in (*left_out, settings.judge)]
    names = jobs.choose_models(view, "Models", [] if offered[1:] else offered, without=left_out)
    if left_out:
        st.text(f"Not offered, since they voted on the keys: {listed(left_out)}.")
    if len(left_out) == len(view.project.settings.models) and not names:
        with st.expander("Set up a model to score", expanded=True), widgets.explained():
            model_setup.offer_adding(view)
    return names


def _request(view: View, dataset: FrozenVersion) -> RunRequest:
    with st.container(horizontal=True):
        split = st.selectbox(
            "Rows", [each for each in SPLITS if dataset.manifest["rows"][each]], width=140
        )
        repeats = st.number_input("Repeats", 1, MAX_REPEATS, width=140)
        limit = st.number_input("Only this many, for a quick try", 1, 10**9, None)
        cap = jobs.cost_cap()
    with st.expander("Judges, the answer's field, a primary metric, waivers"):
        judges = find_judges(
            view.project, jobs.choose_models(view, "Judges, for rubrics and undecided replies")
        )
        field = st.text_input("The field of a JSON reply that holds the answer, if any") or None
        primary = st.selectbox(
            "The one metric that comparisons are to test",
            metrics_of(dataset),
            None,
            placeholder="None",
        )
        fresh = st.checkbox("Ask afresh, and use no stored reply")
        voter = st.checkbox("Score a model although it voted")
        family = st.checkbox("Allow a judge of a candidate's family")
    reason = None
    if voter or family or split != DEV:
        reason = st.text_input("Reason for a waiver, or for using the held-out rows again") or None
    return RunRequest(
        split,
        repeats,
        voter,
        reason,
        limit,
        cap,
        primary,
        judges,
        family,
        markers=markers_for((), field),
        fresh=fresh,
    )

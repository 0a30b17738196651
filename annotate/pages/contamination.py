"""Has a model seen these rows?"""

from dataclasses import replace

import streamlit as st

from annotate import asking, charts, jobs, undoing, widgets
from annotate.view import View
from keyvalidation.contamination.corpus import Corpus
from keyvalidation.contamination.findings import keep_finding, leave_out, read_results
from keyvalidation.contamination.overlap import corpus_overlap, split_overlap
from keyvalidation.contamination.probing import Probe, forecast_probe, probe_model
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.inference.progress import OnProgress
from keyvalidation.projects.jobs import JobEnding
from keyvalidation.reports.scores.contamination import (
    contamination_blocks,
    findings_sentence,
    is_clean,
    probe_ending,
)
from keyvalidation.reports.sweeps import forecast_text
from keyvalidation.validation.voters import VOTER_COUNT
from keyvalidation.wording import counted

_JOB = "contamination test"


def show(view: View) -> None:
    if not (dataset := view.chosen_version()) or jobs.is_running(view, _JOB, says_success=False):
        return
    report = read_results(view.project, dataset)
    if report.findings:
        said = findings_sentence(report.findings)
        widgets.answer(said, "good" if is_clean(report.findings) else "warning")
    else:
        widgets.answer(
            "No test has been run on this version. A model that was trained on these rows "
            "would score too well, and these tests look for signs of that."
        )
    with st.expander("Run a test", expanded=not report.findings):
        files, model = st.columns(2, gap="large")
        with files:
            _search(view, dataset)
        with model:
            _probe(view, dataset)
    if not report.findings:
        return
    label = "Leave the flagged rows out of the next version"
    is_flagged = report.flagged or report.flagged_heldout
    if is_flagged and asking.confirmed(label, lambda: _plan(view, dataset), dataset.digest):
        rows = counted(leave_out(view.project, dataset), "row")
        widgets.finish(f"Dropped {rows}. Freeze again to leave them out.")
    undoing.bulk_drops(view)
    widgets.report(*contamination_blocks(report))
    effects = [
        (f"{each.subject}, {each.test}", each.effect) for each in report.findings if each.effect
    ]
    charts.intervals(
        effects, "What each test found", "Drop, or recital beyond the control", "+%", mark=0
    )


def _plan(view: View, dataset: FrozenVersion) -> str:
    rows = leave_out(view.project, dataset, dry_run=True)
    frozen = sum(dataset.manifest["rows"].values())
    return (
        f"This would drop {rows:,} of the version's {counted(frozen, 'row')}. "
        "Their labels stay, and the drop can be undone."
    )


def _search(view: View, dataset: FrozenVersion) -> None:
    file = widgets.uploaded("Search a corpus, your prompts or a fine-tuning file")
    if file and st.session_state["was stopped"]:
        widgets.finish_upload("Stopped the search.", "info")
    if file:
        with widgets.explained(), file as corpus:
            with asking.stoppable(
                lambda read: f"{counted(read, 'character')} searched."
            ) as progress:
                finding = corpus_overlap(dataset, Corpus(corpus.path), progress)
                keep_finding(view.project, dataset, finding)
            widgets.finish_upload(finding.sentence, "good" if is_clean([finding]) else "warning")
    if dataset.manifest["rows"]["heldout"] and st.button("Check dev against held-out"):
        with st.spinner("Searching", show_time=True):
            across = split_overlap(dataset)
        if across:
            keep_finding(view.project, dataset, across)
            widgets.finish(across.sentence, "good" if is_clean([across]) else "warning")


def _probe(view: View, dataset: FrozenVersion) -> None:
    with st.container():
        model = jobs.choose_models(view, "A model to test by continuation and variants", most=1)
        writer = jobs.choose_models(view, "Another, to paraphrase rows, if you wish", most=1)
        voters = jobs.choose_models(
            view, "Three more, to vote on the paraphrases", most=VOTER_COUNT
        )
        cap, project = jobs.cost_cap(), view.project
        start, estimate = jobs.start_or_estimate("Test the model", is_ready=bool(model))
    if not (start or estimate):
        return
    probe = Probe(model[0], next(iter(writer), None), voters, max_cost=cap)

    def work(watch: OnProgress) -> JobEnding:
        ending = probe_ending(result := probe_model(project, dataset, probe, watch))
        # After a whole test, the page's own answer says what was found.
        return ending if result.progress.failed else replace(ending, state="ended")

    if start:
        jobs.start(view, _JOB, work)
    with widgets.explained(), st.spinner("Estimating"):
        widgets.notice(forecast_text(forecast_probe(project, dataset, probe)))

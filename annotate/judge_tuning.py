"""Improving a judge: its mistakes on the tuning rows, its instructions and examples, and each try."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from annotate import jobs, widgets
from annotate.addresses import remembered
from annotate.view import View
from keyvalidation.inference.progress import OnProgress
from keyvalidation.judges.comparison import compare_judges
from keyvalidation.judges.improving import DEFAULT_CAP, forecast_improving, improve_judge
from keyvalidation.judges.trying import JudgeCalls, Mending, forecast_try, try_version
from keyvalidation.judges.tuning import Mistake, TuningSheet, read_tuning_sheet
from keyvalidation.judges.versions import use_version
from keyvalidation.projects.jobs import JobEnding
from keyvalidation.reports.blocks import to_row
from keyvalidation.reports.scores import judge_tuning as reports
from keyvalidation.reports.sweeps import forecast_text, sweep_ending, sweep_warnings
from keyvalidation.rows.changes import correct_key, undo_decision

_JOB = "tuning a judge"


@dataclass
class _Draft:
    """The next version, as it is being written. It outlives the widgets, which a job hides."""

    key: str
    instructions: str
    examples: dict[str, str]
    place: int = 0  # of the mistake on screen


def show(view: View, question: str | None, name: str) -> None:
    with (bar := st.container(horizontal=True, vertical_alignment="center")):
        if st.button("Back to the judges", type="tertiary", icon=":material/arrow_back:"):
            st.query_params.pop("improve")
            st.query_params.pop("judge_version", None)
            st.query_params["judge"] = name
            st.rerun()
    if jobs.is_running(view, _JOB, says_success=False):
        return
    with widgets.explained():
        sheet = read_tuning_sheet(view.project, view.task, question, _wanted(name))
        with bar:
            _versions(sheet)
            st.text(reports.sheet_sentence(sheet), width=540)
        _comparison(view, sheet)
        key = f"draft of {view.task} {question} {name} {sheet.version}"
        fresh = _Draft(key, sheet.own.instructions, dict(sheet.own.examples))
        draft: _Draft = st.session_state.setdefault(key, fresh)
        left, right = st.columns([3, 2], gap="medium")
        with left:
            _mistakes(view, sheet, draft)
        with right:
            _editor(view, sheet, draft)
            _corrections(view, sheet)


def _wanted(name: str) -> str:
    """The page opens on the version that was tried last, since that is what awaits a decision."""
    return f"{name}@{st.query_params.get('judge_version') or 'latest'}"


def _versions(sheet: TuningSheet) -> None:
    if sheet.versions[1:]:
        shown = {
            str(each.version): f"Version {each.version}{', current' if each.is_current else ''}"
            for each in sheet.versions
        }
        kept = remembered("judge_version", str(sheet.version))
        kept.update(width=190, label_visibility="collapsed")
        st.selectbox("Version", list(shown), format_func=shown.__getitem__, **kept)


def _comparison(view: View, sheet: TuningSheet) -> None:
    """Set the version on screen beside the current one or, if it is that, beside the first."""
    current = next(each.version for each in sheet.versions if each.is_current)
    earlier = [each.version for each in sheet.versions if each.version < current]
    if (is_current := sheet.version == current) and not earlier:
        return
    other = earlier[0] if is_current else current
    pair = [f"{sheet.judge}@{each}" for each in (sheet.version, other)]
    found = compare_judges(view.project, view.task, sheet.question, pair)
    is_better = found.better is found.judges[0]
    widgets.notice(reports.comparison_sentence(found), "good" if is_better else "warning")
    figures, choice = st.columns([3, 2], gap="medium")
    with figures:
        widgets.report(reports.comparison_table(found))
    with choice:
        st.text(" ".join(reports.comparison_notes(found)))
        with st.container(horizontal=True):
            keeps = not is_current and st.button(
                f"Keep version {sheet.version}", type="primary" if is_better else "secondary"
            )
            if keeps or st.button(f"Go back to version {other}"):
                version = sheet.version if keeps else other
                use_version(view.project, view.task, sheet.question, f"{sheet.judge}@{version}")
                st.query_params["judge_version"] = str(version)
                widgets.finish(f"Version {version} is now the current one.")


def _mistakes(view: View, sheet: TuningSheet, draft: _Draft) -> None:
    if not (count := len(sheet.mistakes)):
        widgets.notice("This version agrees with people on every tuning row that it has judged.")
        return
    mistake = sheet.mistakes[draft.place % count]

    def turn(by: int) -> None:
        draft.place += by

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Previous", on_click=turn, args=(-1,), disabled=count == 1)
        st.button("Next", on_click=turn, args=(1,), disabled=count == 1)
        is_example = mistake.item in draft.examples
        is_off = is_example or not mistake.can_be_example
        example = {mistake.item: mistake.why}
        st.button(
            "Add as an example", on_click=lambda: draft.examples.update(example), disabled=is_off
        )
        _correct(view, sheet, mistake)
    where = f"{draft.place % count + 1} of {count}"
    widgets.heading(reports.mistake_sentence(mistake), where, level=4)
    reason, remarks = st.columns(2)
    with reason:
        st.caption("The judge's reason")
        widgets.marked_text(mistake.reason or "It gave none.")
    with remarks:
        st.caption("What people added")
        widgets.marked_text("\n".join(mistake.remarks) or "Nothing.")
    for panel in sorted(mistake.panels, key=lambda each: each.holds == "context"):
        widgets.panel(panel, mistake.marks.get(panel.source, ()))
    widgets.links(replace(to_row(mistake.item), value=f"Open the row {mistake.item}"))


def _correct(view: View, sheet: TuningSheet, mistake: Mistake) -> None:
    with st.popover("Correct the label"), st.form(f"correct {mistake.item}", border=False):
        if sheet.takes_one_label:
            place = sheet.labels.index(mistake.judge) if mistake.judge in sheet.labels else None
            answer = st.selectbox("The right answer", sheet.labels, place)
        else:
            answer = ",".join(st.multiselect("The right answer", sheet.labels)) or "[]"
        reason = st.text_input("Reason, which stays in the row's story")
        if st.form_submit_button("Correct it"):
            with widgets.explained():
                about = (view.project, view.task, mistake.item)
                correct_key(*about, answer or "", reason, question=sheet.question)
                widgets.finish(f"Corrected the label of {mistake.item}.")


def _corrections(view: View, sheet: TuningSheet) -> None:
    if not sheet.corrections:
        return
    with st.expander(f"Corrected labels: {len(sheet.corrections)}"):
        for item, answer in sheet.corrections.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(f"{item}: {answer}", width="stretch")
                if st.button("Undo", key=f"undo the correction of {item}"):
                    reason = "Taken back while improving a judge."
                    undo_decision(view.project, view.task, item, reason, question=sheet.question)
                    widgets.finish(f"Took back the decision on {item}.")


def _draft_fields(draft: _Draft) -> None:
    """A change is kept at once, since the run that follows may end before this.

    It is kept again here, since the next click can stop that run before its callbacks.
    """

    def field(label: str, name: str, text: str, keep: Callable[[str], None], height: int) -> None:
        st.session_state.setdefault(key := f"{draft.key} {name}", text)
        st.text_area(label, key=key, height=height, on_change=lambda: keep(st.session_state[key]))
        keep(st.session_state[key])

    field("Instructions", "text", draft.instructions, partial(setattr, draft, "instructions"), 150)
    for item, why in list(draft.examples.items()):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"Example: {item}", width="stretch")
            if st.button("Remove", f"{draft.key} remove {item}", type="tertiary"):
                del draft.examples[item]
                st.rerun()
        keep = partial(draft.examples.__setitem__, item)
        field("Why people chose as they did", f"why {item}", why, keep, 68)


def _editor(view: View, sheet: TuningSheet, draft: _Draft) -> None:
    _draft_fields(draft)
    with st.container(horizontal=True):
        is_tried = st.button("Try this version", type="primary")
        is_improved = st.button("Have a model improve it")
    with st.expander("The cost, and the model that writes"):
        st.text(f"Unless you say otherwise, a model's attempt stops at ${DEFAULT_CAP:.0f}.")
        calls = JudgeCalls(f"{sheet.judge}@{sheet.version}", sheet.question, jobs.cost_cap())
        writer = next(iter(jobs.choose_models(view, "Writer, if not the judge", most=1)), None)
        dropped = [each for each in sheet.own.examples if each not in draft.examples]
        mending = Mending(draft.instructions, dict(draft.examples), dropped)
        with widgets.explained():
            if st.button("Show the cost of a try"):
                widgets.notice(forecast_text(forecast_try(view.project, view.task, calls, mending)))
            if st.button("Show the cost of a model's attempt"):
                planned = forecast_improving(view.project, view.task, calls, writer)
                widgets.notice(forecast_text(planned))
    project, task = view.project, view.task

    def try_it(watch: OnProgress) -> JobEnding:
        progress = try_version(project, task, calls, mending, watch).progress
        return sweep_ending("try", progress, sweep_warnings(progress))

    def improve_it(watch: OnProgress) -> JobEnding:
        found = improve_judge(project, task, calls, writer, watch)
        said, warnings = reports.improvement_sentence(found), reports.improvement_warnings(found)
        return JobEnding(said, warnings, "ended" if found.outcome == "kept" else "warning")

    if is_tried or is_improved:
        with widgets.explained():
            if is_tried:  # a mistake is shown here, with the draft still on screen
                forecast_try(project, task, calls, mending)
            st.query_params.pop("judge_version", None)
            jobs.start(view, _JOB, try_it if is_tried else improve_it)

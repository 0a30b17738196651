"""What reviewers found, the rows behind each rate, and what they wrote."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from annotate import charts, choosing, undoing, weekly, widgets
from annotate.view import View
from keyvalidation.analysis.reviews.findings import (
    QuestionFindings,
    RowsWanted,
    finding_rows,
    task_findings,
)
from keyvalidation.analysis.reviews.notes import find_notes, group_notes, name_groups
from keyvalidation.analysis.reviews.traffic import watched_traffic
from keyvalidation.labeling.rounds import RoundRows
from keyvalidation.labeling.tasks import task_form
from keyvalidation.projects.status import task_status
from keyvalidation.projects.steps import make_steps
from keyvalidation.reports.labels import findings as reports
from keyvalidation.reports.labels.labeling import revision_plan, revision_sentence
from keyvalidation.reports.steps import steps_sentences
from keyvalidation.wording import counted, quoted

_MOST_GROUPS, _MOST_CHARTED, _MOST_NOTES = 20, 20, 200
_ROUNDS: dict[str, RoundRows] = {"The same rows, labelled afresh": "same", "Fresh rows": "fresh"}


def show(view: View) -> None:
    if not view.wants("Count the findings", task_status(view.project, view.task).sampled):
        return
    tabs: dict[str, Callable[[View], None]] = {"Answers": _answers, "Notes and free text": _notes}
    if (form := task_form(view.project, view.task)) and form.criteria:
        traffic = watched_traffic(view.project, view.task)
        weeks = {"Week by week": partial(weekly.show, traffic=traffic)}
        tabs = {**weeks, **tabs} if traffic else {**tabs, **weeks}
    if form and form.step_questions and view.can_change:
        tabs["Step tests"] = _steps
    choosing.tabs({name: partial(draw, view) for name, draw in tabs.items()})


def _steps(view: View) -> None:
    st.text(
        "Each step that people marked as wrong becomes a row of a second task: the conversation "
        "before it, and what should have happened. Make them again after further reviews."
    )
    good = st.checkbox("Also take the calls of the runs that people passed")
    if st.button("Make the step tests", type="primary"):
        made = make_steps(view.project, view.task, good)
        widgets.say_next("\n".join(steps_sentences(made)))
        view.go_to_step(task_status(view.project, made.task))


def _answers(view: View) -> None:
    top = st.container()
    with st.container(horizontal=True):
        choice = st.container(width="content")
        column = (
            choosing.typed(
                "The column of times", "times", placeholder="Found by its name", width=240
            )
            or None
        )
    found = task_findings(view.project, view.task, column)
    widgets.footnotes(reports.findings_notes(found))
    if not (questions := {each.question: each for each in found.questions}):
        return
    with choice:
        asks = {name: each.ask or name for name, each in questions.items()}
        question = questions[
            choosing.pick("Question", "question", asks, reset=("answer",), width=420)
        ]
    ranked = sorted(question.answers, key=lambda each: -(each.rate.value or each.rate.low or 0))
    said = reports.question_sentence(question, found.sampled)
    if ranked and ranked[0].giving:
        lead = f"the commonest answer is {quoted(ranked[0].answer)}: {ranked[0].rate.as_percent()}"
        said = f"On {quoted(question.question)}, {lead}. {said}"
    with top, widgets.answer(said):
        view.button_to_step(task_status(view.project, view.task))
    widgets.report(reports.answers_table(question))
    if not question.answers:
        return
    charts.intervals(
        [
            (reports.to_answer(each.answer, question, each), each.rate)
            for each in ranked[:_MOST_CHARTED]
        ],
        f"The {_MOST_CHARTED} commonest answers" if ranked[_MOST_CHARTED:] else "Each answer",
        reports.rate_title(question),
        domain=(0, 1),
    )
    _one_answer(view, question, column)


def _one_answer(view: View, question: QuestionFindings, column: str | None) -> None:
    widgets.heading("One answer, and its rows", level=3)
    answers = {each.answer: each for each in question.answers}
    with st.container(horizontal=True):
        answer = answers[choosing.pick("Answer", "answer", answers.keys())]
        stratum, period = (
            choosing.choose(label, label.lower(), [each.name for each in parts], "All", 240)
            if parts[1:]
            else None
            for label, parts in (("Stratum", answer.strata), ("Period", answer.periods))
        )
    for place, title, parts in zip(
        st.columns(2), ("each stratum", "each period"), (answer.strata, answer.periods), strict=True
    ):
        with place:
            charts.intervals(
                [(each.name, each.rate) for each in parts if parts[1:]],
                f"This answer in {title}",
                "Share of its traffic",
                domain=(0, 1),
            )
    wanted = RowsWanted(question.question, answer.answer, stratum, period, column)
    widgets.report(*reports.found_rows_blocks(finding_rows(view.project, view.task, wanted)))


def _notes(view: View) -> None:
    notes = find_notes(view.project, view.task, search := choosing.search_field("Search the notes"))
    if not notes:
        widgets.notice("No note or free text was found.")
        return
    grouped, names = group_notes(notes), []
    for place, group in enumerate(grouped.groups[:_MOST_GROUPS]):
        widgets.heading(", ".join(group.terms), counted(len(group.notes), "note"), 3)
        texts, naming = st.columns([3, 1])
        with texts, st.container(height=220 if group.notes[4:] else "content", border=False):
            widgets.report(reports.notes_table(group.notes, most=_MOST_NOTES))
        key = f"group {view.task} {search} {group.terms} {place}"
        if view.can_change:
            names.append(naming.text_input(f"Name for group {place + 1}", key=key))
    rest = [
        *(note for group in grouped.groups[_MOST_GROUPS:] for note in group.notes),
        *grouped.alone,
    ]
    widgets.report(reports.notes_table(rest, "Other notes", _MOST_NOTES))
    if not any(names):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        question = st.text_input("Add the names to this question, or to a new one", "themes")
        rows = _ROUNDS[st.selectbox("Rows of the next round", list(_ROUNDS))]
    is_asked = st.button("Start a round with these labels", type="primary")
    start = partial(
        name_groups, task_name=view.task, question=question, names=names, rows=rows, confirmed=True
    )
    if revision := undoing.after_preview(view, is_asked, "groups", start, revision_plan):
        widgets.finish(revision_sentence(revision))

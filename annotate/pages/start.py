"""Starting a task from a file: what it is for, how it reads, and the links to send.

The job and the form are guessed from the first 1,000 records. A start that fails or is stopped
leaves no task and no person behind.
"""

from dataclasses import replace
from functools import partial

import streamlit as st

from annotate import columns, empty_task, invitations, model_setup, shaping, widgets
from annotate.file_form import Fold
from annotate.pages import check_keys
from annotate.shaping import FileUse, Shaped
from annotate.view import View
from keyvalidation.datasets.sides import DEFAULT_HELDOUT
from keyvalidation.intake.first_row import Reading
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.labeling.form_files import STARTING_FORMS
from keyvalidation.projects.guessing import ties_sentence
from keyvalidation.projects.items import USUAL_SAMPLE
from keyvalidation.projects.proposals import FileJob, Proposal, propose, task_name_for
from keyvalidation.projects.starting import (
    NewTask,
    StartedTask,
    free_annotators,
    preview_start,
    start_task,
    usual_people,
)
from keyvalidation.reports.intake import sample_reach
from keyvalidation.wording import counted, listed

_STARTED = "the task that was just started"
_JOBS = {
    FileJob.CHECK_KEYS: "Models find wrong answers",
    FileJob.REVIEW_REPLIES: "People judge a bot or agent",
    FileJob.COMPARE_PAIRS: "People pick the better reply",
    FileJob.LABEL_INPUTS: "People give the right answer",
}
_REASONS = {
    FileJob.CHECK_KEYS: "This file has questions with their answers.",
    FileJob.REVIEW_REPLIES: "This file has requests with the replies that they got.",
    FileJob.COMPARE_PAIRS: "This file has two replies to each request.",
    FileJob.LABEL_INPUTS: "This file has inputs, and no column that is named like a reply.",
}


def show(view: View) -> None:
    started: StartedTask | None = st.session_state.get(_STARTED)
    if started and started.task in view.tasks:
        _links(view, started)
        return
    if "started" in st.query_params and view.tasks:
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.notice("Links are not stored. If one was not sent, reissue it on People.")
            view.button_to("people", "Go to People")
    lead = st.container()
    with st.container(key="drop"):
        upload = widgets.uploaded(f"Logs, replies or questions: {shaping.FILE_KINDS}, or a zip")
    if upload:
        is_check = st.session_state.get(f"{upload.id} job") == FileJob.CHECK_KEYS
        use = FileUse(is_check, has_question=True, folds=[Fold.COLUMNS, Fold.MORE])
        shaping.offer(upload, use, partial(_from_file, view, use))
        return
    with lead:
        widgets.answer(
            "Start from a file. Drop it below. You will see how it reads, and get a form, "
            "a sample and two links to send to the people who will label it."
        )
    model_setup.say_voters_needed(view)
    with st.expander("Or add a task without a file"):
        empty_task.offer(view)


def _from_file(view: View, use: FileUse, shaped: Shaped) -> None:
    proposal = _proposal(shaped)
    with shaped.form.body:
        job = FileJob(
            st.radio(
                f"{_REASONS[proposal.job]} What is it for?",
                [each.value for each in _JOBS],
                list(_JOBS).index(proposal.job),
                captions=list(_JOBS.values()),
                horizontal=True,
                **shaped.form.kept("job"),
            )
        )
    if use.is_given_back != (job == FileJob.CHECK_KEYS):
        st.rerun()  # a file to check is read with other choices
    shaped = shaped.starting_from(proposal.mapping_for(job), proposal.unmapped, proposal.images)
    if ties := proposal.ties_for(job):
        with shaped.form.body:
            widgets.notice(
                f"{ties_sentence(ties)} See that the right one is chosen below.", "warning"
            )
        shaped.form.open(Fold.COLUMNS)
    if job == FileJob.CHECK_KEYS:
        check_keys.new_check(view, shaped, [] if "key" in proposal.columns else proposal.labels)
    else:
        _to_label(view, shaped, proposal, job)


def _proposal(shaped: Shaped) -> Proposal:
    """It is made once for each way of reading the upload."""
    name = f"proposal {shaped.form.id} {shaped.file.options} {shaped.file.format}"
    if name not in st.session_state:
        st.session_state[name] = propose(shaped.file, shaped.question)
    proposal: Proposal = st.session_state[name]
    return proposal


def _to_label(view: View, shaped: Shaped, proposal: Proposal, job: FileJob) -> None:
    def read(trial: ImportRequest) -> Reading:
        return preview_start(view.project, new, replace(trial, limit=columns.ROWS_TRIED))

    # The form is drawn before the columns that it depends on, so it is kept from the run before.
    form_key = f"form for {shaped.form.id} {job}"
    form = st.session_state.get(form_key, proposal.form_for(job))
    with shaped.form.body:
        choices, first_row = st.columns([2, 3], gap="medium")
        with choices, st.container(border=True):
            new = _new_task(view, shaped, proposal, form)
            action = st.container()
        with first_row:
            shaped.form.say_problems_here()
    with shaped.form.folds[Fold.COLUMNS]:
        request = columns.item_request(shaped, new.kind, bool(new.form))
    st.session_state[form_key] = proposal.form_as_read(job, request)
    if st.session_state[form_key] != form:
        st.rerun()
    with first_row:
        request = columns.show_reading(shaped, request, read)
    label = "Start, and get the links" if new.people else "Start the task"
    with action:
        if not st.button(label, type="primary", disabled=not shaped.form.is_ready):
            return
        with columns.importing() as progress:
            st.session_state[_STARTED] = started = start_task(view.project, new, request, progress)
    widgets.forget_uploads(*columns.import_notice(started.imported))
    view.go_to("new", task=started.task, started=started.task)


def _new_task(view: View, shaped: Shaped, proposal: Proposal, form: str | None) -> NewTask:
    kept, labels, guideline = shaped.form.kept, [], ""
    first, second = st.columns([3, 2])
    usual = task_name_for(shaped.file.name, view.tasks)
    name = first.text_input("Name of the task", usual, **kept("name")) or ""
    rows = second.number_input("Rows to label", 1, 10**7, USUAL_SAMPLE, 50, **kept("rows"))
    if form:
        offered = [each for each in STARTING_FORMS if (each == "pair") == (form == "pair")]
        form = st.selectbox(
            "Form", offered, offered.index(form), STARTING_FORMS.__getitem__, **kept(f"form {form}")
        )
    else:
        typed = st.text_area(
            "Labels to choose from, one on each line",
            "\n".join(proposal.labels),
            placeholder="With none, people write the answer.",
            **kept("labels to give"),
        )
        labels = [line for line in (typed or "").splitlines() if line.strip()]
        hint = "How to choose. Annotators and models both read it."
        guideline = (
            st.text_area("Guideline", height=68, placeholder=hint, **kept("guideline")) or ""
        )
    new = NewTask(name.strip(), form, labels, rows, guideline=guideline)
    if start := new.start:
        asked = " ".join(each.ask for each in start.form.questions)
        st.caption(f"It asks: {asked} You can change that later.")
    return replace(new, people=_people(view, shaped))


def _people(view: View, shaped: Shaped) -> list[str]:
    if free := free_annotators(view.project):
        st.text(f"The rows go to {listed(free)}, at the links that they have.")
    if not (usual := usual_people(view.project)):
        return []
    return [
        place.text_input(f"{which.title()} annotator", name, **shaped.form.kept(which)) or ""
        for place, (which, name) in zip(st.columns(len(usual)), usual.items(), strict=True)
    ]


def _links(view: View, started: StartedTask) -> None:
    rows, sent = counted(started.sample.sampled, "row is", "rows are"), started.invitations
    step = "Send each person their link." if sent else "Annotators get them from their links."
    with widgets.answer(f"{rows} ready to label. {step}", "good"):
        view.button_to("form", "See the form")
        view.button_to("agreement", "Watch their progress", is_next=True)
    invitations.show(sent)
    if st.button("I have sent them" if sent else "Start another task"):
        del st.session_state[_STARTED]
        view.go_to("new")
    widgets.footnotes([sample_reach(started.sample.sampled, DEFAULT_HELDOUT)], "info")
    model_setup.say_voters_needed(view)

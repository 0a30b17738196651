"""The gates as a checklist, a preview of the split, and the freeze."""

from typing import Any

import streamlit as st

from annotate import asking, widgets
from annotate.view import View
from keyvalidation.datasets.diff import diff
from keyvalidation.datasets.gates import Gate, task_gates
from keyvalidation.datasets.sides import (
    FreezeRequest,
    labels_without_dev_rows,
    preview_split,
    usual_share,
)
from keyvalidation.datasets.versions import list_versions, open_version
from keyvalidation.projects.new_version import make_version
from keyvalidation.projects.status import Status, task_status
from keyvalidation.reports.blocks import Surface, TextTable, joined, to_rows
from keyvalidation.reports.checklist import (
    contents_sentence,
    gate_title,
    is_up_to_date,
    readiness_sentence,
)
from keyvalidation.reports.datasets import (
    carried_sentence,
    diff_blocks,
    freeze_sentence,
    gate_fix,
    missing_labels_warning,
    version_warnings,
)

_UNMET = ("failed", "waived")
_FIXED_ON = {
    "agreement": ("agreement", "See agreement"),
    "strata": ("sample", "Sample more"),
    "vote": ("vote", "Go to the vote"),
    "judge": ("judges", "See the judges"),
}


def show(view: View) -> None:
    status, top = task_status(view.project, view.task), st.container()
    with st.container(), widgets.explained():
        if number := st.session_state.pop(f"just frozen {view.task}", None):
            _difference(view, number)
    for latest in list_versions(view.project, view.task)[-1:]:
        said, more = st.columns([7, 2], vertical_alignment="center")
        said.text(contents_sentence(latest))
        with more, st.container(horizontal_alignment="right"):
            view.button_to("versions", "Versions and downloads")
    if not view.wants("Go through the checklist", status.sampled):
        return
    # With the vote waived more rows go in, which the other gates must then count.
    is_unvoted = st.session_state.get(f"waive vote {view.task}")
    gates = task_gates(view.project, view.task, ["vote"] if is_unvoted else [])
    with st.container(border=True):
        waived = [gate.name for gate in gates if _gate(view, status, gate)]
        reason = st.text_input("Reason for waiving, which stays in the dataset") if waived else None
    fold = st.expander("The split into dev and held-out rows")
    with fold, st.container(horizontal=True):
        usual = usual_share(view.project, view.task)
        share = st.number_input("Share of rows to hold out", 0.0, 0.99, usual, 0.05, width=220)
        seed = st.number_input("Seed", 0, 2**31 - 1, 0, width=160)
    request = FreezeRequest(share, seed, waived, reason)
    left_out = {item for gate in gates for item in gate.left_out}
    split = preview_split(view.project, view.task, request, left_out)
    sizes = [
        [to_rows(name, stratum=name, state="accepted"), *counts]
        for name, *counts in split.itertuples()
    ]
    with fold:
        widgets.report(TextTable(["Stratum", "Dev", "Held-out"], sizes, "The split would be"))
    unmet = [each for each in gates if each.state in _UNMET and each.name not in waived]
    rows = int(split.to_numpy().sum())
    is_ready = bool(rows) and not unmet
    with top:
        with widgets.answer(
            readiness_sentence(status, unmet, rows), "good" if is_ready else "warning"
        ):
            look: Any = {"type": "secondary" if is_up_to_date(status) else "primary"}
            is_asked = st.button("Freeze", disabled=not is_ready, **look)
            if is_ready and is_up_to_date(status):
                view.button_to_step(status, key=" after the freeze")
        if is_asked:
            with widgets.explained():
                _freeze(view, status, request)
        labels = labels_without_dev_rows(view.project, view.task, request) if rows else []
        widgets.footnotes(filter(None, [missing_labels_warning(labels)]))


def _freeze(view: View, status: Status, request: FreezeRequest) -> None:
    with asking.stoppable(
        lambda done: f"Freezing: {done:,} of {status.sampled:,} rows read", status.sampled
    ) as progress:
        version = make_version(view.project, view.task, request, progress)
    made = version.made
    if made.changed and made.version > 1:
        st.session_state[f"just frozen {view.task}"] = made.version
    warnings = version_warnings(version, Surface.PAGE)
    said = filter(None, [freeze_sentence(made), carried_sentence(version), *warnings])
    widgets.finish("\n".join(said), "warning" if warnings else "good")


def _difference(view: View, number: int) -> None:
    earlier, new = (open_version(view.project, view.task, each) for each in (number - 1, number))
    widgets.report(*diff_blocks(diff(earlier, new)))
    st.divider()


def _gate(view: View, status: Status, gate: Gate) -> bool:
    """Returns whether it is to be waived."""
    with st.container(horizontal=True, vertical_alignment="center"):
        title = gate_title(gate.name)
        widgets.check(gate.state, title, joined(gate.detail, gate_fix(gate, Surface.PAGE)))
        if gate.state not in _UNMET:
            return False
        if gate.name == "settled":
            view.button_to_step(status, is_next=False)
        elif gate.name == "strata" and status.sampled == status.items:  # none is left to sample
            if status.accepted + status.dropped == status.sampled:
                view.button_to("import", "Import more")
        elif fixed_on := _FIXED_ON.get(gate.name.partition(":")[0]):
            view.button_to(*fixed_on, key=gate.name)
        return st.checkbox("Waive", key=f"waive {gate.name} {view.task}")

"""A task's frozen versions: what changed, downloads, and the held-out ledger."""

import streamlit as st

from annotate import widgets
from annotate.view import View
from keyvalidation.datasets.diff import diff
from keyvalidation.datasets.exports import FORMATS, zipped
from keyvalidation.datasets.frozen import Dataset
from keyvalidation.datasets.versions import list_versions, open_version
from keyvalidation.store.ledger import ledger_grid, read_ledger


def show(view: View) -> None:
    rows = [
        [
            *(
                each.version,
                each.manifest["frozen_on"],
                each.manifest["rows"]["dev"],
                each.manifest["rows"]["heldout"],
            ),
            "\n".join(
                f"{gate['name']}: {gate['reason']}"
                for gate in each.manifest["gates"]
                if gate["reason"]
            )
            or None,
            each.path.relative_to(view.project.root),
        ]
        for each in reversed(list_versions(view.project, view.task))
    ]
    widgets.table(["Version", "Frozen on", "Dev", "Held-out", "Waivers", "Folder"], rows)
    if not (dataset := view.chosen_version()):
        return
    _download(dataset)
    if dataset.version > 1:
        widgets.heading("Changes", level=3)
        earlier = st.selectbox("Since version", range(dataset.version - 1, 0, -1), width=160)
        with st.spinner("Comparing", show_time=True):
            widgets.report(diff(open_version(view.project, view.task, earlier), dataset).blocks)
    widgets.heading("Uses of the held-out rows", level=3)
    entries = read_ledger(view.project, view.task)
    widgets.report([ledger_grid(entries), "Nobody has used them." * (not entries)])


def _download(dataset: Dataset) -> None:
    widgets.heading("Download", "the dev rows only", 3)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Format",
            list(FORMATS),
            format_func=lambda name: name.replace("dev", "answerkey, dev-only"),
            width=240,
        )
        if st.button("Prepare the export"):
            with widgets.explained(), st.spinner("Exporting"):
                name = f"{dataset.task}-v{dataset.version}-{chosen}.zip"
                st.download_button(
                    "Download", zipped(dataset, chosen), name, type="primary", on_click="ignore"
                )

"""A task's frozen versions: what changed, downloads, and the held-out ledger."""

import streamlit as st

from annotate import widgets
from annotate.view import View
from keyvalidation.datasets.diff import diff
from keyvalidation.datasets.exports import FORMATS, zipped
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.schema import Manifest
from keyvalidation.datasets.versions import list_versions, open_version, version_folder
from keyvalidation.reports.blocks import Columns, table_of, to_rows
from keyvalidation.reports.datasets import diff_blocks, ledger_table
from keyvalidation.tasks.ledger import read_ledger


def show(view: View) -> None:
    def waivers(manifest: Manifest) -> str | None:
        waived = (
            f"{each['name']}: {each['reason']}" for each in manifest["gates"] if each["reason"]
        )
        return "\n".join(waived) or None

    project = view.project
    columns: Columns[Manifest] = {
        "Version": lambda each: each["version"],
        "Frozen on": lambda each: each["frozen_on"],
        "Dev": lambda each: to_rows(each["rows"]["dev"], within=each["version"]),
        "Held-out": lambda each: each["rows"]["heldout"],
        "Waivers": waivers,
        "Folder": lambda each: version_folder(project, view.task, each["version"]).relative_to(
            project.root
        ),
    }
    widgets.report(table_of(reversed(list_versions(project, view.task)), columns))
    if not (dataset := view.chosen_version()):
        return
    if dataset.version > 1:
        widgets.heading("Changes", level=3)
        earlier = st.selectbox("Since version", range(dataset.version - 1, 0, -1), width=160)
        with st.spinner("Comparing", show_time=True):
            widgets.report(*diff_blocks(diff(open_version(project, view.task, earlier), dataset)))
    _download(dataset)
    widgets.heading("Uses of the held-out rows", level=3)
    widgets.report(ledger_table(read_ledger(project, view.task)))


def _download(dataset: FrozenVersion) -> None:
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
                widgets.download("Download", zipped(dataset, chosen), name, type="primary")

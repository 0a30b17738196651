"""A task's frozen versions: what changed, downloads, and the held-out ledger."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from annotate import choosing, widgets
from annotate.view import View
from keyvalidation.analysis.exported_runs.writing import board_runs
from keyvalidation.datasets.diff import diff
from keyvalidation.datasets.exports import formats_for, zipped
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.schema import Manifest
from keyvalidation.datasets.versions import list_versions, open_version, version_folder
from keyvalidation.reports.blocks import Columns, table_of, to_rows
from keyvalidation.reports.checklist import contents_sentence
from keyvalidation.reports.datasets import diff_blocks, ledger_table
from keyvalidation.tasks.ledger import read_ledger
from keyvalidation.wording import day


def show(view: View) -> None:
    def waivers(manifest: Manifest) -> str | None:
        waived = (
            f"{each['name']}: {each['reason']}" for each in manifest["gates"] if each["reason"]
        )
        return "\n".join(waived) or None

    project = view.project
    if not (dataset := view.chosen_version()):
        return
    with widgets.answer(contents_sentence(dataset.manifest), "good"):
        view.button_to("board", "See the board")
        view.button_to("run", "Run a model", is_next=True)
    columns: Columns[Manifest] = {
        "Version": lambda each: each["version"],
        "Frozen on": lambda each: day(each["frozen_on"]),
        "Dev": lambda each: to_rows(each["rows"]["dev"], within=each["version"]),
        "Held-out": lambda each: each["rows"]["heldout"],
        "Waivers": waivers,
        "Folder": lambda each: version_folder(project, view.task, each["version"]).relative_to(
            project.root
        ),
    }
    if not view.can_change:
        del columns["Folder"]
    widgets.report(table_of(reversed(list_versions(project, view.task)), columns))
    drawings: dict[str, Callable[[], None]] = {
        "Uses of the held-out rows": lambda: widgets.report(
            ledger_table(read_ledger(project, view.task))
        )
    }
    if view.can_change:
        drawings = {"Download": partial(_download, view, dataset), **drawings}
    if dataset.version > 1:
        drawings["Changes"] = partial(_changes, view, dataset)
    choosing.tabs(drawings)


def _changes(view: View, dataset: FrozenVersion) -> None:
    numbers = map(str, range(dataset.version - 1, 0, -1))
    since = int(choosing.pick("Since version", "since", numbers, width=160))
    with st.spinner("Comparing", show_time=True):
        widgets.report(*diff_blocks(diff(open_version(view.project, view.task, since), dataset)))


def _download(view: View, dataset: FrozenVersion) -> None:
    st.caption("A download has the dev rows only.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Format",
            formats_for(dataset),
            format_func=lambda name: name.replace("dev", "answerkey, dev-only"),
            width=240,
        )
        if st.button("Prepare the export"):
            with widgets.explained(), st.spinner("Exporting"):
                name = f"{dataset.task}-v{dataset.version}-{chosen}.zip"
                data = zipped(dataset, chosen, partial(board_runs, view.project, dataset))
                widgets.download("Download", data, name, type="primary")

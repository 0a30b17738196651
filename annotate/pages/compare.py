"""One model against others, and the rows that flipped between two runs."""

import re
from collections.abc import Callable
from functools import partial

import streamlit as st

from annotate import charts, choosing, widgets
from annotate.addresses import asked_number
from annotate.pages.replies import offer_checks
from annotate.view import View
from keyvalidation.analysis.comparing import Comparisons, compare
from keyvalidation.analysis.flips import WAYS, Flips, read_flips
from keyvalidation.analysis.partings import parting
from keyvalidation.content.types import ACCEPT
from keyvalidation.datasets.criteria import criteria_names
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.judges.paired_runs import pair_runs
from keyvalidation.reports.blocks import to_row
from keyvalidation.reports.documents import DOCUMENT_FORMATS, Document
from keyvalidation.reports.scores import comparisons as reports
from keyvalidation.reports.scores.comparison_files import comparison_document
from keyvalidation.reports.scores.verdicts import plain_verdict
from keyvalidation.reports.steps import parting_sentence
from keyvalidation.runs.metrics import CRITERION
from keyvalidation.runs.stored import current_runs, run_names
from keyvalidation.splits import DEV
from keyvalidation.store.tables import LOGGED_BOT

_ON_A_PAGE = 20
_WAYS = {"worse": "Lost", "better": "Won", "undecided": "Undecided"}


def show(view: View) -> None:
    if "attempt" in st.query_params:
        _flips(view, (asked_number("attempt"), asked_number("before")), says_which=True)
        return
    if not (dataset := view.chosen_version()):
        return
    names = run_names(view.project, dataset)
    if len(names) < 2:
        said = "A comparison needs two models that have been scored on this version."
        view.say_empty(said, "run", "Run a model")
        return
    top, criteria = st.container(), criteria_names(dataset.manifest)
    logged = LOGGED_BOT if criteria else None  # a new bot is first set against it
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = next(name for name in names if name != logged)
        model = choosing.pick("Model", "model", names, first, ("page", "label"), 300)
        rest = sorted((name for name in names if name != model), key=lambda name: name != logged)
        offered = {name: names[name] for name in rest}
        others = choosing.pick_several("Against", "against", offered, rest[:1])
        chosen = criteria[1:] and choosing.choose("Criterion", "criterion", criteria, "All", 180)
        by_stratum = len(dataset.manifest["strata"]) > 1 and choosing.switch(
            "Also in each stratum", "strata"
        )
    if (st.query_params.get("model"), st.query_params.get_all("against")) != (model, others):
        # The usual pair changes with later runs, and an address must not.
        st.query_params.update({"model": model, "against": others})
    metrics = [CRITERION + chosen] if chosen else []
    result = compare(view.project, dataset, model, others, metrics, by_stratum)
    with top:
        _answer(view, dataset, result)
    widgets.report(reports.comparisons_table(result))
    notes = [reports.comparison_headline(result), *reports.comparison_notes(result)]
    widgets.footnotes(notes, "info")
    choosing.tabs(
        {
            "Rows that flipped": partial(_flipped, view, dataset, names, model, others),
            "The size of the difference": partial(_sizes, names[model], result),
        }
    )


def _answer(view: View, dataset: FrozenVersion, result: Comparisons) -> None:
    verdict = plain_verdict(result)
    with widgets.answer(f"{verdict.sentence} {verdict.detail}", verdict.tone):
        settling = result.comparisons[0].settling
        if view.can_change and settling and settling.sizes:
            offer_checks(view, dataset, DEV, settling.sizes, settling.replies)
        elif settling and settling.replies:
            view.button_to("decide", "Check replies", is_next=True)
        files = {
            suffix: partial(_file, view, dataset, result, write)
            for suffix, write in DOCUMENT_FORMATS.items()
        }
        widgets.share(f"{view.task}-v{dataset.version}-comparison", files)


def _file(
    view: View, dataset: FrozenVersion, result: Comparisons, write: Callable[[Document], bytes]
) -> bytes:
    return write(comparison_document(view.project, dataset, result))


def _flipped(
    view: View, dataset: FrozenVersion, names: dict[str, str], model: str, others: list[str]
) -> None:
    if criteria_names(dataset.manifest):
        st.caption("These rows go by the judge's verdict on all criteria, unless people gave one.")
    other = others[0]
    if others[1:]:
        other = choosing.pick("Beside", "beside", {name: names[name] for name in others})
    runs = current_runs(view.project, dataset, DEV, with_tries=True)
    _flips(view, (runs[model].id, runs[other].id))
    can_pair = {model, other} <= current_runs(view.project, dataset, DEV).keys()
    label = "Pair their replies, for judges or people to choose between"
    if view.can_change and can_pair and st.button(label):
        view.go_to("judges", task=pair_runs(view.project, dataset, [model, other]))


def _sizes(model: str, result: Comparisons) -> None:
    differences = [(f"{each.b}, {each.metric}", each.difference) for each in result.comparisons]
    charts.intervals(differences, f"{model} against each", "Difference", "+%", mark=0)
    st.caption(
        "Right of the dashed line, the model does better. A line that crosses it may be noise."
    )
    st.text(f"The test is {result.comparisons[0].test}.")


def _flips(view: View, attempts: tuple[int, int], says_which: bool = False) -> None:
    way = next((each for each in WAYS if each == st.query_params.get("show")), WAYS[0])
    asked = re.findall("[0-9]{1,9}", st.query_params.get("versions", "")) if says_which else ()
    versions = [int(each) for each in asked]
    skip = (choosing.page_asked() - 1) * _ON_A_PAGE
    label = st.query_params.get("label") or None
    flips = read_flips(view.project, view.task, attempts, way, label, skip, _ON_A_PAGE, versions)
    if says_which:
        widgets.answer(reports.flips_sentence(flips))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ways = {
            each: f"{_WAYS[each]}: {count:,}"
            for each, count in flips.counts.items()
            if count or each in (way, "worse", "better")
        }
        choosing.segments("Rows", "show", ways, ["label"])
        if flips.by_label or label:
            counts = {name: f"{name} ({count:,})" for name, count in flips.by_label.items()}
            choosing.choose("With the key", "label", counts, width=280)
    _side_by_side(flips)
    choosing.pager(skip + _ON_A_PAGE < flips.total)


def _side_by_side(flips: Flips) -> None:
    if not flips.shown:
        st.text("No row flipped this way.")
    is_one_model = flips.sides[0].model == flips.sides[1].model
    for pair in flips.shown:
        with st.container(border=True):
            if pair[0].calls is not None and pair[1].calls is not None:
                found = parting(
                    pair[0].id, pair[0].calls, pair[1].calls, pair[0].verdict == "correct"
                )
                names = (
                    ("This run", "Before") if is_one_model else [one.model for one in flips.sides]
                )
                widgets.marked_text(parting_sentence(found, names))
            asked, *places = st.columns(3)
            with asked:
                widgets.links(to_row(pair[0].id))
                widgets.question(pair[0])
                if not pair[0].has_criteria and pair[0].key != ACCEPT:
                    widgets.aside(f"Key: {pair[0].key}")
            for place, each, when in zip(places, pair, ("This run, ", "Before, "), strict=True):
                with place:
                    widgets.reply(each, when if is_one_model else "")

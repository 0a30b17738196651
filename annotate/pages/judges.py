"""Which judge to trust, and asking judges. Improving one is a second view of the same page."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from annotate import charts, choosing, jobs, judge_tuning, recorded, widgets
from annotate.view import View
from keyvalidation.datasets.versions import list_versions
from keyvalidation.grading.judging.items import JudgeRequest, forecast_judging, judge_task
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.inference.progress import OnProgress
from keyvalidation.judges.assessment import JudgeAssessment, assess_judges
from keyvalidation.judges.comparison import compare_judges
from keyvalidation.judges.confirming import confirm_judge
from keyvalidation.judges.scorecards import Scorecard
from keyvalidation.judges.trying import JudgeCalls
from keyvalidation.judges.versions import NextFreeze, choose_judge, next_freeze
from keyvalidation.labeling.tasks import task_form, task_kind
from keyvalidation.projects.jobs import JobEnding
from keyvalidation.reports.scores import judge_cards
from keyvalidation.reports.scores import judges as reports
from keyvalidation.reports.scores.judge_tuning import comparison_blocks
from keyvalidation.reports.sweeps import forecast_text, sweep_ending, sweep_warnings


def show(view: View) -> None:
    form = task_form(view.project, view.task)
    criteria = [each.name for each in form.criteria] if form else []
    others = [name for name, kind in form.kinds.items() if kind.judging] if form else []
    questions = list(dict.fromkeys([*criteria, *others]))
    if not (questions or task_kind(view.project, view.task).judging):
        widgets.notice(
            "Judges take pairwise, rating and checklist tasks, and a form's questions. "
            "To have two runs on this task "
            "judged against each other, pair them on the Compare page."
        )
        return
    asked = st.query_params.get("question")
    question = asked if asked in questions else next(iter(questions), None)
    if view.can_change and (name := st.query_params.get("improve")):
        judge_tuning.show(view, question, name)
        return
    if jobs.is_running(view, "judging"):
        return
    with st.spinner("Measuring the judges", show_time=True):
        (report,) = assess_judges(view.project, view.task, question)
        freeze = next_freeze(view.project, view.task)
    answer = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if questions[1:]:
            choosing.pick("Question", "question", questions)
        card = _pick_and_act(view, report, freeze) if report.judges else None
    with answer:
        _answer(card, freeze, f"On “{question}”: " if questions[1:] else "")
    if card:
        _details(view, report, card)
    if view.can_change:
        with st.expander("Ask judges, or import their verdicts", expanded=not card):
            _ask(view, None if question in criteria else question)
            recorded.offer_verdicts(view, question)


def _pick_and_act(view: View, report: JudgeAssessment, freeze: NextFreeze | None) -> Scorecard:
    cards = {each.judge: each for each in judge_cards.best_first(report.judges)}
    shown = {name: one.shown for name, one in cards.items()}
    card = cards[choosing.pick("Judge", "judge", shown, freeze.judge if freeze else None)]
    if not view.can_change:
        return card
    is_chosen = bool(freeze and freeze.why in ("chosen", "lapsed") and freeze.judge == card.judge)
    with widgets.explained():
        if freeze and st.button("Take back the choice" if is_chosen else "Choose this judge"):
            choose_judge(view.project, view.task, None if is_chosen else card.judge)
            st.rerun()
    if not card.recorded and st.button("Improve this judge", type="primary"):
        st.query_params["improve"] = card.judge
        st.rerun()
    return card


def _answer(card: Scorecard | None, freeze: NextFreeze | None, lead: str) -> None:
    if not card:
        widgets.answer(reports.NO_JUDGES)
        return
    is_good = card.beats_guessing and card.up_to_date and not judge_cards.misses_most(card)
    widgets.answer(lead + judge_cards.card_sentence(card), "good" if is_good else "warning")
    if card.compared:
        widgets.figures(*judge_cards.headline_figures(card))
    if freeze and freeze.why == "lapsed":
        widgets.notice(reports.next_freeze_sentence(freeze) or "", "warning")
    else:
        widgets.report(reports.next_freeze_sentence(freeze))


def _details(view: View, report: JudgeAssessment, card: Scorecard) -> None:
    rated = "No answer is better than another, so there is no rate."
    drawings: dict[str, Callable[[], None]] = {
        "Cards": partial(_cards, report),
        "Compare": partial(_compare, view, report, card),
        "Biases": partial(_biases, report),
        "Rates": lambda: widgets.report(reports.rates_table(report) if report.rates else rated),
    }
    if not report.judges[1:]:
        del drawings["Compare"]
    if view.can_change and any(
        each["rows"]["heldout"] for each in list_versions(view.project, view.task)
    ):
        drawings["Confirm"] = partial(_confirm, view, card)
    choosing.tabs(drawings)


def _cards(report: JudgeAssessment) -> None:
    table = judge_cards.cards_table(report)
    widgets.table(table.header, table.rows)
    widgets.report(*reports.judge_notes(report))
    _chart(report)


def _compare(view: View, report: JudgeAssessment, card: Scorecard) -> None:
    others = {each.reference: each.shown for each in report.judges if each is not card}
    pair = [card.reference, choosing.pick("Against", "against", others)]
    widgets.report(*comparison_blocks(compare_judges(view.project, view.task, card.question, pair)))


def _biases(report: JudgeAssessment) -> None:
    widgets.report(*reports.bias_blocks(report))
    leans = [
        (f"{each.shown}, {name}", lean)
        for each in report.judges
        for name, lean in each.leans.items()
    ]
    charts.intervals(leans, "Biases", "Lean, beyond the people's", "+%", mark=0)
    widgets.report(None if leans else "No answer is better than another, so there is no bias.")


def _chart(report: JudgeAssessment) -> None:
    cards = judge_cards.best_first(report.judges)
    if not report.faults:
        alphas = [(each.shown, each.alpha) for each in cards]
        alphas.append(("Annotators", report.annotators_alpha))
        charts.intervals(alphas, "Agreement beyond guessing", "Alpha", ".2f", mark=0)
        return
    errors = [*((one.shown, one.errors) for one in cards), ("Annotators", report.annotators_errors)]
    leads = [(name, each.lead) for name, each in errors if each]
    charts.intervals(leads, "Lead over guessing", "Faults caught less false alarms", "+%", mark=0)


def _confirm(view: View, card: Scorecard) -> None:
    project, task = view.project, view.task
    with st.form(f"confirm a judge {task}", border=False):
        st.text(
            f"The held-out rows can confirm {card.shown}. That is a use in "
            "the ledger, and shows only figures."
        )
        reason = st.text_input("Reason, if they have been used before")
        calls = JudgeCalls(card.reference, card.question, jobs.cost_cap())
        is_asked = st.form_submit_button("Confirm on the held-out rows")

    def work(watch: OnProgress) -> JobEnding:
        found = confirm_judge(project, task, calls, reason or None, watch)
        said = "\n".join(map(str, judge_cards.confirmation_blocks(found)))
        is_good = not found.progress.failed and all(each.beats_guessing for each in found.cards)
        return JobEnding(said, sweep_warnings(found.progress), "ended" if is_good else "warning")

    if is_asked:
        jobs.start(view, "judging", work)


def _ask(view: View, question: str | None) -> None:
    """With no `question`, judges are asked every criterion, as a freeze needs."""
    with st.container():
        names = jobs.choose_models(view, "Judges")
        left, right = st.columns(2)
        most = left.number_input("Cut each response to this many characters", 1, 10**7, None)
        waiver = left.text_input("Reason for allowing a judge of a candidate's family")
        with right:
            request = JudgeRequest(
                max_cost=jobs.cost_cap(),
                every_item=st.checkbox("Every item, not only the sample"),
                max_length=most,
                waiver=waiver,
                question=question,
            )
        start, estimate = jobs.start_or_estimate("Start judging", is_ready=bool(names))
    project, task = view.project, view.task

    def work(watch: OnProgress) -> JobEnding:
        result = judge_task(project, task, find_judges(project, names), request, watch)
        return sweep_ending("judging", result.progress, reports.judging_warnings(result))

    if start:
        jobs.start(view, "judging", work)
    if estimate:
        with widgets.explained():
            planned = forecast_judging(project, task, find_judges(project, names), request)
            widgets.notice(forecast_text(planned))

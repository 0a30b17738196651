"""What must hold before a freeze."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sqlalchemy import case, func
from sqlmodel import Session, col, select

from keyvalidation.checks.trivial import Trivial
from keyvalidation.datasets.actions_gate import unknown_actions
from keyvalidation.datasets.check_gate import CheckedRow, CheckFindings, examine_checks
from keyvalidation.datasets.counts import Counts, count_rows
from keyvalidation.datasets.judges import ALL_CRITERIA, chosen_judge, measured_judges
from keyvalidation.intake.doubts import Doubt
from keyvalidation.intake.sampling import ROWS_PER_STRATUM
from keyvalidation.labeling.agreement.forms import OVERLAP_GATE, QuestionAgreement, gated_agreement
from keyvalidation.labeling.agreement.rounds import GATE, AgreementReport, round_agreement
from keyvalidation.labeling.disputes import disputed_findings
from keyvalidation.questions.form_kinds import no_key_question
from keyvalidation.questions.forms import RunSettings
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Outcome, Row, Source
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.held_out import held_out_items
from keyvalidation.tasks.rows import load_rows, row_ids
from keyvalidation.validation.tally import ACCEPTED, bring_up_to_date
from keyvalidation.wording import counted, listed

GATES = ("agreement", "strata", "settled", "vote", "checks", "judge", "actions")
_MISREAD = {
    "letters_without_options": "On {} the key is a letter, but there are no options.",
    "whole_solutions": "On {} the key looks like a whole solution.",
    "merged_rows": "An import merged {} as repeats, although they differ in another column.",
}


@dataclass(frozen=True)
class Gate:
    """`detail` is stored in the manifest, so it names no row."""

    name: str
    state: Literal["passed", "failed", "waived", "not applicable"]
    detail: str
    reason: str | None = None  # for a waiver
    is_empty: bool = False  # there is nothing to measure
    faults: Mapping[str, str] = field(default_factory=dict)  # unsound checks, by row
    held_out_faults: int = 0
    left_out: frozenset[int] = frozenset()  # the items whose check is too weak to be frozen
    trivial: Mapping[str, int] | None = None  # the rows that each trivial candidate passes
    needs_people: bool = False  # to decide replies or match answers, after which it may pass


def outcomes_to_freeze(waived: Collection[str]) -> tuple[Outcome, ...]:
    unsettled = (Outcome.UNVOTED, Outcome.INCOMPLETE, Outcome.UNDECIDED)
    return (*ACCEPTED, *unsettled) if "vote" in waived else ACCEPTED


def accepted_rows(
    session: Session, task: CurrentTask, waived: Collection[str]
) -> Iterator[CheckedRow]:
    ids = row_ids(session, task, col(Row.outcome).in_(outcomes_to_freeze(waived)))
    for each in load_rows(session, task, ids, UNSHOWN):
        assert each.row.key is not None
        yield CheckedRow(each, task.check(each.item, each.row.key))


def task_gates(project: Project, task_name: str, waived: Collection[str] = ()) -> list[Gate]:
    bring_up_to_date(project, task_name)
    with read_task(project, task_name) as (session, task):
        agreement, judge = round_agreement(session, task), project.settings.judge
        return check_gates(session, task, agreement, waived, default_judge=judge)


def check_gates(
    session: Session,
    task: CurrentTask,
    agreement: AgreementReport,
    waived: Collection[str] = (),
    reason: str | None = None,
    accepted: Sequence[CheckedRow] | None = None,
    default_judge: str | None = None,
) -> list[Gate]:
    """`accepted` spares reading those rows again."""
    if task.form and not task.form.makes_a_test:
        raise no_key_question()
    counts = count_rows(session, task)
    on_questions = [_on_question(task, each) for each in gated_agreement(session, task)]
    rows = accepted or accepted_rows(session, task, waived)
    gates = [
        *(on_questions or [_agreement(task, agreement)]),
        _strata(session, task, outcomes_to_freeze(waived)),
        _settled(counts, {} if task.criteria else disputed_findings(session, task)),
        _vote(task, counts),
        _judge(session, task, rows, default_judge)
        if task.criteria
        else _checks(session, task, rows),
    ]
    if task.form and task.form.run:
        gates.append(_actions(task.form.run, accepted or accepted_rows(session, task, waived)))
    for place, gate in enumerate(gates):
        if gate.state == "failed" and {gate.name, gate.name.partition(":")[0]} & set(waived):
            gates[place] = replace(gate, state="waived", reason=reason)
    return gates


def _agreement(task: CurrentTask, report: AgreementReport) -> Gate:
    if report.passes is None and task.record.annotators < 2:
        asked = counted(task.record.annotators, "annotator")
        return Gate("agreement", "not applicable", f"The task asks for {asked} on each row.")
    detail, is_empty = agreement_finding(report), report.passes is None
    if report.passes:
        return Gate("agreement", "passed", detail)
    return Gate("agreement", "failed", detail, is_empty=is_empty, needs_people=report.could_pass)


def _on_question(task: CurrentTask, found: QuestionAgreement) -> Gate:
    name = f"agreement:{found.question.name}"
    if found.passes is None and (found.overlap or not found.question.is_always_answered):
        return Gate(name, "not applicable", question_finding(found))
    if found.report:
        return replace(_agreement(task, found.report), name=name)
    return Gate(name, "passed" if found.passes else "failed", question_finding(found))


def question_finding(found: QuestionAgreement) -> str:
    if not found.is_gated and found.passes is not None:
        raw, rows = found.raw
        said = f"Agreement is {raw.as_percent()} on {counted(rows, 'item')}."
        return f"{said} A freeze does not wait for it, since only the criteria are scored."
    if found.report:
        return agreement_finding(found.report)
    assert found.overlap
    figure, items = found.overlap.corrected, counted(found.overlap.items, "item")
    if figure.value is None:
        return f"Agreement cannot be measured: {figure.reason}."
    verdict = "which meets" if found.passes else "below"
    said = f"Overlap, corrected for chance, is {figure.as_number()} on {items}"
    said = f"{said}, {verdict} the gate of {OVERLAP_GATE}."
    return said if figure.excludes(OVERLAP_GATE) else f"{said} The interval spans the gate."


def agreement_finding(report: AgreementReport) -> str:
    percent, items = report.figures.percent, counted(report.figures.items, "item")
    if percent.value is None:
        return f"Agreement cannot be measured: {percent.reason}."
    verdict = "which meets" if report.passes else "below"
    said = f"Raw agreement is {percent.as_percent()} on {items}, {verdict} the {GATE:.0%} gate."
    if written := report.written:
        if written.same:
            said = said.replace("Raw agreement is", "After matching, agreement is")
            said += f" As typed, it is {written.as_typed.as_percent()}."
        if written.reviews:
            reviewed = counted(written.reviews, "item")
            said += f" On {reviewed}, one person reviewed the other's check."
        if written.unmatched:
            rows = counted(written.unmatched, "item")
            return f"{said} On {rows}, written answers differ and have yet to be matched."
    more = report.figures.more_items_to_clear(GATE)
    if more is None:
        said += " It sits on the gate itself, so more rows are unlikely to settle it."
    elif more:
        rows = counted(more, "more row")
        said += f" The interval spans the gate: about {rows} like these would settle it."
    return said


def _strata(session: Session, task: CurrentTask, outcomes: Collection[Outcome]) -> Gate:
    accepted = func.sum(case((col(Row.outcome).in_(outcomes), 1), else_=0))
    query = select(Row.stratum, accepted).where(Row.task_id == task.id).group_by(col(Row.stratum))
    sizes = sorted(session.exec(query).all())
    if not sizes:
        return Gate("strata", "failed", "Nothing is sampled.", is_empty=True)
    thin = [f"{name} ({rows})" for name, rows in sizes if rows < ROWS_PER_STRATUM]
    if not thin:
        detail = f"Each stratum has at least {ROWS_PER_STRATUM} accepted rows."
        return Gate("strata", "passed", detail)
    detail = f"Fewer than {ROWS_PER_STRATUM} rows are accepted in: {listed(thin)}."
    return Gate("strata", "failed", detail)


def _settled(counts: Counts, findings: Mapping[str, int]) -> Gate:
    still = {
        "waiting for labels": counts.waiting,
        "disputed": counts.disputed,
        "contested": counts.contested,
        **{f"disputed on {name}": rows for name, rows in findings.items()},
    }
    if not any(still.values()):
        return Gate("settled", "passed", "No row is waiting for labels, disputed or contested.")
    detail = listed(f"{rows:,} {what}" for what, rows in still.items() if rows)
    return Gate("settled", "failed", f"Rows are open: {detail}.")


def _vote(task: CurrentTask, counts: Counts) -> Gate:
    if not task.kind.voted:
        return Gate("vote", "not applicable", f"{task.kind.name} rows are references for judges.")
    if open_rows := counts.unvoted + counts.incomplete:
        detail = f"The vote is incomplete on {counted(open_rows, 'row')}."
        return Gate("vote", "failed", detail)
    if counts.undecided:
        detail = f"Voters' replies are undecided on {counted(counts.undecided, 'row')}."
        return Gate("vote", "failed", detail, needs_people=True)
    return Gate("vote", "passed", "Every settled row has been voted on.")


def _judge(
    session: Session, task: CurrentTask, accepted: Iterable[CheckedRow], default: str | None
) -> Gate:
    """A weak judge stops no freeze, since people can check the replies. A lapsed choice does."""
    judges = measured_judges(session, task, [each.sampled for each in accepted])
    if not (judge := chosen_judge(task, judges, default)):
        if task.record.judge:
            detail = f"{task.record.judge} was chosen, but has not judged every criterion as it now stands."
            return Gate("judge", "failed", detail)
        return Gate(
            "judge", "not applicable", "No judge has been measured, so a run must name one."
        )
    errors = judge.errors[ALL_CRITERIA]
    detail = (
        f"{judge.shown} catches {errors.caught:,} of {counted(errors.faults, 'fault')}, with "
        f"{counted(errors.alarms, 'false alarm')} in {counted(errors.sound, 'sound reply', 'sound replies')}."
    )
    if errors.beats_guessing:
        return Gate("judge", "passed", f"{detail} That beats guessing.")
    return Gate(
        "judge", "not applicable", f"{detail} That does not beat guessing, so it decides no score."
    )


def _actions(run: RunSettings, accepted: Iterable[CheckedRow]) -> Gate:
    if not run.actions:
        detail = "The form names no tools as actions, so only its criteria grade a run."
        return Gate("actions", "not applicable", detail)
    if unknown := unknown_actions(run, accepted):
        return Gate("actions", "failed", f"No accepted run calls or defines {listed(unknown)}.")
    return Gate("actions", "passed", f"A good run's calls to {listed(run.actions)} are its key.")


def _checks(session: Session, task: CurrentTask, accepted: Iterable[CheckedRow]) -> Gate:
    found = examine_checks(task, accepted)
    if not found.rows:
        return Gate("checks", "not applicable", "No row is accepted yet.")
    imports = (Source.task_id == task.id, col(Source.undone_at).is_(None))
    merged = session.exec(select(func.sum(Source.merged)).where(*imports)).one()
    doubts = [*found.shapes.doubts(), *([Doubt("merged_rows", merged)] if merged else [])]
    faults = found.faults or found.weak
    hidden = faults.keys() & held_out_items(session, task.id) if faults else set()
    gate = Gate(
        "checks",
        "passed",
        _trivial_finding(found),
        faults=dict(each for item_id, each in faults.items() if item_id not in hidden),
        held_out_faults=len(hidden),
        left_out=frozenset(found.weak),
        trivial={"constant": found.constant}
        | {each.name.lower(): found.passed[each] for each in Trivial},
    )
    if found.faults:
        detail = f"The check is unsound on {counted(len(faults), 'row')}."
    elif len(found.weak) == found.rows:
        detail = "A trivial reply passes the check of every row."
    elif doubts:
        said = " ".join(_MISREAD[each.code].format(counted(each.rows, "row")) for each in doubts)
        detail = f"{said} Import the file into a new task, and heed its warnings."
    else:
        return gate
    return replace(gate, state="failed", detail=detail)


def _trivial_finding(found: CheckFindings) -> str:
    said = []
    if found.weak:
        rows = counted(len(found.weak), "row is", "rows are")
        said.append(f"{rows} left out, because a trivial reply passes the check made from the key.")
    if passed := [f"{name} on {counted(rows, 'row')}" for name, rows in found.passed.items()]:
        said.append(f"Checks that people wrote pass {'; '.join(passed)}.")
    if not said and found.untried:
        said.append("No check fails a key, or passes an empty reply.")
    elif not said:
        said.append(
            "Each check passes its key, and fails an echo, another row's key and a changed key."
        )
    return " ".join([*said, f"One constant answer passes {found.constant:,} of {found.rows:,}."])

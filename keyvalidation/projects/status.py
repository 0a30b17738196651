"""Where a task stands, and what to do next."""

from dataclasses import dataclass

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.datasets.counts import Counts, count_rows
from keyvalidation.datasets.versions import stored_manifests
from keyvalidation.labeling.agreement.forms import QuestionAgreement, gated_agreement
from keyvalidation.labeling.agreement.rounds import GATE, AgreementReport, round_agreement
from keyvalidation.labeling.disputes import disputed_cards, disputed_findings, late_labels
from keyvalidation.projects.drift import Drift, measure_drift
from keyvalidation.runs.attempts import count_answered
from keyvalidation.store.project import Project
from keyvalidation.store.tables import (
    BRIDGE,
    LOGGED_BOT,
    NO_ROUND,
    Cause,
    CheckedFile,
    Guideline,
    Row,
    RowFinding,
    Run,
    State,
    Version,
)
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.settle import available_annotators
from keyvalidation.validation.review import held_out_waiting
from keyvalidation.validation.tally import ACCEPTED, bring_up_to_date


@dataclass(frozen=True)
class Step:
    stage: str  # the page or command that it belongs to, such as "label" or "vote"
    count: int = 0  # of the rows, labels or annotators that it needs
    is_again: bool = False  # it was done, and there have been changes since


@dataclass(frozen=True)
class Status(Counts):
    task: str
    kind: str
    questions: int  # of its form, if it has one
    round: int
    guideline: int
    labels_needed: int
    outside_round: int
    disputed_findings: dict[str, int]  # rows, by question
    held_out_waiting: int  # disputed or in review
    version: int | None
    late_labels: list[str]  # resolved rows that got another label afterwards
    drift: Drift | None
    archived: bool
    changed_since_freeze: bool
    is_only_a_check: bool  # of a file's keys, so it ends with that file and not with a freeze
    next: Step


def task_status(project: Project, task_name: str) -> Status:
    bring_up_to_date(project, task_name)
    with read_task(project, task_name) as (session, task):
        counts = count_rows(session, task)
        waiting = (Row.task_id == task.id, Row.state == State.WAITING)
        needed = (
            session.exec(select(func.sum(Row.needed)).where(*waiting, Row.needed > 0)).one() or 0
        )
        outside = session.exec(select(func.count()).where(*waiting, Row.round == NO_ROUND)).one()
        latest = select(func.max(Version.number)).where(Version.task_id == task.id)
        return Status(
            **vars(counts),
            task=task.name,
            kind=task.kind.name,
            questions=len(task.form.questions) if task.form else 0,
            round=task.round.number,
            guideline=task.guideline.version,
            labels_needed=needed,
            outside_round=outside,
            disputed_findings=disputed_findings(session, task),
            held_out_waiting=held_out_waiting(session, task),
            version=session.exec(latest).one(),
            late_labels=late_labels(session, task),
            drift=measure_drift(session, task),
            archived=task.record.archived,
            changed_since_freeze=_changed_since_freeze(session, task),
            is_only_a_check=_is_only_a_check(session, task),
            next=_next_step(session, task, counts, needed, outside),
        )


def _next_step(
    session: Session, task: CurrentTask, counts: Counts, needed: int, outside: int
) -> Step:
    if not counts.items:
        return Step("import")
    if not counts.sampled:
        return Step("sample")
    if needed and len(available_annotators(session, task)) < task.record.annotators:
        return Step("people", task.record.annotators)
    if needed:
        return Step("label", needed)
    if any(
        each.passes is False and not (each.report and each.report.could_pass)
        for each in _in_doubt(session, task)
    ):
        return Step("guideline")
    if (report := _below_the_gate(session, task)) and report.could_pass:
        return Step("match", counts.disputed)
    if report:
        return Step("guideline")
    to_vote = counts.unvoted + counts.incomplete
    waiting = {
        "round": outside,
        "adjudicate": _to_adjudicate(session, task, counts),
        "vote": to_vote,
        "review": counts.contested + counts.undecided,
    }
    if stage := next(filter(waiting.get, waiting), None):
        return Step(stage, waiting[stage])
    if task.form and not task.form.makes_a_test:
        return Step("findings")
    if _is_only_a_check(session, task):
        return Step("download")
    unfrozen = select(func.count()).where(
        Row.task_id == task.id,
        col(Row.outcome).in_(ACCEPTED),
        col(Row.split).is_(None),
        Row.group != BRIDGE,
    )
    if session.exec(unfrozen).one() or not counts.accepted:
        return Step("freeze")
    if _changed_since_freeze(session, task):
        return Step("freeze", is_again=True)
    digests = [each["digest"] for each in stored_manifests(session, task)[-1:]]
    own = (col(Run.dataset).in_(digests), Run.name != LOGGED_BOT)
    runs = session.exec(select(Run).where(*own)).all()
    carried = [run for run in runs if run.by_freeze and not run.shelved]
    if to_ask := sum(run.rows * run.repeats - count_answered(session, run) for run in carried):
        return Step("run", to_ask, is_again=True)
    return Step("board" if runs else "run")


def _is_only_a_check(session: Session, task: CurrentTask) -> bool:
    checked = select(CheckedFile.task_id).where(CheckedFile.task_id == task.id)
    return session.exec(checked).first() is not None and not _latest_version(session, task)


def _latest_version(session: Session, task: CurrentTask) -> Version | None:
    query = select(Version).where(Version.task_id == task.id)
    return session.exec(query.order_by(col(Version.number).desc()).limit(1)).first()


def _changed_since_freeze(session: Session, task: CurrentTask) -> bool:
    """Whether anything has been done that could change a frozen row. A freeze finds out if it did."""
    if not (version := _latest_version(session, task)):
        return False
    since = version.checked_at or version.created_at
    changes = (
        select(Guideline.version).where(Guideline.task_id == task.id, Guideline.created_at > since),
        select(Row.item_id).where(Row.task_id == task.id, col(Row.changed_at) > since),
    )
    return any(session.exec(each.limit(1)).first() for each in changes)


def _is_waived(session: Session, task: CurrentTask) -> bool:
    """Whether a version was frozen in this round with its agreement waived."""
    version = _latest_version(session, task)
    if not version or version.created_at < task.round.created_at:
        return False
    return any(
        each["name"].startswith("agreement") and each["state"] == "waived"
        for each in version.manifest["gates"]
    )


def _to_adjudicate(session: Session, task: CurrentTask, counts: Counts) -> int:
    """Count the desk's cards. Beside criteria, disputes on other questions alone hold nothing up."""
    if not task.form or (task.criteria and not counts.disputed):
        return counts.disputed
    return session.exec(select(func.count()).select_from(Row).where(*disputed_cards(task))).one()


def _in_doubt(session: Session, task: CurrentTask) -> list[QuestionAgreement]:
    """A form's questions are measured only if some are disputed, or were."""
    decided = select(RowFinding.item_id).where(
        RowFinding.task_id == task.id, RowFinding.why == Cause.RESOLUTION
    )
    were_disputed = (
        task.form and session.exec(decided.limit(1)).first() and not _is_waived(session, task)
    )
    return (
        gated_agreement(session, task) if were_disputed or disputed_findings(session, task) else []
    )


def _below_the_gate(session: Session, task: CurrentTask) -> AgreementReport | None:
    """Measuring takes a while, so it is done only if enough rows are or were disputed to fail."""
    in_round = select(func.count()).where(Row.task_id == task.id, Row.round == task.round.number)
    differing = session.exec(in_round.where(Row.why == Cause.LABELS_DIFFER)).one()
    if not _is_waived(session, task):
        was_decided = col(Row.adjudicated_after).is_not(None) & (
            col(Row.why) != Cause.LABELS_DIFFER
        )
        differing += session.exec(in_round.where(was_decided)).one()
    if differing <= (1 - GATE) * session.exec(in_round).one():
        return None
    report = round_agreement(session, task)
    return report if report.passes is False else None

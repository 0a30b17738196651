"""One row's whole story: where it came from, what people and models said, and what was decided."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, select

from keyvalidation.analysis.replay import ReplayedReply, replayed
from keyvalidation.checks.expected import expected_by
from keyvalidation.content.display import displayed, illustrated
from keyvalidation.content.parts import ATTACHMENTS
from keyvalidation.content.types import Panel
from keyvalidation.datasets.evidence import with_review
from keyvalidation.datasets.frozen import Erased, find_frozen_row
from keyvalidation.datasets.versions import open_for_reading, stored_manifests
from keyvalidation.decisions.desk import row_version
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.reply_decisions import basis_of
from keyvalidation.hashing import digest
from keyvalidation.people.directory import display_names
from keyvalidation.projects.imports import source_of
from keyvalidation.questions.base import Form
from keyvalidation.rows.finding import described_value
from keyvalidation.runs.stored import current_runs, scored_replies
from keyvalidation.store.project import Project
from keyvalidation.store.tables import (
    Act,
    DecisionKind,
    Item,
    ItemEdit,
    Label,
    Row,
    Score,
    State,
)
from keyvalidation.tasks.access import Access
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.ledger import current_access, open_for_a_while
from keyvalidation.tasks.rows import (
    RowWithLabels,
    decisions_on,
    excluded_people,
    item_id_of,
    labels_where,
    load_items,
    load_rows,
)
from keyvalidation.validation.ballots import with_ballots
from keyvalidation.validation.tally import bring_up_to_date, state_name
from keyvalidation.validation.voters import NOT_ASKED, Ballot


@dataclass(frozen=True)
class RecordedLabel:
    who: str
    round: int
    when: float
    answers: dict[str, str]  # by question; without a form, under ""
    note: str
    source: str
    stands: bool  # otherwise it was revised, excluded or set aside, or is from another round


@dataclass(frozen=True)
class MadeDecision:
    who: str | None
    when: float
    question: str
    value: str | None  # None dropped the row, or left the question unanswered
    method: str
    reason: str
    undone: bool


@dataclass(frozen=True)
class MadeEdit:
    who: str
    when: float
    reason: str
    before: dict[str, Any]  # the fields that it changed
    labels_set_aside: int | None  # None if they were kept


@dataclass(frozen=True)
class RowInVersion:
    version: int
    split: str
    key: str
    prompt: list[dict[str, Any]]
    basis: str  # the hash of its text and key
    replies: list[ReplayedReply]


@dataclass(frozen=True)
class RowStory:
    """`version` names what was on screen, so that a change from a stale page is refused."""

    item: str
    version: str
    state: str
    row: Row | None
    content: dict[str, Any]
    panels: list[Panel]
    card: list[Panel]  # as an annotator sees them, with a whole run as one conversation
    meta: dict[str, Any]
    traffic: int
    source: tuple[int, str] | None  # the import's number and file
    imported_key: str | None
    key: str | None
    expected: str | None  # what its check accepts
    check: dict[str, Any] | None
    forms: dict[str, Form]  # in which its key is given, under "", or else each criterion's answer
    findings: dict[str, str]
    labels: list[RecordedLabel]
    decisions: list[MadeDecision]
    edits: list[MadeEdit]
    ballots: list[Ballot]
    versions: list[RowInVersion]
    latest_version: int | None
    differs_from_frozen: bool  # in its key, check or text, or by being dropped
    resolution: MadeDecision | None  # which can be undone


def version_of(item: Item, sampled: RowWithLabels | None) -> str:
    return digest([item.content, sampled and row_version(sampled)])[:16]


def open_item(
    session: Session, task: CurrentTask, name: str
) -> tuple[Item, RowWithLabels | None, Access | None]:
    """Any item, sampled or not. One that is held out must have been opened in the ledger."""
    item_id = item_id_of(session, task, name)
    access = current_access(session, task.name, item_id)
    if not (item := next(load_items(session, task, [item_id], access), None)):
        raise AnswerkeyError(
            "This row is held out, or repeats one that is. Opening it is a use in the ledger.",
            code="not_opened",
        )
    return item, next(load_rows(session, task, [item_id], access), None), access


def open_held_out(project: Project, task_name: str, name: str | None, reason: str | None) -> None:
    """Open this held-out row, or with None all of them."""
    with read_task(project, task_name) as (session, task):
        item_id = None if name is None else item_id_of(session, task, name)
    open_for_a_while(project, task_name, item_id, reason)


def row_story(project: Project, task_name: str, name: str) -> RowStory:
    bring_up_to_date(project, task_name)
    with read_task(project, task_name) as (session, task):
        item, sampled, access = open_item(session, task, name)
        row, content = sampled.row if sampled else None, task.content(item)
        key = row.key if row and row.key is not None and task.is_value(item, row.key) else None
        check = None if key is None else task.check(item, key)
        check = with_review(task, sampled, check) if check and sampled else check
        ballots = (
            next(with_ballots(session, task, [sampled]))[1] if sampled and key is not None else []
        )
        source, manifests = source_of(session, task, item.id), stored_manifests(session, task)
        findings, decisions = sampled.findings if sampled else {}, _decisions(session, task, item)
        versions = list(
            _versions(project, task, manifests, item, row.split if row else None, access)
        )
        return RowStory(
            item=item.name,
            version=version_of(item, sampled),
            state=state_name(row),
            row=row,
            content=item.content,
            panels=illustrated(task.kind.layout.panels(content), content),
            card=displayed(task.kind.layout.panels(content), content),
            meta=item.meta,
            traffic=item.traffic,
            source=source and (source[0], source[1].name),
            imported_key=item.key and described_value(task, item, item.key),
            key=row.key and described_value(task, item, row.key)
            if row and not task.criteria
            else None,
            expected=expected_by(check) if check else None,
            check=check.to_json() if check else None,
            forms={
                own.finding: own.kind.layout.form(content, own.scheme)
                for own in task.criteria or [task]
            },
            findings={
                name: _answer(task, item, name, each.value)
                if each.value
                else _without_value(each.state)
                for name, each in findings.items()
            },
            labels=list(_labels(session, task, item, sampled)),
            decisions=list(decisions.values()),
            edits=list(_edits(session, item)),
            ballots=[each for each in ballots if each.verdict != NOT_ASKED],
            versions=versions,
            latest_version=manifests[-1]["version"] if manifests else None,
            differs_from_frozen=bool(versions)
            and (check is None or _basis(item.content, check.to_json()) != versions[0].basis),
            resolution=decisions.get(sampled.last_decision) if sampled else None,
        )


def _basis(item: Mapping[str, Any], check: Mapping[str, Any]) -> str:
    return digest([basis_of(item, check), check.get("reviewed")])


def _without_value(state: str) -> str:
    return "no answer" if state == State.SETTLED else state


def _answer(task: CurrentTask, item: Item, question: str, value: str) -> str:
    if question and not (task.form and question in task.form.kinds):
        return value
    return described_value(task.about(question or None), item, value)


def _labels(
    session: Session, task: CurrentTask, item: Item, sampled: RowWithLabels | None
) -> Iterator[RecordedLabel]:
    people, excluded = display_names(session), excluded_people(session, task)
    standing = {each.id for each in sampled.labels} if sampled else None
    for label in labels_where(session, task, Label.item_id == item.id):
        given = task.answers_of(label) or ({} if label.value is None else {"": label.value})
        counts = not label.voided_by and label.person_id not in excluded
        yield RecordedLabel(
            who=people[label.person_id],
            round=label.round,
            when=label.created_at,
            answers={name: _answer(task, item, name, each) for name, each in given.items()}
            or {"": label.passed or ""},
            note=label.note,
            source=label.source,
            stands=counts if standing is None else label.id in standing,
        )


def _decisions(session: Session, task: CurrentTask, item: Item) -> dict[int, MadeDecision]:
    people = display_names(session)
    return {
        each.id: MadeDecision(
            people.get(each.person_id or 0),
            each.created_at,
            each.question,
            each.key and _answer(task, item, each.question, each.key),
            each.method,
            f"{each.reason}\nUndone: {each.undo_reason}" if each.undo_reason else each.reason,
            each.voided_by is not None,
        )
        for each in decisions_on(session, task, [item.id])
        if each.kind == DecisionKind.ANSWER
    }


def _edits(session: Session, item: Item) -> Iterator[MadeEdit]:
    query = select(ItemEdit, Act.created_at).join(Act).where(ItemEdit.item_id == item.id)
    edits = session.exec(query.order_by(col(ItemEdit.id))).all()
    afterwards = [*(each.before for each, _ in edits[1:]), item.content]
    for (edit, when), after in zip(edits, afterwards, strict=False):
        changed = {
            name: edit.before.get(name)
            for name in {**edit.before, **after}
            if name != ATTACHMENTS and edit.before.get(name) != after.get(name)
        }
        yield MadeEdit(edit.who, when, edit.reason, changed, edit.labels_set_aside)


def _versions(
    project: Project,
    task: CurrentTask,
    manifests: Sequence[Any],
    item: Item,
    split: str | None,
    access: Access | None,
) -> Iterator[RowInVersion]:
    for manifest in reversed(manifests if split else ()):
        assert split
        try:
            dataset = open_for_reading(project, task.name, manifest)
        except Erased:
            continue
        if row := find_frozen_row(dataset, item.name, split, access):
            runs = [
                run.id for run in current_runs(project, dataset, split, with_tries=True).values()
            ]
            with project.read() as session:
                found = scored_replies(
                    session, dataset, split, Score.row == row.id, access=access, attempts=runs
                )
                replies = [replayed(session, row, each) for each in list(found)]
            yield RowInVersion(
                dataset.version, split, row.key, row.prompt, _basis(row.item, row.check), replies
            )

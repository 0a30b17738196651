"""The tuning part of a task's labelled rows, and reading where a judge differs from people on it."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.content.display import illustrated
from keyvalidation.content.types import Panel
from keyvalidation.grading.judging import roster
from keyvalidation.grading.judging.verdicts import reasons_given
from keyvalidation.hashing import stable_hash
from keyvalidation.judges.faults import takes_one_label
from keyvalidation.judges.judged_items import is_asked, load_judged_task
from keyvalidation.judges.pair_results import peoples_choice
from keyvalidation.judges.versions import find_version, is_draft
from keyvalidation.store.project import Project
from keyvalidation.store.tables import PICKED, Judge, Row, State, TuningRow
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.rows import RowWithLabels, load_rows, rows_where
from keyvalidation.wording import shorten

TUNING_PERCENT = 40  # of the groups
MAX_WHY_CHARACTERS = 2000  # of people's remarks, in an example in a judge's prompt


@dataclass(frozen=True)
class RowParts:
    """The ids of the dev rows that people have settled. A group is wholly in one part."""

    tuning: list[int]
    measuring: list[int]


@dataclass(frozen=True)
class Mistake:
    """A tuning row on which a judge differs from people, with all that they said about it."""

    item: str
    judge: str | None  # its answer, or None if that was unreadable
    people: str
    is_missed_fault: bool | None  # otherwise a false alarm. None where no answer fails
    reason: str
    remarks: list[str]  # people's notes, highlights, corrections and other answers
    marks: Mapping[str, list[tuple[int, int]]]  # the highlights, by the text that they are in
    panels: list[Panel]
    attachments: Sequence[Mapping[str, Any]]
    can_be_example: bool

    @property
    def why(self) -> str:
        """The reason that the judge is given, unless someone writes another."""
        return shorten(" ".join(self.remarks), MAX_WHY_CHARACTERS)


@dataclass(frozen=True)
class JudgeVersion:
    version: int
    is_current: bool
    tried: int | None
    instructions: str
    examples: dict[str, str]  # the reason for each, by the row's id


@dataclass(frozen=True)
class TuningSheet:
    """What a maintainer reads to mend one `version` of a judge."""

    task: str
    question: str | None
    judge: str
    simulated: bool
    version: int
    versions: list[JudgeVersion]  # that have been measured, and this one
    labels: tuple[str, ...]
    takes_one_label: bool
    tuning_rows: int
    measuring_rows: int
    mistakes: list[Mistake]
    corrections: dict[str, str]  # the answers that decisions have overturned to, by the row's id

    @property
    def own(self) -> JudgeVersion:
        return next(each for each in self.versions if each.version == self.version)


def row_parts(session: Session, task: CurrentTask) -> RowParts:
    """Split by a hash of each group's oldest row, which no label, verdict or later draw changes.

    Groups can merge, so one with a row that was ever shown for tuning is for tuning too.
    """
    oldest = select(Row.group, func.min(Row.item_id)).where(Row.task_id == task.id)
    groups = {
        group
        for group, item_id in session.exec(oldest.group_by(col(Row.group)))
        if stable_hash("tuning", item_id) % 100 < TUNING_PERCENT
    }
    shown = select(Row.group).join(TuningRow, col(TuningRow.item_id) == Row.item_id)
    groups |= set(session.exec(shown.where(Row.task_id == task.id)))
    groups |= roster.tuned_groups(session, roster.versions_of(session, task))
    parts = RowParts([], [])
    for each in rows_where(session, task):
        if is_asked(task, each) and peoples_choice(task, each) is not None:
            if each.row.group in groups:
                parts.tuning.append(each.item.id)
            elif each.row.chance != PICKED:
                parts.measuring.append(each.item.id)
    return parts


def rows_shown(session: Session, task: CurrentTask) -> set[int]:
    query = select(TuningRow.item_id).join(Row, col(TuningRow.item_id) == Row.item_id)
    return set(session.exec(query.where(Row.task_id == task.id)))


def note_shown(project: Project, task: CurrentTask, item_ids: Collection[int]) -> None:
    """Record the whole tuning part. Leaving out only a judge's mistakes would flatter it."""
    with project.read() as session:
        if rows_shown(session, task).issuperset(item_ids):
            return
    with project.write_task(task.name) as session:
        present = session.exec(select(Row.item_id).where(Row.task_id == task.id))
        new = set(item_ids).intersection(present) - rows_shown(session, task)
        session.add_all(TuningRow(item_id=each) for each in new)


def read_tuning_sheet(
    project: Project, task_name: str, question: str | None, reference: str
) -> TuningSheet:
    with read_task(project, task_name) as (session, whole):
        task = roster.one_question(whole, question)
        judge, parts = find_version(session, task, reference), row_parts(session, task)
        versions = roster.versions_of(session, task, judge.name)
        judged = load_judged_task(session, task, [judge], parts.tuning).items
        sheet = TuningSheet(
            task=task.name,
            question=task.asked_name or None,
            judge=judge.name,
            simulated=judge.identity.get("simulated", False),
            version=judge.version,
            versions=[
                _version(session, task, one)
                for one in versions
                if one is judge or not is_draft(one)
            ],
            labels=task.scheme.labels,
            takes_one_label=takes_one_label(task),
            tuning_rows=len(parts.tuning),
            measuring_rows=len(parts.measuring),
            mistakes=find_mistakes(session, task, judge, parts.tuning),
            corrections={one.item.name: one.people or "" for one in judged if one.is_corrected},
        )
    note_shown(project, task, parts.tuning)
    return sheet


def _version(session: Session, task: CurrentTask, judge: Judge) -> JudgeVersion:
    examples = {each.row: each.why for each in roster.brief_of(session, task, judge).examples}
    return JudgeVersion(judge.version, not judge.shelved, judge.tried, judge.instructions, examples)


def find_mistakes(
    session: Session, task: CurrentTask, judge: Judge, item_ids: list[int]
) -> list[Mistake]:
    judged_task = load_judged_task(session, task, [judge], item_ids)
    wrong = {
        each.item.id: each
        for each in judged_task.items
        if each.people and not (said := each.verdicts[judge.id]).error
        if not judged_task.is_right(said.value, each.people)
    }
    reasons = reasons_given(session, {at: each.verdicts for at, each in wrong.items()})
    found = []
    for sampled in load_rows(session, task, sorted(wrong)):
        own, content = wrong[sampled.item.id], task.content(sampled.item)
        said, people, describe = own.verdicts[judge.id], own.people or "", task.kind.values.describe
        mistake = Mistake(
            item=sampled.item.name,
            judge=said.value and describe(said.value, content),
            people=describe(people, content),
            is_missed_fault=judged_task.fails(people) if judged_task.fails else None,
            reason="\n".join(dict.fromkeys(reasons[each] for each in said.reply_ids)),
            remarks=remarks_on(task, sampled),
            marks=_marks(task, sampled),
            panels=illustrated(task.panels(sampled.item), content),
            attachments=content.attachments,
            can_be_example=sampled.row.state == State.SETTLED,
        )
        found.append(mistake)
    return found


def remarks_on(task: CurrentTask, sampled: RowWithLabels) -> list[str]:
    """List, with nobody's name, what people added to their answer on this question."""
    content, remarks = task.content(sampled.item), [each.note for each in sampled.labels]
    for own, answer in _other_answers(task, sampled):
        assert own.asked
        opening = "Marked as" if own.asked.marks else own.asked.ask
        if answer != "[]":
            remarks.append(f"{opening} {own.kind.values.describe(answer, content)}")
    if (made := sampled.resolution) and made.is_stated:
        remarks.append(made.reason)
    return list(dict.fromkeys(filter(None, map(str.strip, remarks))))


def _other_answers(task: CurrentTask, sampled: RowWithLabels) -> Iterator[tuple[CurrentTask, str]]:
    """Yield each annotator's answers to the questions that are neither this one nor criteria."""
    for name, own in task.whole.questions.items():
        if own.asked and name != task.asked_name and not own.asked.passing:
            yield from ((own, answer) for answer in own.values_of(sampled.labels))


def _marks(task: CurrentTask, sampled: RowWithLabels) -> dict[str, list[tuple[int, int]]]:
    marks: dict[str, list[tuple[int, int]]] = {}
    for own, answer in _other_answers(task, sampled):
        for each in json.loads(answer) if own.asked and own.asked.marks else ():
            marks.setdefault(each["in"], []).append((each["start"], each["end"]))
    return marks

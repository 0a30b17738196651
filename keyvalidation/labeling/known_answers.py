"""Setting items aside for practice or to check attention, and how each annotator did on them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import AnyOf, Record
from keyvalidation.intake.writing import restored
from keyvalidation.labeling.queue.exercises import ATTENTION, PRACTICE, exercises_of, is_current
from keyvalidation.people.directory import display_names
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import (
    NO_ROUND,
    ActKind,
    Assignment,
    Decision,
    Exercise,
    ExerciseAttempt,
    Item,
    Label,
    Row,
)
from keyvalidation.tasks.current import CurrentTask, load_task, read_task, write_task
from keyvalidation.tasks.held_out import held_out_items
from keyvalidation.tasks.record import EXERCISE, NewDecision, add_decisions, begin_act, void
from keyvalidation.tasks.rows import STANDS, find_item
from keyvalidation.wording import counted, quoted

ExercisePurpose = Literal["practice", "attention"]
MAX_EXERCISES = 200
_SET_ASIDE = "Annotators were given it with a known answer."


@dataclass(frozen=True)
class KnownAnswers:
    item: str
    purpose: str
    answers: dict[str, str]
    why: str
    is_current: bool


@dataclass(frozen=True)
class ExerciseResults:
    """One person's results. An item is right if every known answer on it is."""

    name: str
    practised: int
    practice_right: int
    checked: int
    checks_right: int
    missed: list[str]  # the checks that they got wrong


def add_exercises(
    project: Project, task_name: str, file: InputFile, purpose: ExercisePurpose
) -> int:
    """The file has `item` and `label`, with `question` for a form, and may have `why`."""
    with project.write_task(task_name) as session:
        task, found = load_task(session, task_name), dict[int, Exercise]()
        last = select(func.max(Exercise.position)).where(Exercise.task_id == task.id)
        start = (session.exec(last).one() or 0) + 1
        for record in file.records(
            [AnyOf("item", "id"), "label", *(["question"] if task.form else [])]
        ):
            with record.blamed():
                name = restored(record.text("id").strip() or record.required("item"))
                if (item := find_item(session, task, name)).id not in found:
                    _require_unused(session, item, purpose)
                    found[item.id] = Exercise(
                        item_id=item.id,
                        task_id=task.id,
                        purpose=purpose,
                        position=start + len(found),
                    )
                _add_answer(task, item, found[item.id], record)
        if not found:
            raise AnswerkeyError(
                f"{file.name}: the file has no rows. Check that it is the right one.",
                code="empty_file",
            )
        # Each one's row is dropped, now or whenever it is sampled.
        new = [
            NewDecision(each, None, _SET_ASIDE, "dispute")
            for each in found
            if not session.get(Exercise, each)
        ]
        add_decisions(session, task, begin_act(session, task.id, ActKind.DECISION), new, EXERCISE)
        for exercise in found.values():
            session.merge(exercise)
        if (
            session.exec(select(func.count()).where(Exercise.task_id == task.id)).one()
            > MAX_EXERCISES
        ):
            raise AnswerkeyError(
                f"A task has at most {MAX_EXERCISES} items with known answers. Give fewer.",
                code="too_large",
            )
        add_history(
            session, task.name, "changed", f"{counted(len(found), 'item')}, set aside for {purpose}"
        )
        return len(found)


def _require_unused(session: Session, item: Item, purpose: str) -> None:
    row, earlier = session.get(Row, item.id), session.get(Exercise, item.id)
    if earlier and earlier.purpose != purpose:
        raise AnswerkeyError(
            f"{quoted(item.name)} is already for {earlier.purpose}. Choose another item.",
            code="item_in_use",
        )
    if item.id in held_out_items(session, item.task_id, unsampled=col(Item.id) == item.id):
        raise AnswerkeyError(
            f"{quoted(item.name)} is held out, or repeats a row that is. Choose another.",
            code="held_out",
        )
    dealt = select(Assignment.id).where(Assignment.item_id == item.id, Assignment.round != NO_ROUND)
    labelled = select(Label.id).where(Label.item_id == item.id, STANDS)
    if (row and row.split) or any(session.exec(query).first() for query in (dealt, labelled)):
        raise AnswerkeyError(
            f"{quoted(item.name)} is being labelled, or has been, and an item with known answers "
            "stays out of the set. Choose another item.",
            code="item_in_use",
        )


def _add_answer(task: CurrentTask, item: Item, exercise: Exercise, record: Record) -> None:
    own = task.about(record.required("question") if task.form else None)
    text = record.figure(restored(record.required("label")))
    value = own.identified(own.kind.values.parse(text, task.content(item), own.scheme))
    if exercise.answers.setdefault(own.asked_name, value) != value:
        raise AnswerkeyError(
            "this question has another answer above. Keep one.", code="conflicting_records"
        )
    if (why := restored(record.text("why").strip())) not in exercise.why:
        exercise.why = f"{exercise.why}\n{why}".strip()


def remove_exercise(project: Project, task_name: str, item_name: str) -> None:
    """Only one that nobody has been dealt can return to the set. The others stay, with their results."""
    with write_task(project, task_name) as (session, task):
        item = find_item(session, task, item_name)
        if not (exercise := session.get(Exercise, item.id)):
            raise AnswerkeyError(f"{quoted(item_name)} has no known answers.", code="no_such_item")
        if session.exec(select(Assignment.id).where(Assignment.item_id == item.id)).first():
            raise AnswerkeyError(
                f"Annotators have been given {quoted(item_name)}. To correct its answers, add it again.",
                code="item_in_use",
            )
        session.delete(exercise)
        own = (Decision.item_id == item.id, Decision.method == EXERCISE)
        void(session, task, begin_act(session, task.id, ActKind.UNDO), Decision, *own)
        add_history(session, task.name, "changed", f"{item.name}, no longer for {exercise.purpose}")


def list_exercises(project: Project, task_name: str) -> list[KnownAnswers]:
    with read_task(project, task_name) as (session, task):
        query = select(Exercise, Item).join(Item).where(*exercises_of(task))
        listed = []
        for each, item in session.exec(query.order_by(col(Exercise.position))):
            answers, fits = task.named_answers(each.answers), is_current(task, each, item)
            listed.append(KnownAnswers(item.name, each.purpose, answers, each.why, fits))
        return listed


def exercise_results(project: Project, task_name: str) -> list[ExerciseResults]:
    with project.read() as session:
        task, names = load_task(session, task_name), display_names(session)
        query = (
            select(ExerciseAttempt, Exercise, Item)
            .join(Exercise, col(Exercise.item_id) == ExerciseAttempt.item_id)
            .join(Item, col(Item.id) == Exercise.item_id)
            .where(*exercises_of(task))
            .order_by(col(ExerciseAttempt.id))
        )
        attempts = defaultdict[int, dict[int, tuple[bool, str, str]]](dict)
        for attempt, exercise, item in session.exec(query):
            own = attempts[attempt.person_id]
            # After practice the answer is on screen. A slip on a check can be put right, as on any row.
            if is_current(task, exercise, item) and (
                exercise.purpose == ATTENTION or item.id not in own
            ):
                own[item.id] = _is_right(task, exercise, item, attempt), exercise.purpose, item.name
    results = (_summed(names[person], list(own.values())) for person, own in attempts.items())
    return sorted(results, key=lambda each: each.name)


def _is_right(task: CurrentTask, exercise: Exercise, item: Item, attempt: ExerciseAttempt) -> bool:
    """Free text is never wrong."""
    answers = task.named_answers(attempt.answers)
    for name, known in task.named_answers(exercise.answers).items():
        kind, given = task.about(name).kind, answers.get(name)
        if kind.agreement != "none" and (
            given is None or kind.values.common([known, given], task.content(item)) is None
        ):
            return False
    return bool(attempt.answers)


def _summed(name: str, attempts: list[tuple[bool, str, str]]) -> ExerciseResults:
    practice = [is_right for is_right, purpose, _ in attempts if purpose == PRACTICE]
    checks = {item: is_right for is_right, purpose, item in attempts if purpose == ATTENTION}
    missed = [item for item, is_right in checks.items() if not is_right]
    return ExerciseResults(
        name, len(practice), sum(practice), len(checks), len(checks) - len(missed), missed
    )

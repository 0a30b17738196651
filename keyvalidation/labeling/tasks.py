"""Adding and listing tasks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, select

from keyvalidation.checks.reading.markers import FIELD
from keyvalidation.content.chinese import LANGUAGES
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.intake.columns import HIDDEN_FIELDS
from keyvalidation.intake.reading.records import column_form
from keyvalidation.questions import find_kind
from keyvalidation.questions.base import Kind
from keyvalidation.questions.forms import TaskForm
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Guideline, Round, Task
from keyvalidation.tasks.current import CurrentTask, load_task, task_names
from keyvalidation.wording import quoted

MAX_ANNOTATORS = 20
MAX_GUIDELINE_CHARACTERS = 200_000
_NAME = re.compile(r"[^\W_](?:[\w.-]{0,62}\w)?")


def could_name_a_task(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def markers_for(texts: Sequence[str] | None, answer_field: str | None) -> list[str]:
    """The markers for texts that come before an answer, and for the JSON field that holds it."""
    fields = [] if answer_field is None else [FIELD + answer_field.strip().removeprefix(FIELD)]
    return [*(texts or ()), *fields]


def require_markers(markers: Sequence[str]) -> None:
    if FIELD in markers:
        raise AnswerkeyError(
            "The answer's field cannot be blank. Name it, as in intent or result.label.",
            code="bad_value",
            option="answer-field",
        )
    if not all(marker.strip() for marker in markers):
        raise AnswerkeyError(
            'A marker cannot be blank. Give the text before an answer, such as "A:".',
            code="bad_value",
            option="marker",
        )


def add_task(
    project: Project,
    name: str,
    kind: str,
    labels: Sequence[str] = (),
    guideline: str = "",
    annotators: int = 2,
    markers: Sequence[str] = (),
    shown: Sequence[str] = (),
    pilot: int | None = None,
    form: TaskForm | None = None,
    language: str = "en",
) -> CurrentTask:
    """Add a task. A `form` takes the place of `kind` and `labels`."""
    require_annotators(annotators)
    if pilot is not None and (pilot < 1 or not annotators):
        raise AnswerkeyError(
            "A pilot needs at least one row, and annotators.", code="out_of_range", option="pilot"
        )
    require_markers(markers)
    require_showable(shown)
    require_known("prompts", language, LANGUAGES)
    if form:
        kind, label_set = form.task_kind.name, form.key.labels if form.key else ()
    else:
        label_set = find_kind(kind).values.label_set(labels)
    task = Task(
        name=name,
        kind=kind,
        annotators=annotators,
        markers=list(markers),
        shown=list(shown),
        language=language,
    )
    first = Guideline(version=1, text=checked_guideline(guideline), labels=list(label_set))
    with project.write() as session:
        require_free_name(session, name)
        session.add(task)
        session.flush()
        first.task_id, first.form = task.id, form.as_json() if form else None
        session.add_all([first, Round(task_id=task.id, number=1, guideline=1, size=pilot)])
        return load_task(session, name)


def require_free_name(session: Session, name: str, own: str | None = None) -> None:
    if not could_name_a_task(name):
        raise AnswerkeyError(
            f"{quoted(name)} cannot name a task, since it also names a folder. "
            "Use up to 64 letters and digits, with - _ or . between them.",
            code="bad_name",
        )
    if name == own or name.casefold() in {
        each.casefold() for each in task_names(session) if each != own
    }:
        raise AnswerkeyError(
            f"There is already a task {quoted(name)}. Choose another name.", code="task_exists"
        )


def require_annotators(count: int) -> None:
    if not 0 <= count <= MAX_ANNOTATORS:
        raise AnswerkeyError(
            f"The labels for each row should be from 0 to {MAX_ANNOTATORS}.",
            code="out_of_range",
            option="annotators",
        )


def require_showable(fields: Sequence[str]) -> None:
    for field in fields:
        if column_form(field) in HIDDEN_FIELDS:
            raise AnswerkeyError(
                f"{quoted(field)} must stay hidden from annotators. Leave it out.",
                code="must_stay_hidden",
                option="show",
            )


def checked_guideline(text: str) -> str:
    if len(text) > MAX_GUIDELINE_CHARACTERS or "\0" in text:
        raise AnswerkeyError(
            f"A guideline is plain text or Markdown of at most {MAX_GUIDELINE_CHARACTERS:,} "
            "characters. Check that this is the right file.",
            code="bad_guideline",
        )
    return text.replace("\r\n", "\n").strip()


def list_tasks(project: Project, archived: bool | None = None) -> list[str]:
    with project.read() as session:
        return task_names(session, archived)


def task_kind(project: Project, task_name: str) -> Kind:
    with project.read() as session:
        return load_task(session, task_name).kind


def task_form(project: Project, task_name: str) -> TaskForm | None:
    with project.read() as session:
        return load_task(session, task_name, shows_nothing=True).form


@dataclass(frozen=True)
class TaskTraits:
    """What can be done with a task. `labels` is by question, and without a form under None."""

    labels: dict[str | None, list[str]]
    has_keys: bool
    is_voted: bool
    is_judged: bool
    is_ranked: bool


def task_traits(project: Project, task_name: str) -> TaskTraits:
    with project.read() as session:
        task = load_task(session, task_name, shows_nothing=True)
    form, kind = task.form, task.kind
    labels: dict[str | None, list[str]] = {None: list(task.scheme.labels)}
    if form:
        labels = {each.name: list(each.labels) for each in form.questions}
    has_keys = not form or form.makes_a_test
    return TaskTraits(
        labels={
            name: own for name, own in labels.items() if own and (form or not kind.preferences)
        },
        has_keys=has_keys,
        is_voted=has_keys and kind.voted,
        is_judged=any(each.judging for each in [kind, *(form.kinds.values() if form else ())]),
        is_ranked=bool(task.on_pairs.kind.preferences),
    )


def current_name(project: Project, name: str) -> str | None:
    """The name that a task has now, given that or one that it had."""
    with project.read() as session:
        tasks = session.exec(select(Task)).all()
    matching = [each for each in tasks if name == each.name or name in (each.former_names or ())]
    return min((each.name for each in matching), key=lambda each: each != name, default=None)

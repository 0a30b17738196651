"""A form that is being built: what it starts from, and the card that annotators would get."""

from dataclasses import dataclass, replace

from sqlmodel import col, select

from keyvalidation.checks.calls.transcripts import (
    calls_with_results,
    transcript_in,
    transcript_text,
)
from keyvalidation.content.types import Content
from keyvalidation.labeling.queue.cards import Card, form_card
from keyvalidation.questions.forms import FormQuestion, TaskForm
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Guideline, Row
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.held_out import visible
from keyvalidation.tasks.rows import load_rows

_RUNS_READ = 200
_EXAMPLE = Content(
    [{"role": "user", "content": "An invented example: can I return a lamp after three weeks?"}],
    "Goods can be returned within 30 days.",
    response="Yes. You have 30 days, and the postage is free.",
    a="Yes, within 30 days.",
    b="Please ask the shop.",
)


@dataclass(frozen=True)
class CurrentForm:
    form: TaskForm
    version: int  # of the guideline


def as_form(task: CurrentTask) -> TaskForm:
    """A task without a form is one with a single question."""
    question = FormQuestion(name="label", kind=task.kind.name, labels=task.scheme.labels, key=True)
    return task.form or TaskForm(questions=(question,))


def current_form(project: Project, task_name: str) -> CurrentForm:
    with read_task(project, task_name) as (_, task):
        return CurrentForm(as_form(task), task.guideline.version)


def tools_called(project: Project, task_name: str) -> list[str]:
    """Name the tools that the task's first runs call."""
    with read_task(project, task_name) as (session, task):
        first = select(Row.item_id).where(Row.task_id == task.id, visible()).limit(_RUNS_READ)
        runs = (
            each.item.content.get("response")
            for each in load_rows(session, task, session.exec(first).all())
        )
        return sorted(
            {call.name for run in runs for call in calls_with_results(transcript_in(run) or ())}
        )


def preview_card(project: Project, task_name: str, form: TaskForm) -> Card:
    """It shows one of the task's rows, or an example while it has none."""
    with read_task(project, task_name) as (session, task):
        first = (
            select(Row.item_id).where(Row.task_id == task.id, visible()).order_by(col(Row.item_id))
        )
        rows = list(load_rows(session, task, session.exec(first.limit(1)).all()))
    guideline = Guideline(task_id=task.id, version=0, text=task.guideline.text, form=form.as_json())
    content = task.content(rows[0].item) if rows else _EXAMPLE
    if form.run and not rows:
        said = {"role": "assistant", "content": content.response}
        content = replace(content, response=transcript_text([said]))
    return form_card(replace(task, guideline=guideline), 0, content, swapped=False)

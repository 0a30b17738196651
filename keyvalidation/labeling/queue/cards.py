"""What an annotator's browser is sent. The types have no room for anything that must stay hidden."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from keyvalidation.content.display import displayed
from keyvalidation.content.types import DISSENT, Content, Panel
from keyvalidation.questions.base import Choice, Form
from keyvalidation.questions.form_answers import on_screen
from keyvalidation.questions.forms import FormQuestion
from keyvalidation.store.tables import Assignment, Item
from keyvalidation.tasks.current import CurrentTask, StoredLabel

_REVIEW = "Would a good reply pass this check, and a bad one fail it?"


@dataclass(frozen=True)
class OwnLabel:
    value: str | None
    passed: str | None
    note: str


@dataclass(frozen=True)
class CardQuestion:
    """`when` names earlier questions, each with the values on screen that lead to this one."""

    name: str
    form: Form
    optional: bool
    when: dict[str, list[str]]


@dataclass(frozen=True)
class Lesson:
    """What a practice card shows once it has been answered. Without a form, the question is ""."""

    answers: dict[str, str]
    said: dict[str, str]  # each answer in words
    why: str


@dataclass(frozen=True)
class Card:
    """`id` is the assignment's, since an item's own id may give away its class or its models.

    A form's card has `questions`, and its value is a JSON object with the answer to each.
    """

    id: int
    guideline: int  # the version whose names its labels have
    panels: list[Panel]
    form: Form
    own: OwnLabel | None = None
    questions: Sequence[CardQuestion] = ()
    chinese: Mapping[str, str] = field(default_factory=dict)
    lesson: Lesson | None = None


def make_card(
    task: CurrentTask, assignment: Assignment, item: Item, own: StoredLabel | None = None
) -> Card:
    content, kind, swapped = task.content(item), task.kind, assignment.swapped
    if task.form:
        return form_card(task, assignment.id, content, swapped, own)
    earlier = None
    if own:
        shown = None if own.value is None else kind.layout.swap_sides(own.value, swapped)
        earlier = OwnLabel(shown, own.passed, own.note)
    panels, form = task.panels(item, swapped), kind.layout.form(content, task.scheme)
    if assignment.reviews:
        panels.append(
            Panel.of("A colleague's check", kind.values.describe(assignment.reviews, content))
        )
        form = Form(
            "one", _REVIEW, [Choice(assignment.reviews, "Accept"), Choice(DISSENT, "Reject")]
        )
    elif content.open_ended:
        form = replace(form, takes_check=False)  # only a maintainer corrects an imported check
    return Card(assignment.id, task.guideline.version, displayed(panels, content), form, earlier)


def form_card(
    task: CurrentTask, card_id: int, content: Content, swapped: bool, own: StoredLabel | None = None
) -> Card:
    form, earlier = task.form, None
    assert form
    if own:
        answers = task.answers_of(own)
        earlier = OwnLabel(
            on_screen(form, answers, swapped) if answers else None, own.passed, own.note
        )

    def leading_to(name: str, labels: Sequence[str]) -> list[str]:
        kind = form.kinds[name]
        return [
            kind.layout.swap_sides(each, swapped) if kind.preferences else each for each in labels
        ]

    questions = [
        CardQuestion(
            each.name,
            question_form(task, each, content),
            each.optional,
            {name: leading_to(name, labels) for name, labels in each.when.items()},
        )
        for each in form.questions
    ]
    panels = displayed(form.task_kind.layout.panels(content, swapped), content, form.has_highlights)
    return Card(
        card_id, task.guideline.version, panels, questions[0].form, earlier, questions, form.chinese
    )


def question_form(task: CurrentTask, question: FormQuestion, content: Content) -> Form:
    assert task.form
    form = task.form.kinds[question.name].layout.form(content, task.scheme_of(question))
    if question.is_correction and form.widget == "written":
        reply = "" if task.form.run else (content.response or "").strip()
        form = replace(form, prose=True, starts_from=reply)
    return replace(form, question=question.ask or form.question, takes_check=False)

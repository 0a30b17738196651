"""A form's dispute as one card: its questions with what each person said, and one decision on all."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from sqlmodel import Session

from keyvalidation.decisions.desk import Decided, act_on_row, checked_decision, row_at_desk
from keyvalidation.decisions.opinions import (
    Names,
    Opinion,
    labels_by_author,
    match_choices,
    opinion_on,
)
from keyvalidation.errors import AnswerkeyError
from keyvalidation.labeling.disputes import is_disputed
from keyvalidation.labeling.matching import answers_to_match, match_decision
from keyvalidation.labeling.queue.cards import CardQuestion, question_form
from keyvalidation.questions.base import Choice, Form
from keyvalidation.questions.form_answers import NO_KEY, key_from
from keyvalidation.questions.highlight import MOST_MARKS
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Cause, Matching, State
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.record import NewDecision
from keyvalidation.tasks.rows import RowWithLabels, narrowed
from keyvalidation.wording import quoted

MATCH = ":match"  # ends the name of the question of how written answers compare
_WRITE_ANOTHER = Choice("another", "Write another")
_UNSTATED = "Decided on adjudication, with no further reason given."


@dataclass(frozen=True)
class DisputedQuestion(CardQuestion):
    value: str | None  # to start from
    is_settled: bool  # the desk passes over it
    opinions: list[Opinion]


def disputed_questions(
    task: CurrentTask, sampled: RowWithLabels, names: Names
) -> list[DisputedQuestion]:
    return [
        question
        for own in _on_the_card(task, sampled)
        for question in _questions_for(own, sampled, names)
    ]


def _on_the_card(task: CurrentTask, sampled: RowWithLabels) -> Iterator[CurrentTask]:
    """Yield the task as narrowed to each question, apart from those that annotators have yet to answer."""
    is_over, shown = sampled.row.state != State.WAITING, set[str]()
    for name, own in task.questions.items():
        assert own.asked
        is_answered = is_over or _seen_by(own, sampled).row.why != Cause.LABELS
        if is_answered and shown.issuperset(own.asked.when):
            shown.add(name)
            yield own


def _seen_by(task: CurrentTask, sampled: RowWithLabels) -> RowWithLabels:
    return narrowed(sampled, task.finding) if task.question else sampled


def _is_free_text(task: CurrentTask) -> bool:
    return task.kind.agreement == "none"


def _is_settled(sampled: RowWithLabels) -> bool:
    return sampled.row.state == State.SETTLED and sampled.row.why != Cause.NOT_ASKED


def _questions_for(
    task: CurrentTask, whole: RowWithLabels, names: Names
) -> Iterator[DisputedQuestion]:
    asked, sampled, content = task.asked, _seen_by(task, whole), task.content(whole.item)
    assert asked
    form, opinions = question_form(task, asked, content), _opinions(task, whole, names)
    if asked.key:
        form = replace(form, takes_check=task.kind.layout.form(content, task.scheme).takes_check)
    value, is_settled = _starting_value(task, sampled, opinions)
    optional = asked.optional or _is_free_text(task) or (is_settled and value is None)
    when = {name: list(labels) for name, labels in asked.when.items()}
    if not is_settled and (found := answers_to_match(task, sampled)):
        choices = [*match_choices(len(found.answers), not asked.key), _WRITE_ANOTHER]
        comparing = Form("one", form.question, choices, starts_from=form.starts_from)
        answers = [
            replace(opinion_on(task, whole.item, f"Answer {number}", each), value=None)
            for number, each in enumerate(found.answers, 1)
        ]
        yield DisputedQuestion(asked.name + MATCH, comparing, False, when, None, False, answers)
        when, opinions = {asked.name + MATCH: [_WRITE_ANOTHER.value]}, []
    elif form.widget == "highlight" and not is_settled:
        opinions += _all_marks(task, sampled, opinions)
    yield DisputedQuestion(asked.name, form, optional, when, value, is_settled, opinions)


def _opinions(task: CurrentTask, whole: RowWithLabels, names: Names) -> list[Opinion]:
    found = [
        replace(opinion_on(task, whole.item, who, value), person=number)
        for number, (who, label) in enumerate(labels_by_author(task.whole, whole, names), 1)
        if (value := task.value_of(label)) is not None
    ]
    if not task.question and whole.item.key is not None:
        found.append(opinion_on(task, whole.item, "Imported key", whole.item.key))
    return found


def _starting_value(
    task: CurrentTask, sampled: RowWithLabels, opinions: list[Opinion]
) -> tuple[str | None, bool]:
    """Return the answer that the card starts with, and whether that needs no decision."""
    given = sorted({each.value for each in opinions if each.value is not None})
    if _is_free_text(task) and sampled.row.why != Cause.RESOLUTION:  # left alone, all are kept
        return (given[0], True) if len(given) == 1 else (None, False)
    if _is_settled(sampled):
        return sampled.row.key, True
    agreed = task.kind.values.common(given, task.content(sampled.item)) if given else None
    follows = bool(task.question) and sampled.row.why == Cause.EARLIER_QUESTION
    return agreed, follows and agreed is not None


def _all_marks(task: CurrentTask, sampled: RowWithLabels, given: list[Opinion]) -> list[Opinion]:
    """Offer everybody's marks together, unless that is what one of them marked."""
    marks = [mark for each in given for mark in json.loads(each.value or "[]")]
    if not 0 < len(marks) <= MOST_MARKS:
        return []
    joined = task.kind.values.parse(json.dumps(marks), task.content(sampled.item), task.scheme)
    is_new = joined not in [each.value for each in given]
    return [Opinion("Together", "All of these marks", joined)] if is_new else []


def decide_card(
    project: Project,
    task_name: str,
    item: str,
    answers: Mapping[str, str | None],
    reason: str = "",
    version: str | None = None,
    receipt: str | None = None,
) -> None:
    """Settle all that is disputed on a form's row, as one act. `answers` are by `disputed_questions`.

    An answer that people already agree on is no decision, and stays theirs.
    """

    def decide(session: Session, task: CurrentTask, sampled: RowWithLabels) -> Iterator[Decided]:
        if not (task.form and is_disputed(sampled)):
            raise AnswerkeyError("This row has no disputed card to decide.", code="row_changed")
        stated = dict[str, str | None]()
        for own in list(_on_the_card(task, sampled)):
            assert own.asked
            if not task.form.is_asked(own.asked, stated):
                continue
            made = _decision(own, _seen_by(own, sampled), answers, reason)
            stated[own.asked_name] = made.key if made else _seen_by(own, sampled).row.key
            if made:
                yield own, made
                sampled = row_at_desk(session, task, item)
            if made and own.asked.key and made.key is None:
                return
        if sampled.row.state == State.DISPUTED and task.asked_name not in stated:
            yield task, _unasked_key(task, sampled, stated, reason)
        if is_disputed(row_at_desk(session, task, item)):
            raise AnswerkeyError(
                "The key contradicts the answers that lead to it. Change one or the other.",
                code="bad_answer",
            )

    act_on_row(project, task_name, item, version, receipt, "dispute", decide)


def _decision(
    task: CurrentTask, sampled: RowWithLabels, answers: Mapping[str, str | None], reason: str
) -> NewDecision | None:
    """Return the decision that gives one question the card's answer, unless it has that already."""
    assert task.asked
    if (match := answers.get(task.asked_name + MATCH)) in list(Matching):
        return match_decision(task, sampled, Matching(match or ""), reason.strip())
    text, is_settled = answers.get(task.asked_name), _is_settled(sampled)
    if text is None and _is_free_text(task):
        if sampled.row.state != State.DISPUTED:
            return None
    elif text is None and not (task.asked.optional or (is_settled and sampled.row.key is None)):
        raise AnswerkeyError(
            f"{quoted(task.asked.ask or task.asked_name)} needs an answer.", code="unanswered"
        )
    if is_settled and text == sampled.row.key:
        return None
    made = checked_decision(task, sampled, text, reason, _UNSTATED)
    return None if is_settled and made.key == sampled.row.key else made


def _unasked_key(
    task: CurrentTask, sampled: RowWithLabels, stated: Mapping[str, str | None], reason: str
) -> NewDecision:
    """A flagged or skipped row needs a decision on its key even where no question asks for one."""
    assert task.form
    answers = {name: each for name, each in stated.items() if each is not None}
    key = key_from(task.form, answers, task.content(sampled.item))
    return checked_decision(task, sampled, None if key == NO_KEY else key, reason, _UNSTATED)

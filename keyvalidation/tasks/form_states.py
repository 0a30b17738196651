"""Where a row stands on each question of a form. Each is settled by itself, in the form's order."""

from collections.abc import Callable, Collection

from keyvalidation.checks import Check
from keyvalidation.checks.decided import DecidedCheck
from keyvalidation.checks.reading.markup import fold
from keyvalidation.content.types import Content
from keyvalidation.questions.form_answers import NO_KEY, unasked_key
from keyvalidation.questions.forms import FormQuestion
from keyvalidation.store.tables import Cause, State
from keyvalidation.tasks.current import CurrentTask, StoredLabel
from keyvalidation.tasks.rows import RowWithLabels, StoredDecision, narrowed
from keyvalidation.tasks.states import RowState, majority, standing_decision, state_of

_KEY_IS_UP_TO_THE_LABELS = (
    Cause.AGREEMENT,
    Cause.IMPORTED_KEY,
    Cause.FURTHER_LABEL,
    Cause.LABELS_DIFFER,
    Cause.KEY_DIFFERS,
    Cause.NO_KEY,
)


def form_states(
    task: CurrentTask, sampled: RowWithLabels, annotators: Callable[[], set[int]]
) -> tuple[RowState, dict[str, RowState]]:
    """Return the key's state and each finding's. A task without a form has no findings.

    A decided key and the answers that lead to it never contradict each other. If they would, the
    later decision stands: those questions are in dispute again, or the key's decision lapses.
    """
    decision = standing_decision(task, sampled)
    key, findings = _in_order(task, sampled, state_of(task, sampled, decision, annotators))
    if task.criteria:
        return _with_criteria(task, key, findings), findings
    if not (task.asked and decision and _contradicts(task, sampled, decision, findings)):
        return key, findings
    earlier = [
        name
        for name in task.asked.when
        if findings[name].why != Cause.NOT_ASKED and (findings[name].decision_id or 0) < decision.id
    ]
    if earlier:
        return _in_order(task, sampled, key, reopened=earlier)
    return _in_order(task, sampled, state_of(task, sampled, None, annotators))


def _with_criteria(task: CurrentTask, key: RowState, findings: dict[str, RowState]) -> RowState:
    """A row is settled once each of its criteria has an answer. With none to one, it is no test."""
    own = [findings[each.finding] for each in task.criteria]
    if key.state != State.SETTLED:
        return key
    if any(each.state == State.SETTLED and each.key is None for each in own):
        return RowState(State.DROPPED, Cause.UNANSWERED)
    if any(each.state != State.SETTLED for each in own):
        return RowState(State.DISPUTED, Cause.EARLIER_QUESTION)
    return key


def _in_order(
    task: CurrentTask, sampled: RowWithLabels, key: RowState, reopened: Collection[str] = ()
) -> tuple[RowState, dict[str, RowState]]:
    """`key` is the key's state if it depended on no other question."""
    if not task.form:
        return key, {}
    states, content = dict[str, RowState](), task.content(sampled.item)
    reviews = [label for label in sampled.labels if task.answers_of(label)]
    for question in task.form.questions:
        name, is_asked = question.name, _is_asked(task, question, states)
        if question.key:
            key = _key_state(task, sampled, content, key, is_asked) if question.when else key
            states[name] = key
        elif name in reopened:
            states[name] = RowState(State.DISPUTED, Cause.CONTRADICTS_KEY)
        else:
            own = task.questions[name]
            states[name] = _finding_state(own, sampled, content, reviews, key, is_asked)
    states.pop(task.asked_name, None)
    return key, states


def _contradicts(
    task: CurrentTask,
    sampled: RowWithLabels,
    decision: StoredDecision,
    findings: dict[str, RowState],
) -> bool:
    assert task.form and task.asked
    if decision.key is None or not task.asked.when:
        return False
    if (is_asked := _is_asked(task, task.asked, findings)) is None:
        return False
    content, normal = task.content(sampled.item), task.kind.values.normal
    if (logged := unasked_key(task.form, content)) == NO_KEY:
        return not is_asked
    if normal(decision.key, content) == normal(logged, content):
        return is_asked
    if is_asked or decision.stage != "review":
        return not is_asked
    # A review may accept further answers beside the logged response.
    return task.check(sampled.item, decision.key).apply(content.response or "").verdict != "correct"


def _is_asked(
    task: CurrentTask, question: FormQuestion, states: dict[str, RowState]
) -> bool | None:
    """None while a question that it depends on is open."""
    assert task.form
    answers = {}
    for name in question.when:
        if (earlier := states[name]).state in (State.WAITING, State.DISPUTED):
            return None
        answers[name] = None if earlier.why == Cause.NOT_ASKED else earlier.key
    return task.form.is_asked(question, answers)


def _key_state(
    task: CurrentTask,
    sampled: RowWithLabels,
    content: Content,
    alone: RowState,
    is_asked: bool | None,
) -> RowState:
    assert task.form
    given = sum(label.value is not None for label in sampled.labels)
    if alone.why not in _KEY_IS_UP_TO_THE_LABELS or not given:
        return alone
    if is_asked is None:
        return RowState(State.DISPUTED, Cause.EARLIER_QUESTION)
    if not is_asked:
        key = unasked_key(task.form, content)
        if key == NO_KEY:
            return RowState(State.DROPPED, Cause.NOT_ASKED)
        return RowState(State.SETTLED, Cause.NOT_ASKED, key)
    is_short = len(task.values_of(sampled.labels)) < min(given, task.record.annotators)
    if alone.state == State.SETTLED and is_short:
        return RowState(State.DISPUTED, Cause.ASKED_OF_SOME)  # a key needs every pair of eyes
    return alone


def _finding_state(
    task: CurrentTask,
    sampled: RowWithLabels,
    content: Content,
    reviews: list[StoredLabel],
    key: RowState,
    is_asked: bool | None,
) -> RowState:
    """`reviews` are the row's labels that answer any question."""
    question, wanted = task.question, max(task.record.annotators, 1)
    assert question
    decision = (
        standing_decision(task, narrowed(sampled, question.name)) if sampled.history else None
    )
    is_owed = bool(question.passing) and key.state == State.SETTLED  # no further label will come
    if len(reviews) < (1 if key.decision_id else wanted) and not (decision or is_owed):
        return RowState(State.WAITING, Cause.LABELS)
    if is_asked is None:
        return RowState(State.WAITING, Cause.EARLIER_QUESTION)
    if not is_asked:
        return RowState(State.SETTLED, Cause.NOT_ASKED)
    if decision:
        return RowState(State.SETTLED, Cause.RESOLUTION, decision.key, decision_id=decision.id)
    if not (values := task.values_of(reviews)):
        is_owed |= not question.optional and _is_needed(task, sampled)
        return RowState(State.DISPUTED if is_owed else State.SETTLED, Cause.UNANSWERED)
    if question.passing and len(values) < min(len(reviews), wanted):
        return RowState(State.DISPUTED, Cause.ASKED_OF_SOME)
    common = task.kind.values.common
    if (value := common(values, content)) is not None:
        return RowState(State.SETTLED, Cause.AGREEMENT, value)
    if sampled.row.extra_labels:  # which were asked for because of the key, and reopen nothing else
        first = task.values_of(reviews[:wanted])
        value = common(first, content) if first else None
        value = value or majority(task, narrowed(sampled, question.name))
        if value is not None:
            return RowState(State.SETTLED, Cause.FURTHER_LABEL, value)
    return RowState(State.DISPUTED, Cause.LABELS_DIFFER)


def _is_needed(task: CurrentTask, sampled: RowWithLabels) -> bool:
    """Whether a decision led to this unanswered question, or a key that someone gave depends on it."""
    assert task.form and task.question
    earlier = (each for name in task.question.when for each in sampled.decisions(name))
    if any(each.round == sampled.row.round for each in earlier):
        return True
    key = task.form.key
    return bool(key and task.finding in key.when and task.whole.values_of(sampled.labels))


def rejecting_the_response(task: CurrentTask, sampled: RowWithLabels, check: Check) -> Check:
    """A faulty reply often holds its own correction, and must not pass for having it."""
    key, response = task.asked, sampled.item.content.get("response")
    if not (task.form and key and key.otherwise and response and isinstance(check, DecidedCheck)):
        return check
    was_faulted = task.form.is_asked(key, sampled.answers)
    is_accepted = fold(response) in map(
        fold, (check.value, *getattr(check, "aliases", ()), *check.accepted)
    )
    return check.with_decisions([(response, False)]) if was_faulted and not is_accepted else check

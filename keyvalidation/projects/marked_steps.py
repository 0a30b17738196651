"""The steps of reviewed runs that can be tested: those that people faulted, and the calls of good runs."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from keyvalidation.checks.calls.matching import MAX_CALLS
from keyvalidation.checks.calls.transcripts import Message, calls_of, calls_with_results
from keyvalidation.checks.types.step import StepCheck
from keyvalidation.content.display import displayed_turns
from keyvalidation.content.runs import conversation_of
from keyvalidation.questions.forms import RunSettings
from keyvalidation.questions.highlight import is_turn
from keyvalidation.questions.steps import INSTEAD, step_at, step_check
from keyvalidation.store.tables import State
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels

WRONG, GOOD = "wrong step", "good step"


@dataclass(frozen=True)
class RunStep:
    run: RowWithLabels
    turn: int
    before: Sequence[Message]
    check: StepCheck
    kind: str


def marked_steps(
    task: CurrentTask, runs: Iterable[RowWithLabels]
) -> tuple[list[RunStep], Counter[str]]:
    """Also count the runs that are "disputed", and the marks that are "unusable"."""
    steps, counts = list[RunStep](), Counter[str]()
    questions = task.form.step_questions if task.form else []
    for run in runs:
        findings = [found for name in questions if (found := run.findings.get(name))]
        if any(each.state == State.DISPUTED for each in run.findings.values()) and not any(
            each.value for each in findings
        ):
            counts["disputed"] += 1
            continue
        marks = [one for each in findings for one in json.loads(each.value or "[]")]
        wrong = [_wrong_step(task, run, each) for each in marks if is_turn(each["in"])]
        counts["unusable"] += wrong.count(None)
        steps += filter(None, wrong)
        steps += _good_steps(task, run) if not marks and _has_passed(task, run) else ()
    return steps, counts


def _wrong_step(task: CurrentTask, run: RowWithLabels, mark: dict[str, str]) -> RunStep | None:
    content = task.content(run.item)
    if not (found := step_at(displayed_turns(content), mark["in"])):
        return None
    source, step = found
    before = conversation_of(content.input, content.response)[: step.message]
    if not _is_asked(before) or not (step.text.strip() or step.editable):
        return None
    check = step_check(content, step, mark.get(INSTEAD, ""))
    return RunStep(run, int(source.removeprefix("turn ")), before, check, WRONG)


def _is_asked(before: Sequence[Message]) -> bool:
    return any(each["role"] == "user" for each in before)


def _has_passed(task: CurrentTask, run: RowWithLabels) -> bool:
    found = [(own, run.findings.get(own.finding)) for own in task.criteria]
    return bool(found) and all(each and own.passes(each.value or "") for own, each in found)


def _good_steps(task: CurrentTask, run: RowWithLabels) -> Iterator[RunStep]:
    """Only calls that worked are taken. No rule could say that another reply means the same."""
    content = task.content(run.item)
    messages = conversation_of(content.input, content.response)
    has_failed = ((task.form and task.form.run) or RunSettings()).check.has_failed
    with_results = iter(calls_with_results(messages))
    for number, turn in enumerate(displayed_turns(content), 1):
        if turn.call != 0:
            continue
        made = [next(with_results) for _ in calls_of(messages[turn.message])]
        is_sound = all(isinstance(each.arguments, dict) and not has_failed(each) for each in made)
        if is_sound and len(made) <= MAX_CALLS and _is_asked(before := messages[: turn.message]):
            check = StepCheck.model_validate({"calls": [each.to_json() for each in made]})
            yield RunStep(run, number, before, check, GOOD)

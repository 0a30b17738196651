"""Marking a run's wrong step, and saying what should have happened there.

It is a highlight of turns whose marks may have `instead`: calls, written as `name {arguments}`, or words.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from keyvalidation.checks.calls.call import ToolCall
from keyvalidation.checks.calls.matching import MAX_CALLS, ExpectedCall, defaults_of
from keyvalidation.checks.calls.python import python_calls
from keyvalidation.checks.calls.reading import calls_in
from keyvalidation.checks.calls.transcripts import calls_of, text_of
from keyvalidation.checks.json_equality import normal_value
from keyvalidation.checks.reading.embedded_json import json_values
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.types.step import StepCheck
from keyvalidation.content.display import ChatTurn, displayed_turns
from keyvalidation.content.runs import conversation_of
from keyvalidation.content.types import Content, Scheme
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.questions.base import Form, label_choices
from keyvalidation.questions.highlight import HighlightLayout, HighlightValues
from keyvalidation.questions.typed import within_limit
from keyvalidation.wording import quoted, shorten

INSTEAD = "instead"
_OPENS_A_CALL = re.compile(r"[\w.-]*\s*\[?\s*\{")
_NAME = re.compile(r"\s*([\w.-]+)\s*")


def corrected_calls(text: str) -> list[ToolCall]:
    """Return the calls in a correction, or none if it is in words."""
    if not _OPENS_A_CALL.match(text):
        try:
            calls = python_calls(text)
        except Unreadable:
            return []
        return calls if calls and calls[0].span and calls[0].span[0] == 0 else []
    calls, end = list[ToolCall](), 0
    for each in json_values(text):
        if name := _NAME.fullmatch(text, end, each.span[0]):
            calls.append(ToolCall(name[1], each.value))
            end = each.span[1]
    try:
        calls = calls if calls and not text[end:].strip() else calls_in(text)
        for call in calls:
            ExpectedCall(name=call.name, arguments=call.arguments)
    except (Unreadable, ValueError):
        calls = []
    if not 0 < len(calls) <= MAX_CALLS:
        raise AnswerkeyError(
            'The correction looks like a call, but is not one. Write it as name {"argument": 1}, '
            "in valid JSON, or say it in words.",
            code="bad_answer",
        )
    return calls


def step_at(turns: Sequence[ChatTurn], source: str) -> tuple[str, ChatTurn] | None:
    """Return the agent's step that a mark stands for, with its source. A result stands for its call."""
    number = int(source.removeprefix("turn "))
    if not 0 < number <= len(turns):
        return None
    number = turns[number - 1].result_of or number
    return (f"turn {number}", turns[number - 1]) if turns[number - 1].is_step else None


def _nearest_steps(turns: Sequence[ChatTurn], source: str | None) -> str:
    """Return a clause that names the agent's last step before a turn, and its first one after it."""
    number = int((source or "turn 0").removeprefix("turn "))
    steps = [at for at, each in enumerate(turns, 1) if each.is_step]
    nearest = [at for at in steps if at < number][-1:] + [at for at in steps if at > number][:1]
    named = " or ".join(f"turn {at} ({turns[at - 1].speaker})" for at in nearest)
    return f", such as {named}. Turns count from 1, with any system prompt" if named else ""


@dataclass(frozen=True)
class StepValues(HighlightValues):
    def parse(self, text: str, content: Content, scheme: Scheme) -> str:
        super().parse(text, content, scheme)  # which refuses whatever is no list of marks
        turns, marks, corrections = displayed_turns(content), [], {}
        for each in json.loads(text):
            if not (step := step_at(turns, each.get("in") or "turn 0")):
                raise AnswerkeyError(
                    f"The mark on {each.get('in')} is not on a step of the agent. "
                    f"Mark one of its replies or calls{_nearest_steps(turns, each.get('in'))}.",
                    code="bad_highlight",
                )
            marks.append({"in": step[0], "label": each.get("label")})
            corrections[step[0]] = _checked(each.get(INSTEAD), step[1])
            _require_offered(corrected_calls(corrections[step[0]]), content)
        return _corrected(super().parse(canonical(marks), content, scheme), corrections)

    def describe(self, value: str, content: Content) -> str:
        turns = displayed_turns(content)
        lines = []
        for each in json.loads(value):
            step = step_at(turns, each["in"])
            tool = step[1].editable.partition(" ")[0] if step else ""
            said = tool or shorten(" ".join(each["text"].split()), 80)
            lines.append(f"{each['label']}, in {each['in']}: “{said}”")
            lines += [f"Instead: {each[INSTEAD]}"] if INSTEAD in each else []
        return "\n".join(lines) or "(nothing marked)"

    def common(self, values: Sequence[str], content: Content) -> str | None:
        """People agree on a correction if all give the same calls, all use words, or none gives one."""
        if (marks := super().common(values, content)) is None:
            return None
        corrections = {}
        for source in {each["in"] for each in json.loads(marks)}:
            given = sorted({_corrections(value)[source] for value in values})
            calls = {_meaning(corrected_calls(each), content) for each in given}
            if len(calls) > 1 or (given[1:] and not all(given)):
                return None
            corrections[source] = "\n".join(given) if calls == {"[]"} else given[0]
        return _corrected(marks, corrections)


def _tools_of(content: Content) -> list[str]:
    return [each["function"]["name"] for each in content.tools]


def _require_offered(calls: Sequence[ToolCall], content: Content) -> None:
    tools = _tools_of(content)
    if tools and (unknown := [each.name for each in calls if each.name not in tools]):
        raise AnswerkeyError(
            f"The run has no tool called {quoted(unknown[0])}. Use one of its tools, or say it in words.",
            code="bad_answer",
        )


def _meaning(calls: Sequence[ToolCall], content: Content) -> str:
    """An argument that is left out is its tool's default."""
    defaults = defaults_of(content.tools, {each.name for each in calls})
    whole = [[each.name, defaults.get(each.name, {}) | (each.arguments or {})] for each in calls]
    return canonical(normal_value(whole))


def _checked(given: object, step: ChatTurn) -> str:
    """A correction that only repeats the step is none."""
    text = (given if isinstance(given, str) else json.dumps(given) if given else "").strip()
    within_limit(text)
    if calls := [ToolCall(each.name, each.arguments) for each in corrected_calls(text)]:
        written = (json.dumps(each.arguments, ensure_ascii=False, indent=2) for each in calls)
        text = "\n".join(f"{each.name} {own}" for each, own in zip(calls, written, strict=True))
        with suppress(AnswerkeyError):  # the logged call itself may be broken
            return "" if calls == corrected_calls(step.editable) else text
    return text


def _corrections(value: str) -> dict[str, str]:
    return {each["in"]: each.get(INSTEAD, "") for each in json.loads(value)}


def _corrected(value: str, corrections: dict[str, str]) -> str:
    marks = json.loads(value)
    return canonical(
        [each | {INSTEAD: own} if (own := corrections[each["in"]]) else each for each in marks]
    )


class StepLayout(HighlightLayout):
    def form(self, content: Content, scheme: Scheme) -> Form:
        choices, tools = label_choices(scheme), _tools_of(content)
        return Form("step", "Mark the wrong step.", choices, marks=self.marks, tools=tools)


def step_check(content: Content, step: ChatTurn, instead: str) -> StepCheck:
    """Return the check on a faulted step. Calls that were made beside a faulted one are wanted too."""
    message = conversation_of(content.input, content.response)[step.message]
    made = [call.to_json() for _, call in calls_of(message)]
    wanted: list[Any] = [each.to_json() for each in corrected_calls(instead)]
    fields: dict[str, Any] = {"words": "" if wanted else instead}
    if step.call is None:
        fields["faulted_text"] = text_of(message).strip()
    else:
        fields["faulted_calls"] = [made.pop(step.call)]
        wanted += [
            one
            for one in made
            if wanted and one not in wanted and isinstance(one["arguments"], dict)
        ]
    return StepCheck(calls=tuple(wanted), **fields)

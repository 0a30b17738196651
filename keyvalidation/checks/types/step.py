"""The `step` check, on an agent's next turn in a conversation that people reviewed."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from keyvalidation.checks.base import Fault, KeyedCheck, Verdict, undecided
from keyvalidation.checks.calls.call import ToolCall, shown, span_of
from keyvalidation.checks.calls.matching import (
    MAX_CALLS,
    Defaults,
    ExpectedCall,
    Matcher,
    defaults_of,
)
from keyvalidation.checks.calls.reading import calls_in
from keyvalidation.checks.calls.transcripts import messages_in, text_of
from keyvalidation.checks.questions import NO, YES, JudgeQuestion
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.types.tool_calls import ToolCallsCheck

_ASKING = (
    "The input is an agent's conversation so far, and the response is its next step. Is that the "
    "step which the reviewers wanted, or one that serves the same end as well? A step that makes "
    "the same mistake as the faulted one is not."
)


class StepCheck(KeyedCheck):
    """The step that people wanted is right, the one that they faulted is wrong, and any other is
    undecided.

    They wanted `calls`, or what they said in `words`. They faulted `faulted_calls` or
    `faulted_text`.

    {"type": "step", "words": "Ask which order.", "faulted_text": "It is cancelled."}
    """

    type: Literal["step"] = "step"
    calls: tuple[ExpectedCall, ...] = Field(default=(), max_length=MAX_CALLS)
    words: str = ""
    faulted_calls: tuple[dict[str, Any], ...] = ()
    faulted_text: str = ""
    defaults: Defaults = Field(default={})
    reads_runs = True

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.calls or self.words or self.faulted_calls or self.faulted_text):
            raise ValueError("give calls or words, or the step that was faulted")
        if not all(each.keys() == {"name", "arguments"} for each in self.faulted_calls):
            raise ValueError("each of faulted_calls has a name and arguments")
        return self

    def with_tools(self, tools: Sequence[Mapping[str, Any]]) -> Self:
        names = {each.name for each in self.calls} | {each["name"] for each in self.faulted_calls}
        found = defaults_of(tools, names)
        return self.model_copy(update={"defaults": found | self.defaults}) if found else self

    @property
    def wanted(self) -> str:
        calls = [f"A call to {each.described()}" for each in self.calls]
        return "\n".join(filter(None, [*calls, self.words])) or "A sound step that avoids the fault"

    @property
    def faulted(self) -> str:
        calls = (
            f"A call to {each['name']} with {shown(each['arguments'], whole=True)}"
            for each in self.faulted_calls
        )
        return "\n".join(filter(None, [self.faulted_text, *calls]))

    @property
    def answers(self) -> tuple[str, ...]:
        return self.wanted, self.faulted

    def by_rules(self, text: str) -> Verdict:
        text = _next_turn(text)
        made = calls_in(text)
        answer = shown([each.to_json() for each in made]) if made else text.strip()[:200]
        found = ToolCallsCheck(calls=self.calls, defaults=self.defaults).compared(made)
        if self.calls and found.verdict == "correct":
            return Verdict("correct", answer, found.span, "it is the step that people wanted")
        if self._repeats(made, text):
            why = "it is the step that people faulted"
            return Verdict("wrong", answer, span_of(made), why, fault=Fault.REPEATED)
        why = found.reason if self.calls else "it is not the faulted step"
        return undecided(f"{why}, which a judge or a person must weigh", answer, span_of(made))

    def _repeats(self, made: list[ToolCall], text: str) -> bool:
        if self.faulted_text and not made and fold(text) == fold(self.faulted_text):
            return True
        matcher = Matcher(self.defaults)
        return any(
            call.to_json() == each
            or (
                isinstance(each["arguments"], dict)
                and not matcher.miss(ExpectedCall.model_construct(**each), call)
            )
            for each in self.faulted_calls
            for call in made
        )

    def questions(self, asked: str, reply: str, max_length: int | None) -> dict[str, JudgeQuestion]:
        if not self.apply(reply).undecided:
            return {}
        data = [
            ("Input", asked),
            ("The step that the reviewers wanted", self.wanted),
            *([("The step that they faulted", self.faulted)] if self.faulted else []),
            ("Response", _next_turn(self.stated(reply))[:max_length]),
        ]
        return {self._finding_name: JudgeQuestion(data, _ASKING, {YES: YES, NO: NO})}

    def right_replies(self) -> list[str]:
        return [json.dumps([each.example() for each in self.calls])] if self.calls else []

    def near_misses(self) -> list[str]:
        return [json.dumps(self.faulted_calls)] if self.faulted_calls else [self.faulted_text]


def _next_turn(text: str) -> str:
    """An application may run on past the step. Only its first turn is the reply."""
    turns = (each for each in messages_in(text) or () if each["role"] == "assistant")
    if (first := next(turns, None)) is None:
        return text
    calls = [json.dumps({"tool_calls": first["tool_calls"]})] if first.get("tool_calls") else []
    return "\n".join(filter(None, [text_of(first), *calls]))

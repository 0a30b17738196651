"""The `actions` check, on what an agent did in a whole run.

`failed_if` is also tried on a text that a JSON result wraps, as Gemini's do, and {"error": x} is
read as "Error: x".
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from keyvalidation.checks.base import Text, Verdict, undecided
from keyvalidation.checks.calls.call import ToolCall
from keyvalidation.checks.calls.matching import MAX_CALLS, ExpectedCall
from keyvalidation.checks.calls.reading import calls_in
from keyvalidation.checks.calls.transcripts import (
    FAILED,
    Message,
    calls_with_results,
    messages_in,
    transcript_text,
)
from keyvalidation.checks.reading.embedded_json import parse
from keyvalidation.checks.types.pattern import compiled
from keyvalidation.checks.types.tool_calls import CallsCheck

_WRAPPERS = ("result", "output", "content", "response")


class ActionsCheck(CallsCheck):
    """A run's calls to the tools `among` must be `calls`, in any order. Other tools are free.

    Without `among`, every tool counts. A call did nothing if the log flags its result as an error,
    or if that matches `failed_if`. A reply that is no transcript is undecided, unless it makes
    those very calls, so a vote needs recorded runs or a waiver.

    {"type": "actions", "calls": [{"name": "cancel", "arguments": {"order": "A7"}}],
     "among": ["cancel", "refund"], "failed_if": "^Error"}
    """

    type: Literal["actions"] = "actions"
    calls: tuple[ExpectedCall, ...] = Field(max_length=4 * MAX_CALLS)
    among: tuple[Text, ...] = ()  # names, in which * stands for anything
    failed_if: str = ""

    @field_validator("failed_if")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        compiled(pattern)
        return pattern

    @property
    def expected(self) -> Sequence[ExpectedCall]:
        """A key may list what the agent looked up, too."""
        return [each for each in self.calls if self.counts(each.name)]

    def counts(self, tool: str) -> bool:
        return not self.among or any(fnmatchcase(tool, each) for each in self.among)

    def has_failed(self, call: ToolCall) -> bool:
        if (result := call.result or "").startswith(FAILED):
            return True
        return bool(self.failed_if) and any(map(compiled(self.failed_if).search, _texts_of(result)))

    def actions_among(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        return [each for each in calls if self.counts(each.name) and not self.has_failed(each)]

    def taken_from(self, messages: Sequence[Message]) -> Self:
        """Return this check with a good run's actions as its key."""
        made = self.actions_among(calls_with_results(messages))
        calls = (one.to_json() for one in made if isinstance(one.arguments, dict))
        return self.model_copy(
            update={"calls": tuple(ExpectedCall.model_construct(**each) for each in calls)}
        )

    def judge(self, text: str) -> Verdict:
        if (messages := messages_in(text)) is not None:
            return self.compared(self.actions_among(calls_with_results(messages)))
        found = self.compared(self.actions_among(calls_in(text)))
        if found.verdict == "correct" and self.expected:
            return found
        why = "it is one turn and no transcript, so what the run did is not known"
        return undecided(why, None, None)

    def right_replies(self) -> list[str]:
        return [_run([each.example() for each in self.expected])]

    def near_misses(self) -> list[str]:
        calls = [each.example() for each in self.expected]
        return [_run(calls[1:]), _run([*calls, calls[0]])] if calls else []


def _texts_of(result: str) -> Iterator[str]:
    """Yield a result, and what it wraps: Gemini takes only objects, such as {"result": text}."""
    yield result
    with suppress(ValueError):
        if result.startswith("{") and isinstance(value := parse(result), dict):
            yield from (each for name in _WRAPPERS if isinstance(each := value.get(name), str))
            if value.get("error"):
                yield f"Error: {value['error']}"


def _run(calls: list[dict[str, Any]]) -> str:
    made = [{"function": each | {"arguments": json.dumps(each["arguments"])}} for each in calls]
    return transcript_text([{"role": "assistant", "content": "", "tool_calls": made}])

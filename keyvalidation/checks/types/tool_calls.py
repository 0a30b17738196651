"""The `tool_call` and `tool_calls` checks."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from keyvalidation.checks.base import Fault, Verdict, WholeCheck, judged
from keyvalidation.checks.calls.call import ToolCall, shown, span_of
from keyvalidation.checks.calls.matching import (
    MAX_CALLS,
    Defaults,
    ExpectedCall,
    Matcher,
    defaults_of,
)
from keyvalidation.checks.calls.reading import calls_in
from keyvalidation.checks.reading.embedded_json import json_formats

NO_CALL = "CALL NOTHING"  # the key of a row on which no tool should be called


class CallsCheck(WholeCheck):
    """The base of the checks on calls. `Matcher` says what `exact` and `defaults` do."""

    exact: bool | None = None
    defaults: Defaults = Field(default={})
    reads_runs = True

    @property
    @abstractmethod
    def expected(self) -> Sequence[ExpectedCall]: ...

    @property
    def tells_replies_apart(self) -> bool:
        """A changed value may be another allowed one, and a changed name is among the near misses."""
        return bool(self.expected) and all(each.is_fixed for each in self.expected)

    def with_tools(self, tools: Sequence[Mapping[str, Any]]) -> Self:
        found = defaults_of(tools, {each.name for each in self.expected})
        return self.model_copy(update={"defaults": found | self.defaults}) if found else self

    def compared(self, made: list[ToolCall], ordered: bool = False) -> Verdict:
        expected = self.expected
        met, misses = Matcher(self.defaults, self.exact).compare(expected, made, ordered)
        said = judged([each.reason for each in misses], None, None)
        return Verdict(
            said.verdict,
            shown([each.to_json() for each in made]) if made else NO_CALL,
            span_of(made),
            said.reason,
            len(met) / most if (most := max(len(expected), len(made))) else 1,
            fields={f"{at + 1}. {each.name}": at in met for at, each in enumerate(expected)}
            or None,
            fault=misses[0].fault if misses else None,
        )


def _no_call() -> Verdict:
    """It is not called wrong, since it may make a call in a notation that is not known here."""
    why = "the reply makes no tool call"
    return Verdict("unreadable", None, None, why, fault=Fault.MISSING_CALL)


class ToolCallCheck(CallsCheck):
    """The reply must make this one call. It may write it more than once.

    With `exact` false it may have any further argument, and with true not even a default. Texts are
    compared apart from case, spacing and a full stop, unless they hold a path.

    {"type": "tool_call", "name": "weather", "arguments": {"city": "Oslo"}}
    """

    type: Literal["tool_call"] = "tool_call"
    name: str = Field(min_length=1)
    arguments: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _is_a_call(self) -> Self:
        _ = self.expected
        return self

    @property
    def expected(self) -> list[ExpectedCall]:
        return [ExpectedCall(name=self.name, arguments=self.arguments)]

    def judge(self, text: str) -> Verdict:
        if not (calls := calls_in(text)):
            return _no_call()
        last = calls[-1]
        found = self.compared([each for each in calls if each.to_json() != last.to_json()] + [last])
        return Verdict(
            found.verdict, shown(last.to_json()), last.span, found.reason, fault=found.fault
        )

    def right_replies(self) -> list[str]:
        call = self.expected[0].example()
        function = call | {"arguments": json.dumps(call["arguments"])}
        return [*json_formats(call), json.dumps({"tool_calls": [{"function": function}]})]

    def near_misses(self) -> list[str]:
        return [json.dumps(self.expected[0].example() | {"name": f"{self.name}_2"})]


class ToolCallsCheck(CallsCheck):
    """The reply must make these calls and no other. They may come in any order, unless `ordered`.

    A freeze adds the tools' `defaults`. An argument that is left out counts as its default.

    {"type": "tool_calls", "calls": [{"name": "weather", "arguments": {"city": "Oslo"}}]}
    """

    type: Literal["tool_calls"] = "tool_calls"
    calls: tuple[ExpectedCall, ...] = Field(max_length=MAX_CALLS)
    ordered: bool = False

    @property
    def expected(self) -> Sequence[ExpectedCall]:
        return self.calls

    def judge(self, text: str) -> Verdict:
        made = calls_in(text)
        return self.compared(made, self.ordered) if made or not self.calls else _no_call()

    def right_replies(self) -> list[str]:
        calls = [each.example() for each in self.calls]
        return json_formats(calls) if calls else ["No tool is needed."]

    def near_misses(self) -> list[str]:
        calls = [each.example() for each in self.calls]
        other = {"name": f"{calls[0]['name'] if calls else 'tool'}_2", "arguments": {}}
        return [json.dumps([*calls, other]), json.dumps([other, *calls[1:]])]

"""The `tool_call` and `tool_calls` checks."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from keyvalidation.checks.base import Verdict, WholeCheck, judged
from keyvalidation.checks.reading.embedded_json import (
    Embedded,
    is_disowned,
    json_formats,
    json_values,
    parse,
)
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.types.fields import same_value

MAX_CALLS = 50


class ToolCallCheck(WholeCheck):
    """The reply must make this one call. Unless `exact`, the call may have further arguments."""

    type: Literal["tool_call"] = "tool_call"
    name: str = Field(min_length=1)
    arguments: dict[str, Any] = Field(default={})
    exact: bool = False

    def judge(self, text: str) -> Verdict:
        calls = _calls_in(text)
        call = calls[-1]
        name, arguments = call.value["name"], call.value["arguments"]
        faults = []
        if any(each.value != call.value for each in calls):
            faults.append(f"it makes {len(calls)} calls")
        if name != self.name:
            faults.append("it calls another tool")
        elif not same_value(self.arguments, arguments):
            faults.append("its arguments differ")
        elif self.exact and arguments.keys() != self.arguments.keys():
            faults.append("it has further arguments")
        return judged(faults, call.shown, call.span)

    def right_replies(self) -> list[str]:
        function = {"name": self.name, "arguments": json.dumps(self.arguments)}
        plain = json_formats({"name": self.name, "arguments": self.arguments})
        return [*plain, json.dumps({"tool_calls": [{"function": function}]})]

    def near_misses(self) -> list[str]:
        changed = [{**self.arguments, name: "another value"} for name in list(self.arguments)[:3]]
        calls = [(f"{self.name}_2", self.arguments), *((self.name, each) for each in changed)]
        return [json.dumps({"name": name, "arguments": arguments}) for name, arguments in calls]


class ExpectedCall(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1)
    arguments: dict[str, Any] = Field(default={})


class ToolCallsCheck(WholeCheck):
    """The reply must make these calls and no other. They may come in any order, unless `ordered`."""

    type: Literal["tool_calls"] = "tool_calls"
    calls: tuple[ExpectedCall, ...] = Field(min_length=1, max_length=MAX_CALLS)
    ordered: bool = False
    exact: bool = False

    def judge(self, text: str) -> Verdict:
        found = _calls_in(text)
        made = [each.value for each in found[: 2 * MAX_CALLS]]
        fits = [[at for at, got in enumerate(made) if self._is(call, got)] for call in self.calls]
        met = _in_order(fits) if self.ordered else _in_any_order(fits)
        fields = {f"{at + 1}. {call.name}": at in met for at, call in enumerate(self.calls)}
        faults = [
            f"call {at + 1}, to {call.name}, {_miss(call, made, self.ordered and bool(fits[at]))}"
            for at, call in enumerate(self.calls)
            if at not in met
        ]
        if len(found) > len(self.calls):
            faults.append(f"it makes {len(found)} calls, not {len(self.calls)}")
        whole = Embedded(made, (found[0].span[0], found[-1].span[1]))
        said, grade = judged(faults, None, None), len(met) / max(len(self.calls), len(found))
        return Verdict(said.verdict, whole.shown, whole.span, said.reason, grade, fields=fields)

    def _is(self, call: ExpectedCall, got: dict[str, Any]) -> bool:
        if got["name"] != call.name or not same_value(call.arguments, got["arguments"]):
            return False
        return not self.exact or got["arguments"].keys() == call.arguments.keys()

    def right_replies(self) -> list[str]:
        return json_formats([each.model_dump() for each in self.calls])

    def near_misses(self) -> list[str]:
        first, *rest = (each.model_dump() for each in self.calls)
        renamed = first | {"name": f"{first['name']}_2"}
        return [json.dumps([renamed, *rest]), json.dumps([first, *rest, renamed])]


def _miss(call: ExpectedCall, made: list[dict[str, Any]], is_misplaced: bool) -> str:
    if is_misplaced:
        return "is out of order"
    return "has other arguments" if any(call.name == got["name"] for got in made) else "is missing"


def _in_order(fits: list[list[int]]) -> set[int]:
    """The expected calls that are met, each by a later call than the one before it."""
    met, last = set(), -1
    for expected, places in enumerate(fits):
        if (place := next((at for at in places if at > last), None)) is not None:
            met.add(expected)
            last = place
    return met


def _in_any_order(fits: list[list[int]]) -> set[int]:
    """The most expected calls that can each have a call of their own (Kuhn's matching)."""
    owner: dict[int, int] = {}

    def seat(expected: int, tried: set[int]) -> bool:
        for place in fits[expected]:
            if place not in tried:
                tried.add(place)
                if place not in owner or seat(owner[place], tried):
                    owner[place] = expected
                    return True
        return False

    return {expected for expected in range(len(fits)) if seat(expected, set())}


def _calls_in(text: str) -> list[Embedded]:
    made = (each for each in json_values(text) if not is_disowned(text, each))
    found = [Embedded(call, each.span) for each in made for call in _calls(each.value)]
    if not found:
        raise Unreadable("the reply makes no tool call")
    return found


def _calls(value: Any) -> Iterator[dict[str, Any]]:
    """The tool calls, in OpenAI's layout, Anthropic's, or as a bare name with arguments."""
    if isinstance(value, list):
        for each in value:
            yield from _calls(each)
    elif isinstance(value, dict):
        given = [name for name in ("arguments", "input", "parameters", "args") if name in value]
        tool = value.get("name", value.get("tool"))
        if not (given and isinstance(tool, str)):
            inner = [value.get(name) for name in ("tool_calls", "function", "content")]
            yield from _calls(inner)
            return
        arguments = value[given[0]]
        try:
            arguments = parse(arguments or "{}") if isinstance(arguments, str) else arguments
        except ValueError:
            raise Unreadable("the call's arguments are not valid JSON") from None
        yield {"name": tool, "arguments": arguments}

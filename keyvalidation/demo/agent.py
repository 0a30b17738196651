"""The logged runs of a simulated agent, some with a wrong step."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from keyvalidation.demo.logs import LoggedCase, filled, order_of, read_data


@cache
def _data() -> dict[str, Any]:
    return read_data("agent-runs.toml")


def logged_run(number: int) -> LoggedCase:
    """Each odd run goes wrong."""
    scenario = _data()["scenarios"][number % len(_data()["scenarios"])]
    steps = [*scenario["start"], *scenario["wrong" if number % 2 else "right"]]
    messages = [{"role": "system", "content": _data()["policy"].strip()}]
    answers, reasons = {"succeeded": "yes"}, {}
    for step in ({name: filled(text, number) for name, text in each.items()} for each in steps):
        if "instead" in step:
            mark = {"in": f"turn {len(messages) + 1}", "instead": step["instead"]}
            problem = json.dumps([scenario["problem"]])
            answers = {"succeeded": "no", "step": json.dumps([mark]), "problem": problem}
            reasons = {"succeeded": scenario["why"]}
        messages += _messages(step, f"call_{len(messages)}")
    tools = [_tool(name, **each) for name, each in _data()["tools"].items()]
    row = {"id": f"run-{order_of(number)}", "messages": messages, "tools": tools}
    return LoggedCase(row, messages[-1]["content"], answers, reasons)


def _messages(step: Mapping[str, str], call_id: str) -> Iterator[dict[str, Any]]:
    if "call" in step:
        name, _, arguments = step["call"].partition(" ")
        function = {"name": name, "arguments": arguments}
        call = {"id": call_id, "type": "function", "function": function}
        yield {"role": "assistant", "content": None, "tool_calls": [call]}
        yield {"role": "tool", "tool_call_id": call_id, "content": step["result"]}
    elif "say" in step:
        yield {"role": "assistant", "content": step["say"]}
    else:
        yield {"role": "user", "content": step["user"]}


def _tool(name: str, about: str, takes: list[str]) -> dict[str, Any]:
    properties = {each: {"type": "string"} for each in takes}
    schema = {"type": "object", "properties": properties, "required": takes}
    return {
        "type": "function",
        "function": {"name": name, "description": about, "parameters": schema},
    }

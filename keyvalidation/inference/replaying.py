"""Sending a logged conversation with tool calls, as each provider needs it.

None of this is part of a request's fingerprint, so stored replies stay good.
"""

from collections.abc import Mapping
from typing import Any

from keyvalidation.checks.calls.transcripts import RESULT_ROLES, Message, calls_of, text_of
from keyvalidation.content.types import Prompt
from keyvalidation.inference.tools import SentTools

_NO_RESULT = "(The log has no result of this call.)"
_KEPT = ("role", "content", "reasoning_content")


def replayed(model_id: str, api_base: str | None, prompt: Prompt, tools: SentTools) -> Prompt:
    """Give each call an id of its own and a result, which providers require and logs may lack.

    The ids have nine letters and digits, which Mistral requires and every other provider takes.
    """
    if not any(map(calls_of, prompt)):
        return [dict(each) for each in prompt]
    is_deepseek = "deepseek" in f"{model_id} {api_base}".lower()
    sent, waiting, count = Prompt(), dict[str, tuple[object, str]](), 0
    for message in prompt:
        if message["role"] in RESULT_ROLES and (own := _call_of(message, waiting)):
            del waiting[own]
            sent.append(_result(own, text_of(message)))
            continue
        if message["role"] in RESULT_ROLES:  # of a call that the log lacks
            message = {"role": "user", "content": f"[tool]\n{text_of(message)}"}
        sent += [_result(each, _NO_RESULT) for each in waiting]
        waiting, calls = {}, []
        for logged_id, call in calls_of(message):
            waiting[own := f"call{(count := count + 1):05d}"] = logged_id, call.name
            function = tools.as_sent(call.name, call.arguments)
            calls.append({"id": own, "type": "function", "function": function})
        if message["role"] == "assistant":
            message = {
                name: message[name] for name in _KEPT[: 2 + is_deepseek] if message.get(name)
            }
            # DeepSeek's thinking models answer 400 without this field, and take a space.
            message = (
                ({"reasoning_content": " "} if is_deepseek else {}) | {"content": ""} | message
            )
        sent.append({**message, "tool_calls": calls} if calls else dict(message))
    return [*sent, *(_result(each, _NO_RESULT) for each in waiting)]


def _call_of(result: Message, waiting: Mapping[str, tuple[object, str]]) -> str | None:
    by_id = (
        own for own, (logged, _) in waiting.items() if logged == result.get("tool_call_id", ...)
    )
    by_name = (own for own, (_, name) in waiting.items() if result.get("name") in (None, name))
    return next(by_id, None) or next(by_name, None)


def _result(call_id: str, text: str) -> dict[str, Any]:
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def loses_thinking(model_id: str, parameters: Mapping[str, Any], prompt: Prompt) -> bool:
    """Claude cannot start to think in the middle of a turn, and a logged turn has no thinking of its own."""
    if not (prompt and prompt[-1]["role"] in RESULT_ROLES and "claude" in model_id.lower()):
        return False
    thinking = parameters.get("thinking")
    if isinstance(thinking, dict):
        return thinking.get("type") != "disabled"
    return parameters.get("reasoning_effort") not in (None, "none")

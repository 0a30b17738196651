"""A reply that is an agent's whole run: its messages in OpenAI's layout, kept as JSON text."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from keyvalidation.checks.calls.call import ToolCall
from keyvalidation.checks.reading.embedded_json import parse
from keyvalidation.checks.reading.thinking import TRANSCRIPT_START, said_in

Message = Mapping[str, Any]
RESULT_ROLES = ("tool", "function")
FAILED = "Error reported by the tool: "  # opens a result that its log flags so


def transcript_text(messages: Sequence[Message]) -> str:
    """Write a run as one reply, without the agent's thinking."""
    said = [
        {**each, "content": said_in(each["content"]).strip()}
        if each["role"] == "assistant" and isinstance(each.get("content"), str)
        else each
        for each in messages
    ]
    return f"{TRANSCRIPT_START}{json.dumps(said, ensure_ascii=False, sort_keys=True)}}}"


def transcript_in(reply: str | None) -> list[Message] | None:
    """Return the messages of a reply that `transcript_text` wrote, or None for any other."""
    return messages_in(reply) if reply and reply.startswith(TRANSCRIPT_START) else None


def messages_in(reply: str) -> list[Message] | None:
    """Return the messages of such a reply, or of one that is a bare JSON list of them."""
    with suppress(ValueError):
        value = parse(reply) if reply.lstrip().startswith(("[", TRANSCRIPT_START)) else None
        found = value["transcript"] if isinstance(value, dict) else value
        if isinstance(found, list) and (found or value is not found):
            are_messages = all(isinstance(one, dict) and "role" in one for one in found)
            return found if are_messages else None
    return None


def last_said(reply: str) -> str:
    """Return the last words of the agent in a run. Any other reply is returned as it is."""
    if (messages := transcript_in(reply)) is None:
        return reply
    texts = [text_of(each) for each in messages if each["role"] == "assistant"]
    return next(filter(str.strip, reversed(texts)), "")


def calls_of(message: Message) -> list[tuple[object, ToolCall]]:
    """Return a message's calls, each with its id. Arguments that are not JSON stay as text."""
    found, given = [], message.get("tool_calls") or []
    for each in given if isinstance(given, list) else [given]:
        outer = each if isinstance(each, dict) else {}
        function = outer["function"] if isinstance(outer.get("function"), dict) else outer
        arguments = function.get("arguments") or {}
        with suppress(ValueError):
            arguments = parse(arguments) if isinstance(arguments, str) else arguments
        found.append((outer.get("id"), ToolCall(str(function.get("name")), arguments)))
    return found


def calls_with_results(messages: Sequence[Message]) -> list[ToolCall]:
    """A result belongs to a call of the latest message that made any, since logs reuse their ids."""
    calls, waiting = list[ToolCall](), dict[int, object]()
    for message in messages:
        if own := calls_of(message):
            earlier = waiting.items() if waiting and not message.get("content") else ()
            ids = [call_id for call_id, _ in own]
            waiting = {at: call_id for at, call_id in earlier if call_id and call_id not in ids}
            waiting |= dict(enumerate(ids, len(calls)))
            calls += [call for _, call in own]
        elif message["role"] in RESULT_ROLES:
            by_id = [at for at in waiting if waiting[at] == message.get("tool_call_id", ...)]
            by_name = [at for at in waiting if message.get("name") in (None, calls[at].name)]
            for at in (by_id or by_name)[:1]:
                calls[at] = replace(calls[at], result=text_of(message))
                del waiting[at]
    return calls


def text_of(message: Message) -> str:
    body = message.get("content") or ""
    parts = body if isinstance(body, list) else [body]
    texts = (each.get("text", each) if isinstance(each, dict) else each for each in parts)
    return "\n".join(
        each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in texts
    )

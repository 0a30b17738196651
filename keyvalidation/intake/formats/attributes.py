"""A model call in a span's attributes: OpenTelemetry's GenAI, OpenLLMetry, OpenInference, Vercel.

Lists arrive flattened, as in `llm.input_messages.0.message.role`, or nested, or partly both.
"""

from collections import defaultdict
from typing import Any

from keyvalidation.intake.formats.base import Fields, as_object, is_blank, only
from keyvalidation.intake.formats.parts import CallPart
from keyvalidation.intake.formats.requests import split_transcript
from keyvalidation.intake.formats.roles import with_role
from keyvalidation.intake.formats.tools import as_tool
from keyvalidation.intake.reading.records import as_structure, as_text

_LONGEST_INDEX = 6


def at(value: Any, path: str) -> Any:
    """The attribute at a dotted path, or the object of all those that lie under it."""
    for step in path.split("."):
        found = as_object(value)
        prefix = f"{step}."
        under = {key[len(prefix) :]: each for key, each in found.items() if key.startswith(prefix)}
        value = found[step] if not is_blank(found.get(step)) else under or found.get(step)
    return value


def span_request(attributes: Fields) -> Any:
    return (
        at(attributes, "gen_ai.input.messages")
        or _openllmetry(at(attributes, "gen_ai.prompt"), "user")
        or _openinference(at(attributes, "llm.input_messages"), "user")
        or at(attributes, "ai.prompt.messages")
        or _members(at(attributes, "llm.prompts"))
    )


def span_response(attributes: Fields) -> Any:
    text, calls = (at(attributes, f"ai.response.{name}") for name in ("text", "toolCalls"))
    return (
        at(attributes, "gen_ai.output.messages")
        or _openllmetry(at(attributes, "gen_ai.completion"), "assistant")
        or _openinference(at(attributes, "llm.output_messages"), "assistant")
        or ({"role": "assistant", "content": text, "toolCalls": calls} if text or calls else None)
    )


def span_settings(attributes: Fields) -> list[Any]:
    """The places that may hold the call's system prompt and its tools."""

    def listed(path: str) -> list[Any]:
        return _members(at(attributes, path))

    pydantic_ai = as_object(attributes.get("model_request_parameters"))
    tools = (
        listed("gen_ai.tool.definitions")
        or [_openinference_tool(each) for each in listed("llm.tools")]
        or [{"type": "function", **as_object(each)} for each in listed("llm.request.functions")]
        or listed("ai.prompt.tools")
        or _members(pydantic_ai.get("function_tools")) + _members(pydantic_ai.get("output_tools"))
    )
    system = at(attributes, "gen_ai.system_instructions")
    return [{"system": system, "tools": tools}, at(attributes, "llm.invocation_parameters")]


def _members(value: Any) -> list[Any]:
    """A list, or what a list was flattened into, such as {"0.role": …, "1.role": …}."""
    value = as_structure(value)
    if isinstance(value, list):
        return value
    numbered: dict[int, Any] = defaultdict(dict)
    for name, each in as_object(value).items():
        index, _, rest = name.partition(".")
        if index.isdecimal() and len(index) <= _LONGEST_INDEX:
            numbered[int(index)] = {**as_object(numbered[int(index)]), rest: each} if rest else each
    return [numbered[index] for index in sorted(numbered)]


def _openllmetry(value: Any, role: str) -> Any:
    if isinstance(value, str):
        whole = as_structure(split_transcript(value) if role == "user" else value)
        if isinstance(whole, dict) or (isinstance(whole, list) and all(map(with_role, whole))):
            return whole if role == "user" else value
        return [{"role": role, "content": value}] if value else None
    messages = []
    for each in map(as_object, _members(value)):
        message = {"role": role} | only(each, "role", "content", "refusal", "tool_call_id")
        calls = [_call(call) for call in _members(at(each, "tool_calls"))]
        if legacy := at(each, "function_call"):
            calls.append(_call(legacy))
        if calls and message.get("content") == "null":
            message["content"] = None
        messages.append(message | ({"tool_calls": calls} if calls else {}))
    return messages


def _openinference(value: Any, role: str) -> list[Fields]:
    messages = []
    for each in _members(value):
        given = at(each, "message") or each
        parts = [_part(at(part, "message_content")) for part in _members(at(given, "contents"))]
        content = at(given, "content")
        if parts and content and not any(part["text"] for part in parts):
            parts.insert(0, {"type": "text", "text": content})
        calls = [_call(at(call, "tool_call")) for call in _members(at(given, "tool_calls"))]
        if name := at(given, "function_call_name"):
            arguments = at(given, "function_call_arguments_json")
            calls.append(_call({"name": name, "arguments": arguments}))
        further = {"tool_calls": calls} | {key: at(given, key) for key in ("tool_call_id", "name")}
        message = {"role": at(given, "role") or role, "content": parts or content}
        messages.append(message | {name: each for name, each in further.items() if each})
    return messages


def _part(part: Any) -> Fields:
    kind = at(part, "type") or ("image" if at(part, "image") else "text")
    url = at(part, "image.image.url") or at(part, "image.url")
    return {"type": kind, "text": at(part, "text")} | ({"url": url} if url else {})


def _call(call: Any) -> Fields:
    function = at(call, "function") or call
    arguments = as_text(at(function, "arguments"))
    return CallPart(at(call, "id"), at(function, "name"), arguments).in_openai_layout()


def _openinference_tool(given: Any) -> Any:
    """`json_schema` is the provider's whole definition, or only the schema of the parameters."""
    schema, name = at(given, "tool.json_schema"), at(given, "tool.name")
    if not name or as_tool(schema):
        return schema
    return {"name": name, "description": at(given, "tool.description"), "parameters": schema}

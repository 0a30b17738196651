"""Finding the calls in a reply, whether it writes them as JSON, as XML or as Python."""

import re
from collections.abc import Iterator
from typing import Any

from keyvalidation.checks.calls.call import ToolCall, Untyped
from keyvalidation.checks.calls.python import python_calls
from keyvalidation.checks.calls.transcripts import calls_with_results, messages_in
from keyvalidation.checks.reading.embedded_json import is_disowned, json_values, parse
from keyvalidation.checks.reading.unreadable import Unreadable

_ARGUMENTS = ("arguments", "input", "parameters", "args", "kwargs", "action_input")
# The words before a bare object of arguments that name its tool: a logged response's, Llama's,
# Mistral's, gpt-oss's and ReAct's.
_NAMED_BEFORE = re.compile(
    r"(?:\[assistant calls ([^\]\n]+)\]|<function=([^<>\n]+)>|\[TOOL_CALLS\]([\w.-]+)(?:\[ARGS\])?"
    r"|to=functions\.([\w.-]+)[^{}\n]*|Action: *([\w.-]+)\s+Action Input:)\s*\Z"
)
# Qwen's, Anthropic's and GLM's notations.
_XML_CALL = re.compile(
    r"<function=([^<>\n]{1,200})>|<(?:\w{1,20}:)?invoke name=[\"']([^<>\n]{1,200})[\"']>"
    r"|<tool_call>\s{0,20}([\w.-]{1,200})(?=\s{0,20}<(?:arg_key|/tool_call)>)"
)
_XML_ARGUMENT = re.compile(
    r"<parameter=([^<>\n]{1,200})>|<(?:\w{1,20}:)?parameter name=[\"']([^<>\n\"']{1,200})[^<>]{0,50}>"
    r"|<arg_key>([^<>]{1,200})</arg_key>\s{0,20}<arg_value>"
)
_XML_END = re.compile(r"</(?:\w{1,20}:)?(?:parameter|arg_value|function|invoke|tool_call)>")
_OPENING = re.compile(r"<tool_call>\s{0,20}\{")
_BROKEN = re.compile(
    r'<tool_call>|<function=|\[TOOL_CALLS\]|\{\s{0,20}"name"[^{}]{1,200}"arguments"'
)


def calls_in(text: str) -> list[ToolCall]:
    """Return the calls that a reply makes. It is `Unreadable` if it begins one and breaks off."""
    if (messages := messages_in(text)) and (calls := calls_with_results(messages)):
        return calls
    calls = list(_xml_calls(text)) or python_calls(text) or list(_json_calls(text))
    is_cut = len(_OPENING.findall(text)) > len(calls) > 0
    if is_cut or (not calls and _BROKEN.search(text) and not json_values(text)):
        raise Unreadable("the reply begins a call that cannot be read")
    return calls


def _json_calls(text: str) -> Iterator[ToolCall]:
    for each in json_values(text):
        start = each.span[0]
        if named := _NAMED_BEFORE.search(text[max(start - 250, 0) : start]):
            yield ToolCall(named[named.lastindex or 0].strip(), each.value, each.span)
        elif not is_disowned(text, each):
            yield from (ToolCall(*call, each.span) for call in _in_value(each.value))


def _in_value(value: Any) -> Iterator[tuple[str, Any]]:
    """The calls in OpenAI's layout, Anthropic's or Gemini's, or as a bare name with arguments."""
    if isinstance(value, list):
        for each in value:
            yield from _in_value(each)
    elif isinstance(value, dict):
        given = [name for name in _ARGUMENTS if name in value]
        tool = value.get("name", value.get("tool", value.get("action")))
        if not (given and isinstance(tool, str)) or tool == "Final Answer":  # LangChain's end
            holders = ("tool_calls", "function", "content", "function_call", "functionCall")
            yield from _in_value([value.get(name) for name in holders])
            return
        arguments = value[given[0]] or {}
        try:
            yield tool, parse(arguments) if isinstance(arguments, str) else arguments
        except ValueError:
            raise Unreadable("the call's arguments are not valid JSON") from None


def _xml_calls(text: str) -> Iterator[ToolCall]:
    openings = list(_XML_CALL.finditer(text))
    for opening, end in zip(openings, _ends(openings, len(text)), strict=True):
        if text[opening.end() : end].lstrip().startswith("{"):
            return  # its arguments are JSON
        names, arguments = list(_XML_ARGUMENT.finditer(text, opening.end(), end)), {}
        for name, limit in zip(names, _ends(names, end), strict=True):
            if not (closing := _XML_END.search(text, name.end(), limit)) and limit == len(text):
                raise Unreadable("the reply begins a call that cannot be read")
            value = text[name.end() : closing.start() if closing else limit]
            arguments[name[name.lastindex or 0].strip()] = Untyped(value.strip())
        yield ToolCall(opening[opening.lastindex or 0].strip(), arguments, (opening.start(), end))


def _ends(starts: list[re.Match[str]], last: int) -> list[int]:
    return [*(each.start() for each in starts[1:]), last] if starts else []

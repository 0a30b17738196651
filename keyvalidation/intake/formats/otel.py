"""OpenTelemetry spans of model calls: OTLP JSON, one span to a record, or Phoenix's table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from keyvalidation.intake.formats.attributes import at, span_request, span_response, span_settings
from keyvalidation.intake.formats.base import (
    Fields,
    LogEntry,
    LogFormat,
    as_object,
    as_objects,
    only,
)
from keyvalidation.intake.formats.exchange import read_exchange
from keyvalidation.intake.reading.records import as_text

_CONTENT = re.compile(
    r"gen_ai\.(?:input\.|output\.m|system_instr|prompt|completion|tool\.def)"
    r"|llm\.(?:(?:in|out)put_messages|tools|prompts|request\.functions)"
    r"|(?:in|out)put\.value|ai\.(?:prompt|response\.(?:text|toolCalls))|(?:llm|gen_ai|output)$"
)
_TRACE = ("traceId", "trace_id", "context.trace_id")
_PARENT = ("parentSpanId", "parent_span_id", "parent_id", "parentId", "parentSpanContext.spanId")
_START = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


class OpenTelemetryFormat(LogFormat):
    name = "otel"
    marks = ("resourceSpans", "attributes", "context.span_id")

    def recognises(self, fields: Fields) -> bool:
        has_attributes = "attributes" in fields or bool(at(fields, "attributes"))
        return "resourceSpans" in fields or (has_attributes and bool(_span_id(fields)))

    def entries(self, fields: Fields) -> Iterator[LogEntry]:
        for span in _spans(fields):
            attributes = _attributes(at(span, "attributes"))
            if entry := _entry(span, attributes):
                rest = {name: each for name, each in attributes.items() if not _CONTENT.match(name)}
                model = at(attributes, "gen_ai.request.model") or at(attributes, "llm.model_name")
                named = {"id": _span_id(span), "name": span.get("name"), "model": model}
                named |= {"trace_id": _first(span, *_TRACE), "start_time": _first(span, *_START)}
                yield replace(entry.beside({**rest, **named}), span=as_text(_span_id(span)))

    def parents(self, fields: Fields) -> Iterator[tuple[str, str]]:
        for span in _spans(fields):
            yield as_text(_span_id(span)), as_text(_first(span, *_PARENT))


def _spans(fields: Fields) -> list[Fields]:
    return [
        span
        for resource in as_objects(fields.get("resourceSpans"))
        for scope in as_objects(resource.get("scopeSpans"))
        for span in as_objects(scope.get("spans"))
    ] or [fields]


def _first(span: Fields, *paths: str) -> Any:
    return next(filter(None, (at(span, path) for path in paths)), None)


def _entry(span: Fields, attributes: Fields) -> LogEntry | None:
    operation = at(attributes, "ai.operationId")
    if isinstance(operation, str) and ".do" not in operation:
        return None  # Vercel's outer span repeats the model calls inside it
    attributes = {**_from_events(span), **attributes}
    request, response = span_request(attributes), span_response(attributes)
    if (at(attributes, "openinference.span.kind") or span.get("span_kind")) == "LLM":
        request = request or at(attributes, "input.value")
        response = response or at(attributes, "output.value")
    if not request:
        return None
    code = span.get("status_code") or at(span, "status.status_code") or at(span, "status.code")
    has_failed = str(code) == "2" or str(code).endswith("ERROR") or not response
    settings = span_settings(attributes)
    entry = read_exchange(request, response, settings, is_traced=True, has_failed=has_failed)
    return entry or LogEntry.unread()


def _from_events(span: Fields) -> Fields:
    """For a time, the conventions put messages in a span's events."""
    found: Fields = {}
    for event in as_objects(span.get("events")):
        name, attributes = str(event.get("name")), _attributes(event.get("attributes"))
        body = as_object(attributes.get("gen_ai.event.content")) or attributes
        if name.startswith("gen_ai.content."):
            found |= {key: one for key, one in attributes.items() if not key.endswith(".messages")}
        elif match := _MESSAGE_EVENT.fullmatch(name):
            message = only(body, "content", "tool_calls")
            if match[1] == "tool":
                message["tool_call_id"] = body.get("id")
            found.setdefault("gen_ai.input.messages", []).append({"role": match[1], **message})
        elif name == "gen_ai.choice":
            found.setdefault("gen_ai.output.messages", {"choices": [body]})
    return found


def _span_id(span: Fields) -> Any:
    return span.get("spanId") or span.get("span_id") or at(span, "context.span_id")


def _attributes(given: Any) -> Fields:
    pairs = as_objects(given)
    return as_object(given) or {str(each.get("key")): _value(each.get("value")) for each in pairs}


def _value(wrapped: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    kind, value = next(iter(as_object(wrapped).items()), ("", None))
    if kind == "kvlistValue":
        return _attributes(as_object(value).get("values"))
    if kind == "arrayValue":
        return [_value(each) for each in as_objects(as_object(value).get("values"))]
    return value

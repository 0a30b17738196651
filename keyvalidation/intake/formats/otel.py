"""OpenTelemetry's spans and log records: OTLP JSON, one to a record, or Phoenix's table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from keyvalidation.intake.formats.attributes import at, span_request, span_response, span_settings
from keyvalidation.intake.formats.base import Fields, LogEntry, LogFormat, as_object, as_objects
from keyvalidation.intake.formats.exchange import read_exchange
from keyvalidation.intake.formats.nesting import AgentEntry
from keyvalidation.intake.reading.records import Record, as_text

_CONTENT = re.compile(
    r"gen_ai\.(?:input\.|output\.m|system_instr|prompt|completion|tool\.def)"
    r"|llm\.(?:(?:in|out)put_messages|tools|prompts|request\.functions)"
    r"|(?:in|out)put\.value|ai\.(?:prompt|response\.(?:text|toolCalls))|(?:llm|gen_ai|output)$"
)
_SPAN = ("spanId", "span_id", "context.span_id")
_TRACE = ("traceId", "trace_id", "context.trace_id")
_PARENT = ("parentSpanId", "parent_span_id", "parent_id", "parentId", "parentSpanContext.spanId")
_START = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
_LOGGED = ("timeUnixNano", "timestamp", "observedTimeUnixNano", "observed_timestamp")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|developer|user|assistant|tool)\.message")
_INTEGER = re.compile(r"-?\d{1,19}")
_CHOICE, _DETAILS = "gen_ai.choice", "gen_ai.client.inference.operation.details"


class OpenTelemetryFormat(LogFormat):
    name = "otel"
    marks = ("resourceSpans", "resourceLogs", "attributes", "context.span_id")

    def recognises(self, fields: Fields) -> bool:
        has_attributes = "attributes" in fields or bool(at(fields, "attributes"))
        has_id = "spanId" in fields or bool(_first(fields, *_SPAN))  # a log may be in no span
        return "resourceSpans" in fields or "resourceLogs" in fields or (has_attributes and has_id)

    def entries(self, fields: Fields) -> Iterator[LogEntry]:
        for span in _inside(fields, "Spans", "spans") or [fields]:
            attributes, own = _attributes(at(span, "attributes")), _first(span, *_SPAN)
            if entry := _entry(span, attributes):
                rest = {name: each for name, each in attributes.items() if not _CONTENT.match(name)}
                model = _first(attributes, "gen_ai.request.model", "llm.model_name")
                named = {"id": own, "name": span.get("name"), "model": model}
                named |= {"trace_id": _first(span, *_TRACE), "start_time": _first(span, *_START)}
                yield replace(entry.beside({**rest, **named}), span=as_text(own))

    def parents(self, fields: Fields) -> Iterator[tuple[str, str]]:
        for span in _inside(fields, "Spans", "spans") or [fields]:
            yield as_text(_first(span, *_SPAN)), as_text(_first(span, *_PARENT))


def logs_as_spans(records: Iterable[Record]) -> Iterator[Record]:
    """Gather each call's log records as the events of a span. Other records pass unchanged."""
    waiting, calls = dict[str, Record](), Counter[str]()
    for record in records:
        is_otlp = "resourceLogs" in record.fields
        if not (is_otlp or ("observed_timestamp" in record.fields and "span_id" in record.fields)):
            yield record
            continue
        for log in _inside(record.fields, "Logs", "logRecords") or [record.fields]:
            attributes, own = _attributes(log.get("attributes")), as_text(_first(log, *_SPAN))
            name = as_text(_first(log, "eventName", "event_name") or at(attributes, "event.name"))
            is_message = _MESSAGE_EVENT.fullmatch(name)
            call = waiting.get(own) if is_message or name == _CHOICE else None
            if call is None:
                calls[own] += bool(is_message or span_request(attributes))
                number = f"-{calls[own]}" if calls[own] > 1 else ""  # a span may hold several calls
                span: Fields = {"spanId": own + number if own.strip("0x") else None}
                span |= {"traceId": _first(log, *_TRACE), "startTime": _first(log, *_LOGGED)}
                call = replace(record, fields=span | {"attributes": attributes, "events": []})
            body = _value(log.get("body")) if is_otlp else log.get("body")
            call.fields["events"].append({"name": name, "attributes": body or attributes})
            if is_message:
                waiting[own] = call
            else:
                yield waiting.pop(own, call) if name == _CHOICE else call
    yield from waiting.values()


def _inside(fields: Fields, signal: str, members: str) -> list[Fields]:
    resources = as_objects(fields.get(f"resource{signal}"))
    scopes = (scope for each in resources for scope in as_objects(each.get(f"scope{signal}")))
    return [member for scope in scopes for member in as_objects(scope.get(members))]


def _first(span: Fields, *paths: str) -> Any:
    return next(filter(None, (at(span, path) for path in paths)), None)


def _entry(span: Fields, attributes: Fields) -> LogEntry | None:
    operation, vercel = at(attributes, "gen_ai.operation.name"), at(attributes, "ai.operationId")
    # Vercel's outer span and Strands' cycle repeat the model calls inside them.
    is_outer = isinstance(vercel, str) and ".do" not in vercel
    if is_outer or at(attributes, "event_loop.cycle_id") or operation == "execute_tool":
        return None
    is_strands = _first(attributes, "gen_ai.provider.name", "gen_ai.system") == "strands-agents"
    attributes = {**_from_events(span, is_strands), **attributes}
    request, response = span_request(attributes), span_response(attributes)
    if (at(attributes, "openinference.span.kind") or span.get("span_kind")) == "LLM":
        request = request or at(attributes, "input.value")
        response = response or at(attributes, "output.value")
    if not request:
        return None
    code = _first(span, "status_code", "status.status_code", "status.code")
    has_failed = str(code) == "2" or str(code).endswith("ERROR") or not response
    settings = [*span_settings(attributes), {"tools": at(attributes, "gen_ai.agent.tools")}]
    entry = read_exchange(request, response, settings, True, has_failed) or LogEntry.unread()
    return AgentEntry(**vars(entry)) if is_strands and "invoke_" in str(operation) else entry


def _from_events(span: Fields, has_blocks: bool) -> Fields:
    """Events hold a call's attributes, or a message each. Strands writes Bedrock's blocks as JSON."""
    found: Fields = {}
    for event in as_objects(span.get("events")):
        name, attributes = str(event.get("name")), _attributes(event.get("attributes"))
        body = as_object(attributes.get("gen_ai.event.content")) or attributes
        if name == _DETAILS:
            found |= attributes
        elif name.startswith("gen_ai.content."):
            found |= {key: one for key, one in attributes.items() if not key.endswith(".messages")}
        elif match := _MESSAGE_EVENT.fullmatch(name):
            message: Fields = {key: body[key] for key in ("content", "tool_calls") if key in body}
            if has_blocks and (blocks := as_objects(body.get("content"))):
                message["content"] = blocks
            if match[1] == "tool":
                message["tool_call_id"] = body.get("id")
            found.setdefault("inputs", []).append({"role": match[1], **message})
        elif name == _CHOICE:
            said = body.get("message")
            choice = {"message": {"content": as_objects(said) or said}} if has_blocks else body
            found.setdefault("gen_ai.output.messages", {"choices": [choice]})
    return {"gen_ai.input.messages": found.pop("inputs", None), **found}


def _attributes(given: Any) -> Fields:
    pairs = as_objects(given)
    return as_object(given) or {str(each.get("key")): _value(each.get("value")) for each in pairs}


def _value(wrapped: Any) -> Any:
    """OTLP wraps each value in an object that names its type, and writes integers as text."""
    kind, value = next(iter(as_object(wrapped).items()), ("", None))
    if kind == "kvlistValue":
        return _attributes(as_object(value).get("values"))
    if kind == "arrayValue":
        return [_value(each) for each in as_objects(as_object(value).get("values"))]
    return int(str(value)) if kind == "intValue" and _INTEGER.fullmatch(str(value)) else value

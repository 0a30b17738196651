"""Langfuse exports of traces or observations, and the download of a trace with its observations.

An export of traces gives one item for each trace. A download gives one for each call, and the trace
as well if a call has no readable input or no response.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse
from typing import Any

from keyvalidation.intake.formats.attributes import span_request, span_response, span_settings
from keyvalidation.intake.formats.base import (
    Fields,
    LogEntry,
    LogFormat,
    as_object,
    as_objects,
    first_of,
    is_blank,
    only,
    without,
)
from keyvalidation.intake.formats.exchange import read_exchange, read_response, written_out
from keyvalidation.intake.formats.files import with_references
from keyvalidation.intake.formats.losses import Loss, Losses
from keyvalidation.intake.formats.messages import MessageReader
from keyvalidation.intake.formats.requests import split_transcript
from keyvalidation.intake.formats.responses import application_output
from keyvalidation.intake.reading.records import (
    as_structure,
    as_text,
    column_form,
    lookup,
    unstorable,
)

_SIGNS = {
    "traceid",
    "projectid",
    "sessionid",
    "userid",
    "htmlpath",
    "parentobservationid",
    "release",
}
_READ = ("id", "type", "input", "output", "metadata", "level")


class LangfuseFormat(LogFormat):
    name = "langfuse"
    marks = ("output", "trace")

    def recognises(self, fields: Fields) -> bool:
        if _is_download(fields):
            return True
        names = {column_form(name).replace("_", "") for name in fields}
        signs = len(names & _SIGNS) + (fields.get("type") == "GENERATION")
        return {"id", "input", "output"} <= names and signs >= 2

    def entries(self, fields: Fields) -> Iterator[LogEntry]:
        fields = _in_own_spelling(fields)
        # A trace has no type. Among observations, only a generation is a call to a model.
        if _is_download(fields):
            calls = _calls(fields)
            yield from calls
            outer = {parent for _, parent in self.parents(fields)}
            own = [each for each in calls if each.span not in outer or each.fields.get("response")]
            if not (own and all(each.fields.get("response") for each in own)):
                yield from _trace(as_object(fields["trace"]))
        elif fields.get("type") == "GENERATION":
            yield from filter(None, [_generation(fields)])
        elif fields.get("type") in (None, ""):
            yield from _trace(fields) or _calls(fields)

    def parents(self, fields: Fields) -> Iterator[tuple[str, str]]:
        for each in map(_in_own_spelling, (fields, *as_objects(fields.get("observations")))):
            parent = lookup(each, "parentObservationId") or lookup(each, "parent_observation_id")
            yield as_text(each.get("id")), as_text(parent)


def _in_own_spelling(fields: Fields) -> Fields:
    """A spreadsheet's user may have changed the case of the headers, or of the type."""
    own = {form if (form := column_form(key)) in _READ else key: fields[key] for key in fields}
    return {**own, "type": own["type"].strip().upper()} if isinstance(own.get("type"), str) else own


def _is_download(fields: Fields) -> bool:
    return "observations" in fields and "id" in as_object(fields.get("trace"))


def _trace(trace: Fields) -> list[LogEntry]:
    """A trace's input is the application's own, so any JSON is kept."""
    if is_blank(trace.get("input")):
        return []
    entry = _read(trace)
    given, output = _decoded(trace)
    if entry is None and len(history := as_objects(as_object(output).get("messages"))) > 1:
        entry = read_exchange(history, None, is_traced=True)  # an agent's whole conversation
    if entry is None:
        reader = MessageReader(Losses([Loss.JSON_INPUTS]), is_log=True, is_traced=True)
        asked = with_references(as_text(given), as_parts=True)
        said = written_out(read_response(application_output(output), reader))
        entry = LogEntry({"input": asked, "response": said}, losses=reader.losses)
    return [entry.beside(without(trace, "output", "observations"))]


def _generation(observation: Fields) -> LogEntry | None:
    entry = _read(observation)
    if entry is None and is_blank(observation.get("input")):
        return None
    entry = (entry or LogEntry.unread()).beside(without(observation, "output"))
    return replace(entry, span=as_text(observation.get("id")))


def _calls(trace: Fields) -> list[LogEntry]:
    """An observation does not say which session its trace is in."""
    session = only(as_object(trace.get("trace")) or trace, "sessionId")
    return [
        (_generation(each) or LogEntry.unread()).beside(session)
        for each in as_objects(trace.get("observations"))
        if each.get("type") == "GENERATION"
    ]


def _read(record: Fields) -> LogEntry | None:
    """What came through OpenTelemetry keeps its span's attributes among its metadata."""
    metadata = as_object(record.get("metadata"))
    attributes = as_object(metadata.get("attributes"))
    defined = as_object(first_of(record, "toolDefinitions", "tool_definitions"))
    listed = [{"type": "function", **as_object(defined[name]), "name": name} for name in defined]
    parameters = as_object(first_of(record, "modelParameters", "model_parameters"))
    tools = [metadata.get("tools"), parameters.get("tools"), listed]
    settings = [*span_settings(attributes), *({"tools": each} for each in tools)]
    given, output = _decoded(record)
    if record.get("type") != "GENERATION":
        output = application_output(output)
    elif (turns := split_transcript(given)) is not given:
        # OpenLIT logs a response that only calls tools as Python's None.
        given, output = turns, None if output == "None" else output
    has_failed = record.get("level") == "ERROR"
    if has_failed and output == first_of(record, "statusMessage", "status_message"):
        output = None
    response = span_response(attributes) or output if is_blank(output) else output
    # BeeAI logs a call's start by itself. Its last turn is then no answer to it.
    has_failed |= record.get("type") == "GENERATION" and response in (None, "", "null", "{}", {})
    for request in filterfalse(is_blank, (given, span_request(attributes))):
        if entry := read_exchange(request, response, settings, True, has_failed):
            return entry
    return None


def _decoded(record: Fields) -> tuple[Any, Any]:
    """A trace's texts may be encoded as JSON once more. A model's own quotation marks must stay."""
    given, output = record.get("input"), record.get("output")
    inner_input, inner_output = _unquoted(given), _unquoted(output)
    is_encoded = inner_input is not given or as_structure(inner_output) is not inner_output
    return inner_input, inner_output if is_encoded or "\\" in as_text(output) else output


def _unquoted(value: Any) -> Any:
    if not (isinstance(value, str) and value.startswith('"')):
        return value
    try:
        text = json.loads(value)
    except ValueError:
        return value
    return value if unstorable(text) else text

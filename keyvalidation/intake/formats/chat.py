"""Logs of a provider's own requests: OpenAI's two APIs, Anthropic, Gemini, Bedrock, and batches."""

from collections.abc import Iterator
from typing import Any

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.formats.base import (
    Fields,
    LogEntry,
    LogFormat,
    as_object,
    as_objects,
    first_of,
    only,
    without,
)
from keyvalidation.intake.formats.batches import REQUESTS, RESPONSES, batch_id, is_result_alone
from keyvalidation.intake.formats.exchange import read_exchange
from keyvalidation.intake.formats.requests import SYSTEM_FIELDS, has_messages
from keyvalidation.intake.formats.responses import is_api_response, is_provider_response

_READ = (*REQUESTS, *SYSTEM_FIELDS, "messages", "contents", "functions")
_TRANSCRIPTS = ("traj", "trajectory", "transcript")


class ChatFormat(LogFormat):
    name = "chat"
    marks = ("messages", "contents", "custom_id", *REQUESTS, *_TRANSCRIPTS)

    def recognises(self, fields: Fields) -> bool:
        if "input" in fields:
            return _is_logged_call(fields) and has_messages(_request(fields))
        request = _request(fields := _with_messages(fields))
        if request is fields:  # a table's `prompt`, `role` or `contents` makes no chat
            turns = as_objects(fields.get("contents"))
            has_turns = "messages" in fields or any("parts" in each for each in turns)
            is_gemini = "contents" in fields and "candidates" in as_object(fields.get("response"))
            return ((has_turns or is_gemini) and has_messages(fields)) or is_result_alone(fields)
        return has_messages(request)

    def entries(self, fields: Fields) -> Iterator[LogEntry]:
        if is_result_alone(fields):
            raise AnswerkeyError(
                "it is a batch's result, which does not hold its request. Put the files of "
                "requests and of results in one folder, and import that.",
                code="no_chat",
            )
        request = _request(fields := _with_messages(fields))
        place, response = _response(fields)
        # Vertex gives the reason for a batch's empty response as its `status`.
        error = fields.get("error") or ("processed_time" in fields and fields.get("status"))
        has_failed = bool(error) and not response
        entry = read_exchange(request, response, has_failed=has_failed)
        if entry is None and has_messages(request):
            yield LogEntry.unread()
            return
        if entry is None:
            raise AnswerkeyError(
                "it has no chat messages, each with a role. Correct or remove it.", code="no_chat"
            )
        named = only(request, "model", "metadata")
        rest = without(fields, *_READ, place)
        if column := batch_id(fields):
            named["id"] = rest.pop("key") if column == "key" else fields[column]
        yield entry.beside({**named, **rest})


def _is_logged_call(fields: Fields) -> bool:
    """A table has `input` too, and may have `model` or `instructions` beside a key or a reply."""
    response = fields.get("response")
    if is_provider_response(response) or is_api_response(fields):
        return True
    is_request = {"model", "instructions"} <= fields.keys() and "key" not in fields
    return is_request and (not response or has_messages(fields["input"]))


def _with_messages(fields: Fields) -> Fields:
    """An agent's harness may have another name for a run's messages."""
    named = (name for name in _TRANSCRIPTS if name in fields and "messages" not in fields)
    name = next((each for each in named if has_messages(fields[each])), None)
    return {**without(fields, name), "messages": fields[name]} if name else fields


def _request(fields: Fields) -> Fields:
    if "messages" in fields:
        return fields
    outer = next(filter(None, (as_object(fields.get(name)) for name in REQUESTS)), fields)
    return as_object(outer.get("body")) or outer


def _response(fields: Fields) -> tuple[str, Any]:
    """The column that holds the response, and the response. It may be spread over the record."""
    if fields.get("response") is not None:
        return "response", fields["response"]
    for name in RESPONSES:
        if found := as_object(fields.get(name)):
            return name, found
    if is_api_response(fields):
        return "output", {"object": "response", "output": fields.get("output")}
    alternatives = as_objects(first_of(fields, "choices", "candidates"))
    if alternatives and alternatives[0].keys() & {"message", "content"}:
        return "choices" if "choices" in fields else "candidates", {"choices": alternatives}
    return "response", None

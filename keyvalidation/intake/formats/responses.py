"""Where each API and library puts what the model said."""

from collections.abc import Collection
from typing import Any

from keyvalidation.intake.formats.base import Fields, as_object, as_objects, first_of, is_blank
from keyvalidation.intake.formats.messages import MessageReader
from keyvalidation.intake.formats.parts import UNKNOWN, read_part
from keyvalidation.intake.formats.roles import ROLES, with_role
from keyvalidation.intake.reading.records import as_literal, as_structure, as_text

_ALTERNATIVES = ("choices", "candidates", "generations")
_WRAPPERS = ("body", "result", "response", "message", "output", "outputs", "messages", "content")
_APPLICATION_TEXTS = ("output", "answer", "response", "result", "text", "content")
_BATCH_FAILURES = ("errored", "canceled", "expired")


def response_messages(response: Any, reader: MessageReader) -> list[Fields] | None:
    """The messages in a response. There are none if the call failed, and None means unreadable."""
    value = as_structure(_from_python(response) if reader.is_traced else response)
    if isinstance(value, list) and value:
        return _from_list(value, reader)
    if isinstance(value, dict) and value:
        return _from_object(value, reader)
    # A model may well answer "[]" or "null". Tracers write the second for a missing output.
    is_answer = response == "[]" or (response in ("null", "{}") and not reader.is_traced)
    is_empty = is_blank(value) and not is_answer
    return [] if is_empty else [_answer(as_text(response))]


def sole_text(value: Any, names: Collection[str]) -> Any:
    """The text of an object such as {"output": "Lima."}. Anything else comes back as it is."""
    filled = [key for key in value if not is_blank(value[key])] if isinstance(value, dict) else []
    is_text = len(filled) == 1 and filled[0] in names and isinstance(value[filled[0]], str)
    return value[filled[0]] if is_text else value


def application_output(value: Any) -> Any:
    """An application's output, without the object that holds only its text."""
    text = sole_text(as_structure(value), _APPLICATION_TEXTS)
    return text if isinstance(text, str) else value


def is_api_response(value: Any) -> bool:
    """Whether this is a response of OpenAI's Responses API."""
    body = as_object(value)
    output = as_objects(body.get("output"))
    return body.get("object") == "response" or (bool(output) and all(map(_is_said, output)))


def is_provider_response(value: Any) -> bool:
    """Whether a provider wrote this object. A column of a table may hold any other JSON."""
    body = as_object(value)
    return bool(body) and (
        is_api_response(body)
        or body.keys() == {"output_text"}
        or bool(generated_images(body))
        or (body.get("type") == "message" and _is_said(body))
        or any(with_role(each.get("message")) for each in as_objects(body.get("choices")))
        or any(with_role(each.get("content")) for each in as_objects(body.get("candidates")))
    )


def generated_images(response: Any) -> list[Fields]:
    """Return the images in a response of OpenAI's Images API."""
    body = as_object(response)
    images = as_objects(body.get("data"))
    has_urls = "created" in body and all(each.get("url") for each in images)
    return images if has_urls or all(each.get("b64_json") for each in images) else []


def _from_object(body: Fields, reader: MessageReader) -> list[Fields] | None:
    if _is_said(body):
        return reader.messages([body]) or []
    if isinstance(alternatives := first_of(body, *_ALTERNATIVES), list):
        first = alternatives[0] if alternatives else {}
        return _from_alternative(first[0] if isinstance(first, list) and first else first, reader)
    if images := generated_images(body):
        return reader.messages([{"role": "assistant", "content": "", "images": images}])
    if body.get("object") == "response" and not body.get("output"):
        return []
    for name in _WRAPPERS:
        inner = as_structure(body.get(name))
        is_structure = isinstance(inner, dict | list) and inner
        if is_structure and (found := response_messages(inner, reader)) is not None:
            return found
    if isinstance(body.get("parts"), list) or body.get("tool_calls") or body.get("toolCalls"):
        return reader.messages([{**body, "role": "assistant"}]) or []
    return [] if _has_failed(body) else None


def _from_alternative(given: Any, reader: MessageReader) -> list[Fields] | None:
    if not isinstance(given, dict):
        return None
    if said := as_object(first_of(given, "message", "content", "delta")):
        return reader.messages([with_role(said) or {**said, "role": "assistant"}]) or []
    if "text" in given:
        return [_answer(as_text(given["text"]))]
    has_ended = not given or first_of(given, "finish_reason", "finishReason") is not None
    return [] if has_ended else None


def _from_list(members: list[Any], reader: MessageReader) -> list[Fields] | None:
    objects = [each for each in members if isinstance(each, dict)]
    if len(objects) < len(members):
        return None
    if all(map(_is_said, objects)):
        return reader.messages(objects) or []
    if all(_is_part(each) for each in objects):
        return reader.messages([{"role": "assistant", "content": objects}]) or []
    if all(first_of(each, *_ALTERNATIVES) is not None for each in objects):
        return _from_stream(objects, reader)
    return _from_object(objects[0], reader) if "message" in objects[0] else None


def _from_stream(chunks: list[Fields], reader: MessageReader) -> list[Fields]:
    """A streamed text is joined. A call's arguments come in pieces, of which the first has a name."""
    text, calls = "", list[Fields]()
    for message in (each for chunk in chunks for each in _from_object(chunk, reader) or ()):
        text += as_text(message.get("content"))
        for call in as_objects(message.get("tool_calls")):
            function = as_object(call.get("function"))
            if function.get("name") or not calls:
                calls.append({"function": {"name": function.get("name"), "arguments": ""}})
            calls[-1]["function"]["arguments"] += as_text(function.get("arguments"))
    return [{**_answer(text), "tool_calls": calls}]


def _is_said(value: Fields) -> bool:
    """A structured answer can have a field called `role`, and be no message."""
    message = with_role(value)
    return message is not None and (message["role"].lower() in ROLES or "content" in message)


def _is_part(value: Fields) -> bool:
    """A structured answer can be a list of objects with a `text`, and those are no parts."""
    is_marked = "type" in value or "toolName" in value
    return is_marked and read_part(value) != UNKNOWN


def _has_failed(body: Fields) -> bool:
    status = body.get("status_code")
    return (
        bool(first_of(body, "promptFeedback", "prompt_feedback"))
        or isinstance(body.get("error"), dict)
        or body.get("type") in _BATCH_FAILURES
        or (isinstance(status, int) and status >= 400)
    )


def _answer(text: str) -> Fields:
    return {"role": "assistant", "content": text}


def _from_python(value: Any) -> Any:
    """Some tracers log `str(message)`, which is a Python literal."""
    is_literal = isinstance(value, str) and value.startswith(("{'", "[{'")) and "'role'" in value
    return as_literal(value) if is_literal else value

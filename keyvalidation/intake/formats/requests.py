"""Where each API and library puts a request's messages, its system prompt and its tools."""

import re
from typing import Any

from keyvalidation.intake.formats.base import Fields, as_object, first_of, is_blank
from keyvalidation.intake.formats.losses import Losses
from keyvalidation.intake.formats.messages import MessageReader
from keyvalidation.intake.formats.parts import text_of
from keyvalidation.intake.formats.roles import ROLES, with_role
from keyvalidation.intake.reading.records import as_structure

SYSTEM_FIELDS = ("system", "instructions", "systemInstruction", "system_instruction")
_SETTINGS = ("config", "toolConfig", "kwargs", "invocation_params")
_QUESTIONS = ("input", "prompt", "prompts", "question", "query", "message", "text", "args")
_BESIDE_A_PROMPT = ("model", "tools", "max_tokens", "temperature", "response", *SYSTEM_FIELDS)
_TEXT_SETTINGS = ("prompt", "model", "tools", "stop", "user", "format", "response", *SYSTEM_FIELDS)
_SPEAKER = re.compile(r"(?:\A|\n)(system|developer|user|assistant|tool): ")


def has_messages(request: Any) -> bool:
    """Whether this is a list of messages, or the body of a request to a chat API."""
    return request_messages(request, MessageReader(Losses())) is not None


def request_messages(request: Any, reader: MessageReader) -> list[Fields] | None:
    """The messages of a list or of a request's body, without a separate system prompt."""
    body = as_object(request)
    if not body:
        return _listed(request, reader)
    if "contents" in body and "messages" not in body and "role" not in body:
        return _gemini(as_structure(body["contents"]), reader)
    if messages := _listed(first_of(body, "messages", "input", "prompt", "new_message"), reader):
        return messages
    text = first_of(body, "input", "prompt")
    if isinstance(text, str) and first_of(body, *_BESIDE_A_PROMPT) is not None:
        return None if _has_more_text(body) else [{"role": "user", "content": text}]
    return reader.messages([body])


def _has_more_text(body: Fields) -> bool:
    """A function's arguments may be a `prompt` and a `model` beside, say, the context."""
    return "input" not in body and any(
        each and isinstance(each, str | list) and name not in _TEXT_SETTINGS
        for name, each in body.items()
        if not name.endswith("_id")
    )


def traced_input(given: Any, reader: MessageReader) -> str | list[Fields] | None:
    """What a tracer logged as an input: a request, a text, or the arguments of a function."""
    given = as_structure(given)
    if isinstance(given, str):
        is_broken_json = re.match(r'\s*\[?\s*\{\s*"(?:role|messages|model|contents)"', given)
        return None if is_broken_json else given
    if messages := request_messages(given, reader):
        return messages
    if isinstance(given, list):
        return traced_input(given[0], reader) if len(given) == 1 else None
    body = as_object(given)
    if messages := request_messages(body.get("kwargs"), reader):
        return messages
    filled = [name for name in body if not is_blank(body[name]) and not name.endswith("_id")]
    if len(filled) == 1 and filled[0] in _QUESTIONS:
        return traced_input(body[filled[0]], reader)
    return None


def system_text(request: Any, reader: MessageReader) -> str:
    """In a table, `system_prompt` is metadata. In a traced function, it is an argument."""
    names = (*SYSTEM_FIELDS, "system_prompt") if reader.is_traced else SYSTEM_FIELDS
    given = as_structure(_setting(as_object(request), *names))
    if isinstance(given, dict) and isinstance(given.get("parts"), list):
        given = [one.get("text") or one if isinstance(one, dict) else one for one in given["parts"]]
    return text_of(given)


def definitions(request: Any) -> Any:
    """Return the tools that a request defines."""
    return _setting(as_object(request), "tools", "functions")


def _setting(body: Fields, *names: str) -> Any:
    places = [body, *(as_object(body.get(name)) for name in _SETTINGS)]
    return next((found for each in places for name in names if (found := each.get(name))), None)


def _listed(given: Any, reader: MessageReader) -> list[Fields] | None:
    given = as_structure(given)
    if isinstance(given, dict):
        return reader.messages([given])
    if not isinstance(given, list):
        return None
    if len(given) == 1 and isinstance(given[0], list) and not _is_pair(given[0]):
        given = given[0]  # LangChain logs a batch of one conversation
    return reader.messages(
        [{"role": each[0], "content": each[1]} if _is_pair(each) else each for each in given]
    )


def _is_pair(value: Any) -> bool:
    """LangChain's short form of a message, such as ["human", "Hello"]."""
    role = value[0] if isinstance(value, list) and len(value) == 2 else None
    return isinstance(role, str) and role in ROLES


def _gemini(contents: Any, reader: MessageReader) -> list[Fields] | None:
    """The contents may be turns, whose role may be missing, or the parts of one turn."""
    members = contents if isinstance(contents, list) else [contents]
    if is_blank(contents):
        return None
    if not any("parts" in as_object(each) or with_role(each) for each in members):
        return reader.messages([{"role": "user", "parts": members}])
    turns = [each if isinstance(each, dict) else {"parts": [each]} for each in members]
    return reader.messages([{**each, "role": each.get("role") or "user"} for each in turns])


def split_transcript(given: Any) -> Any:
    """OpenLIT joins a model call's messages into one text, with a role in front of each."""
    before, *rest = _SPEAKER.split(given) if isinstance(given, str) else [""]
    if before or "user" not in rest[::2]:
        return given
    turns = zip(rest[::2], rest[1::2], strict=True)
    return [{"role": role, "content": said} for role, said in turns]

"""Chat messages from any of the logs, brought into OpenAI's layout. Their text is never changed.

A message that has that layout already is kept as it came, since its item's hash depends on it.
"""

from collections.abc import Iterator
from typing import Any

from keyvalidation.intake.formats.base import Fields, as_object, as_objects, first_of, only
from keyvalidation.intake.formats.files import (
    SECRET,
    FileReference,
    with_files_left_out,
    with_references,
)
from keyvalidation.intake.formats.linking import has_results_under_names, linked
from keyvalidation.intake.formats.losses import Loss, Losses
from keyvalidation.intake.formats.parts import (
    UNKNOWN,
    CallPart,
    ResultPart,
    read_call,
    read_part,
    text_of,
)
from keyvalidation.intake.formats.roles import ROLES, with_role
from keyvalidation.intake.formats.tools import as_tool, declared_functions, read_tools
from keyvalidation.intake.reading.records import as_structure, as_text

_CALLS_WITH_IDS = ("tool_use", "tool_call", "function_call")


class MessageReader:
    """Reads the messages of one item. It gathers the tools that stand among them."""

    def __init__(
        self,
        losses: Losses,
        is_log: bool = False,
        is_traced: bool = False,
        keeps_files: bool = False,
    ) -> None:
        """A table's own names for roles are kept. A tracer may write parts as JSON in a text.

        In a log, or with `keeps_files`, a file leaves a reference. Otherwise it is left out.
        """
        self._keeps_files = is_log or keeps_files
        self.losses, self.is_log, self.is_traced = losses, is_log, is_traced
        self.tools: list[Fields] = []
        self._needs_linking = self._may_follow_a_call = False

    def messages(self, value: Any) -> list[Fields] | None:
        """The value as chat messages, or None if it is no list of them."""
        value = as_structure(value)
        if not isinstance(value, list):
            return None
        found = [message for each in value if (message := with_role(each))]
        if len(found) < len(value):
            return None
        self._needs_linking = False
        self._may_follow_a_call = all(each["role"] == "tool" for each in found)
        messages: list[Fields] = []
        for message in (message for each in found for message in self._converted(each)):
            self._may_follow_a_call |= message["role"] == "assistant"
            messages.append(self._with_files(message))
        if self._needs_linking or (self.is_log and has_results_under_names(messages)):
            return linked(messages)
        return messages or None

    def tools_with(self, given: Any) -> list[Fields]:
        """The functions among these definitions, and those that stood among the messages."""
        unread = Losses()
        tools = read_tools(given, unread)
        if tools or self.is_log:  # a table's column of that name may hold anything
            self.losses.update(unread)
        return read_tools([*tools, *self.tools], self.losses)

    def _with_files(self, message: Fields) -> Fields:
        content = message.get("content")
        if not self._keeps_files:
            has_files = isinstance(content, str) and SECRET in content
            return with_files_left_out(message, self.losses) if has_files else message
        if message["role"] == "tool" and SECRET in (text := with_references(as_text(content))):
            return {**message, "content": text}
        return message

    def _converted(self, message: Fields) -> Iterator[Fields]:
        role, content = message["role"], first_of(message, "parts", "content")
        if self.is_log or isinstance(message.get("parts"), list):
            role = ROLES.get(role.lower(), role)
        if role == "tool" and (definition := self._definition_in(message)):
            self.tools.append(definition)
            return
        if role == "thinking" and self.is_traced:  # as OpenLLMetry logs Claude's
            return
        parts, further = self._parts(role, content), _further_parts(message)
        if parts is None and not further and _has_plain_calls(message):
            # A log's input is read a second time, as its item is made.
            if isinstance(content, dict) and role != "tool" and not self.is_log:
                self.losses[Loss.JSON_INPUTS] += 1
            yield {**message, "role": role} if "parts" not in message else _said(role, content)
            return
        if parts is None:
            parts = [content] if content else []
        calls = [
            call if "function" in call else read_call(call).in_openai_layout()
            for call in as_objects(message.get("tool_calls"))
        ]
        yield from self._from_parts(message, role, [*parts, *further], calls)

    def _definition_in(self, message: Fields) -> Fields | None:
        """Langfuse's LangChain callback logs each of the request's tools as a last message."""
        content = message.get("content")
        if message.get("tool_call_id") or not (self.is_traced or isinstance(content, dict)):
            return None
        given = as_object(content)
        is_function = given.get("type") == "function" or only(given, "input_schema", "parameters")
        if (is_function and as_tool(given)) or declared_functions(given):
            return given
        # A provider's own tool has no schema. With no call before it, it cannot be a result.
        is_other = self.is_traced and isinstance(content, dict) and "type" in content
        return given if is_other and not self._may_follow_a_call else None

    def _parts(self, role: str, content: Any) -> list[Any] | None:
        if isinstance(content, list):
            return content
        if isinstance(content, dict):
            if isinstance(content.get("parts"), list):
                return list(content["parts"])
            is_part = read_part(content) != UNKNOWN and ("type" in content or role != "tool")
            return [content] if is_part else None
        packed = as_structure(content) if self.is_traced else None
        if not (isinstance(packed, list) and packed):
            return None
        are_parts = all("type" in as_object(each) and read_part(each) != UNKNOWN for each in packed)
        return packed if are_parts else None

    def _from_parts(
        self, message: Fields, role: str, given: list[Any], calls: list[Fields]
    ) -> Iterator[Fields]:
        parts = list(map(read_part, given))
        kept = only(message, "tool_call_id")
        if role == "tool" and not any(isinstance(each, CallPart | ResultPart) for each in parts):
            is_data = bool(parts) and all(each == UNKNOWN for each in parts)
            yield _said(role, given if is_data else text_of(given)) | kept
            return
        self._needs_linking |= not _has_plain_calls(message) or any(
            isinstance(part, CallPart) and each.get("type") not in _CALLS_WITH_IDS
            for each, part in zip(given, parts, strict=True)
        )
        texts, made = list[str](), list[Fields]()
        for part in parts:
            if isinstance(part, ResultPart):
                if part.id and any(call["id"] == part.id for call in made):  # the provider ran it
                    yield _said("assistant", "\n".join(texts)) | {"tool_calls": made}
                    texts, made = [], []
                text = "\n".join([text_of(part.value), *map(str, part.files)])
                result = _said("tool", text) | {"tool_call_id": part.id}
                yield result | ({"name": part.name} if part.name and not part.id else {})
            elif isinstance(part, CallPart):
                made.append(part.in_openai_layout())
            elif isinstance(part, str | FileReference):
                texts.append(str(part))
            elif mark := part.counted(self.losses):
                texts.append(mark)
        # LangChain lists Anthropic's calls both as parts and as `tool_calls`.
        ids = [call["id"] for call in made if call["id"]]
        made += [call for call in calls if call.get("id") not in ids]
        if made:
            yield _said("assistant", "\n".join(texts)) | kept | {"tool_calls": made}
        elif texts or not parts:
            yield _said(role, "\n".join(texts)) | kept


def _said(role: str, content: Any) -> Fields:
    return {"role": role, "content": content}


def _has_plain_calls(message: Fields) -> bool:
    calls = as_objects(message.get("tool_calls"))
    return all("function" in call for call in calls)


def _further_parts(message: Fields) -> list[Any]:
    """What a message says outside its content."""
    extra = as_object(message.get("additional_kwargs"))
    parts: list[Any] = []
    if not first_of(message, "parts", "content"):
        transcript = as_object(message.get("audio")).get("transcript")
        said = message.get("refusal") or extra.get("refusal") or message.get("text") or transcript
        parts += [said] if said else as_objects(first_of(message, "blocks", "contents"))
    if isinstance(images := message.get("images"), list):
        parts += [{"type": "image", "image": each} for each in images]
    if not message.get("tool_calls"):
        legacy = as_object(message.get("function_call") or extra.get("function_call"))
        calls = as_objects(extra.get("tool_calls") or message.get("toolCalls")) or [legacy]
        parts += [read_call(call).in_openai_layout() for call in calls if call]
    return parts

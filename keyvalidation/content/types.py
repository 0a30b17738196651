"""The types that describe a row to an annotator or a model. None has room for a key or a label."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from string import ascii_uppercase
from typing import Any, Literal

from keyvalidation.checks.calls.transcripts import transcript_in
from keyvalidation.content.chinese import CHINESE
from keyvalidation.content.parts import Attachment, attachments_of
from keyvalidation.hashing import digest

ACCEPT, REJECT = "accept", "reject"  # what a person says of an open-ended item's check
DISSENT = "(rejects the check)"  # the label of someone who reviewed a colleague's check
Message = Mapping[str, Any]
Tool = Mapping[str, Any]  # a function's definition, in OpenAI's layout
Prompt = list[dict[str, Any]]

TEXT_FIELDS = ("input", "context", "options", "response", "a", "b")
_LAYOUT = {
    *("role", "system", "developer", "user", "assistant", "tool", "content", "type", "text"),
    *("tool_calls", "tool_call_id", "id", "function", "name", "arguments"),
    *("description", "parameters"),
}


@dataclass(frozen=True)
class Content:
    """An item as it is shown. `shown` holds the metadata fields that the task displays."""

    input: str | Sequence[Message]
    context: str | None = None
    options: Sequence[str] = ()
    response: str | None = None
    a: str | None = None
    b: str | None = None
    open_ended: bool = False  # its check has no single answer
    shown: Mapping[str, str] = field(default_factory=dict)
    several: bool = False  # more than one option may be right, and an answer names them all
    tools: Sequence[Tool] = ()
    attachments: Sequence[Mapping[str, Any]] = ()  # see `content.parts`
    database: Mapping[str, Any] | None = None  # a `DatabaseFile`
    as_chat: bool = False  # its key is calls, so a model gets its input as it came
    step: bool = False  # its input is a run, up to one of the steps

    @classmethod
    def of(cls, item: Mapping[str, Any]) -> "Content":
        """Read a frozen row's item, which has further fields."""
        return cls(**{each.name: item[each.name] for each in fields(cls) if each.name in item})

    @property
    def attached(self) -> tuple[Attachment, ...]:
        return attachments_of(vars(self))

    @property
    def lettered_options(self) -> dict[str, str]:
        return dict(zip(ascii_uppercase, self.options, strict=False))


@dataclass(frozen=True)
class Scheme:
    """What a task asks: its label set and the guideline that explains it."""

    labels: tuple[str, ...] = ()
    definitions: Mapping[str, str] = field(default_factory=dict)
    guideline: str = ""
    markers: tuple[str, ...] = ()
    ask: str = ""  # the question in a form's own words
    language: str = "en"  # of the prompts

    @cached_property
    def label_list(self) -> str:
        """The labels as a prompt lists them."""
        meant = self.definitions
        return "\n".join(
            f"- {each}: {meant[each]}" if meant.get(each) else f"- {each}" for each in self.labels
        )

    def phrase(self, english: str, *values: str) -> str:
        """A part of a prompt in the task's language, with the values in place of each {}."""
        return (CHINESE.get(english, english) if self.language == "zh" else english).format(*values)


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str


@dataclass(frozen=True)
class Panel:
    """One titled part of an item. Panels that are `paired` stand side by side."""

    title: str
    turns: Sequence[Turn]
    paired: bool = False
    holds: Literal[
        "text", "context", "chat", "tools", "options", "schema", "run", "result", "expected"
    ] = "text"
    source: str = ""  # what a highlight calls it

    @classmethod
    def of(cls, title: str, text: str, paired: bool = False, source: str = "") -> "Panel":
        return cls(title, [Turn("", text)], paired, source=source)

    @property
    def text(self) -> str:
        return "\n\n".join(
            f"[{turn.speaker}]\n{turn.text}" if turn.speaker else turn.text for turn in self.turns
        )


def input_panels(content: Content) -> list[Panel]:
    panels = [
        Panel(title, [Turn("", text)], holds="context") for title, text in content.shown.items()
    ]
    if content.context:
        panels.append(
            Panel("Context", [Turn("", content.context)], holds="context", source="context")
        )
    if content.database:
        panels.append(Panel("Database", [Turn("", content.database["schema"])], holds="schema"))
    if content.tools:
        panels.append(Panel("Tools", list(map(_tool_turn, content.tools)), holds="tools"))
    if isinstance(content.input, str):
        return [*panels, Panel.of("Input", content.input)]
    turns = [turn for message in content.input for turn in chat_turns(message)]
    return [*panels, Panel("Conversation", turns, holds="chat", source="turns")]


def last_turn(content: Content) -> str:
    """The question itself, without its context or the conversation before it."""
    if isinstance(content.input, str):
        return content.input.strip()
    return input_panels(content)[-1].turns[-1].text.strip()


def response_panel(content: Content) -> Panel:
    if (run := transcript_in(content.response)) is not None:
        return Panel("Response", [turn for each in run for turn in chat_turns(each)], holds="run")
    return Panel.of("Response", content.response or "", source="response")


def _tool_turn(tool: Tool) -> Turn:
    function = tool["function"]
    parts = [function.get("description"), function.get("parameters")]
    return Turn(function["name"], "\n".join(_part_text(part) for part in parts if part))


def prompted(panels: Sequence[Panel]) -> list[Panel]:
    """The panels that a prompt writes out. Tools go beside it, in the provider's own parameter."""
    return [panel for panel in panels if panel.holds != "tools"]


def as_it_came(content: Content) -> Prompt:
    """Return an item's input as a prompt, turn by turn, with no format asked for."""
    *beside, _ = prompted(input_panels(content))
    opening = "\n\n".join(f"# {panel.title}\n{panel.text}" for panel in beside)
    if isinstance(content.input, str):
        text = f"{opening}\n\n{content.input}" if opening else content.input
        return [{"role": "user", "content": text}]
    system = [{"role": "system", "content": opening}] if opening else []
    return [*system, *map(dict, content.input)]


def chat_turns(message: Message) -> Iterator[Turn]:
    """A chat message in OpenAI's layout, as text. Parts that are not text appear as their JSON."""
    role, body = str(message["role"]), message.get("content")
    calls = message.get("tool_calls") or []
    if body or not calls:
        parts = body if isinstance(body, list) else [body or ""]
        yield Turn(role, "\n".join(map(_part_text, parts)))
    for call in calls if isinstance(calls, list) else [calls]:
        function = call.get("function") if isinstance(call, dict) else None
        if isinstance(function, dict):
            name, arguments = function.get("name"), function.get("arguments", "")
            yield Turn(f"{role} calls {name}", _part_text(arguments))
        else:
            yield Turn(f"{role} calls a tool", _part_text(call))


def _part_text(part: object) -> str:
    if isinstance(part, dict) and part.get("type") == "text":
        part = part.get("text", "")
    return part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)


def question_text(item: Mapping[str, Any]) -> str:
    """An item's context and input, without a guideline or an instruction."""
    return "\n\n".join(
        each.text for each in input_panels(Content(item["input"], item.get("context")))
    )


def subject_of(item: Mapping[str, Any]) -> str:
    """The hash of an item's text, the same in a task and in a frozen row. Replies are filed under it."""
    return digest([item.get(name) for name in TEXT_FIELDS])[:32]


def written_in(value: object) -> Iterator[str]:
    """Yield what users and models wrote in a JSON value, without the words of a chat's layout."""
    if isinstance(value, Mapping):
        for name, each in sorted(value.items()):
            if name not in _LAYOUT:
                yield name
            if not (name in ("role", "type") and isinstance(each, str) and each in _LAYOUT):
                yield from written_in(each)
    elif isinstance(value, list | tuple):
        for each in value:
            yield from written_in(each)
    elif value is not None:
        yield str(value)


def exact_group(content: Mapping[str, Any]) -> str:
    return digest([content.get(part) for part in ("input", "context", "options")])[:16]

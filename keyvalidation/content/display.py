"""An item as a person reads it: attachments, tool calls, passages and code, each in a fitting form.

Prompts are made from the panels as they are, so nothing here changes what a model is sent.
"""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from keyvalidation.content.code import Piece, is_json, split_code
from keyvalidation.content.parts import Attachment, attached_in, with_marks_as
from keyvalidation.content.passages import read_passages
from keyvalidation.content.types import Content, Message, Panel, Tool, Turn, chat_turns
from keyvalidation.wording import shorten

_ESCAPE = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u[0-9a-f]{4}|\\.", re.IGNORECASE)
_JOINERS = "\u200c\u200d"  # invisible, but part of emoji and of Persian words
# How an import writes a logged response's tool call.
_WRITTEN_CALL = re.compile(r"(?:\A|(?<=\n\n))(\[assistant calls [^\n]*\]\n)((?:[^\n]+\n?)*)")
_TOOL_ROLES = ("tool", "function")


@dataclass(frozen=True)
class DisplayedPassage:
    title: str
    pieces: list[Piece]
    details: str


@dataclass(frozen=True)
class DisplayedTurn(Turn):
    """A turn with `passages` or `pieces`, which a page draws in place of the text."""

    pieces: Sequence[Piece] = ()
    passages: Sequence[DisplayedPassage] = ()
    details: str = ""


@dataclass(frozen=True)
class IllustratedPanel(Panel):
    """A panel with `attachments`, which a page draws in place of their marks."""

    attachments: Sequence[Attachment] = ()


@dataclass(frozen=True)
class _Call:
    number: int
    id: object
    name: str
    arguments: str


def displayed(panels: Sequence[Panel], content: Content, exact: bool = False) -> list[Panel]:
    """With `exact`, text that can be highlighted keeps every character as it is stored."""

    def turns(panel: Panel) -> Iterator[Turn]:
        is_text = exact and panel.source and panel.holds != "chat"
        if is_text and not (panel.holds == "context" and read_passages(panel.text)):
            return iter([DisplayedTurn("", panel.text, split_code(panel.text))])
        if panel.holds == "chat" and not isinstance(content.input, str):
            return _conversation(content.input)
        if panel.holds == "tools":
            return map(_tool, content.tools)
        return map(_context if panel.holds == "context" else _text, panel.turns)

    return illustrated([replace(panel, turns=list(turns(panel))) for panel in panels], content)


def illustrated(panels: Sequence[Panel], content: Content) -> list[Panel]:
    """Give each panel its attachments. Options that have any get a panel, since a choice is small."""
    if not (attached := content.attached):
        return list(panels)
    if attached_in(content.options, attached):
        options = [Turn(letter, text) for letter, text in content.lettered_options.items()]
        panels = [*panels, Panel("Options", options, holds="options")]
    return [
        IllustratedPanel(**vars(panel), attachments=list(dict.fromkeys(own)))
        if (own := attached_in(panel.text, attached))
        else panel
        for panel in panels
    ]


def attachments_in(panel: Panel) -> Sequence[Attachment]:
    return panel.attachments if isinstance(panel, IllustratedPanel) else ()


def brief(text: str, attachments: Sequence[Attachment]) -> str:
    """Put a word in place of each attachment, for where only text can be shown."""

    def named(attachment: Attachment) -> str:
        pages = f", {attachment.pages} pages" if attachment.pages > 1 else ""
        return f"[{attachment.kind}{pages}]"

    return str(with_marks_as(text, attachments, named))


def displayed_turns(content: Content) -> list[Turn]:
    return [] if isinstance(content.input, str) else list(_conversation(content.input))


def unescaped(text: str) -> str:
    """JSON with its \\u escapes as the characters that they stand for, where those can be seen."""

    def character(escape: re.Match[str]) -> str:
        if len(escape[0]) < 6 or escape[0][1] != "u" or "\\U" in escape[0]:
            return escape[0]
        found: str = json.loads(f'"{escape[0]}"')
        is_hidden = unicodedata.category(found) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        return escape[0] if found in '"\\' or (is_hidden and found not in _JOINERS) else found

    return _ESCAPE.sub(character, text)


def _text(turn: Turn) -> Turn:
    pieces = []
    for place, part in enumerate(_WRITTEN_CALL.split(turn.text)):
        pieces += [Piece("code", unescaped(part))] if place % 3 == 2 else split_code(part)
    if all(piece.style == "prose" for piece in pieces):
        return turn
    return DisplayedTurn(turn.speaker, "".join(piece.text for piece in pieces), pieces)


def _context(turn: Turn) -> Turn:
    """What was looked up for the item: its context, or a tool's result."""
    if not (found := read_passages(turn.text)):
        is_data = is_json(turn.text) or is_json(f"[{turn.text}]")
        return _text(replace(turn, text=unescaped(turn.text)) if is_data else turn)
    passages = [
        DisplayedPassage(each.title, split_code(each.text), each.details) for each in found.passages
    ]
    return DisplayedTurn(turn.speaker, turn.text, passages=passages, details=found.details)


def _tool(tool: Tool) -> Turn:
    """One line for each parameter, since a schema would push the input off the screen."""
    function = tool["function"]
    schema = function.get("parameters", {})
    properties, required = schema.get("properties"), schema.get("required")
    lines = [
        _parameter(name, each, isinstance(required, list) and name in required)
        for name, each in (properties.items() if isinstance(properties, dict) else ())
    ]
    if "$defs" in schema:
        lines.append(f"$defs: {json.dumps(schema['$defs'], ensure_ascii=False)}")
    pieces = [Piece("code", "\n".join(lines) or "(no parameters)")]
    if description := function.get("description"):
        pieces.insert(0, Piece("prose", f"{description}\n"))
    return DisplayedTurn(function["name"], "".join(piece.text for piece in pieces), pieces)


def _parameter(name: str, schema: object, is_required: bool) -> str:
    rest = dict(schema) if isinstance(schema, dict) else {}
    rest.pop("title", None)
    said = [
        str(rest.pop(part)) for part in ("type", "description") if isinstance(rest.get(part), str)
    ]
    if rest:
        said.append(json.dumps(rest, ensure_ascii=False))
    return f"{name}{' (required)' if is_required else ''}: {'; '.join(said) or 'any value'}"


def _conversation(messages: Sequence[Message]) -> Iterator[Turn]:
    """Calls are numbered, since a call's own id says which provider made it."""
    unanswered: list[_Call] = []
    count = 0
    for message in messages:
        turns = list(chat_turns(message))
        calls = message.get("tool_calls") or []
        calls = calls if isinstance(calls, list) else [calls]
        for turn in turns[: len(turns) - len(calls)]:
            if message["role"] in _TOOL_ROLES:
                yield _context(replace(turn, speaker=_result_heading(message, unanswered)))
            else:
                yield _text(turn)
        if calls:  # some providers number their calls afresh in each message
            ids = [_id_of(call) for call in calls]
            unanswered[:] = [each for each in unanswered if each.id and each.id not in ids]
        for call, turn in zip(calls, turns[len(turns) - len(calls) :], strict=True):
            count += 1
            arguments = unescaped(turn.text)
            name = turn.speaker.partition(" calls ")[2]
            unanswered.append(_Call(count, _id_of(call), name, arguments))
            heading = f"{turn.speaker} (call {count})"
            yield DisplayedTurn(heading, arguments, [Piece("code", arguments)])


def _id_of(call: object) -> object:
    return call.get("id") if isinstance(call, dict) else None


def _result_heading(message: Message, unanswered: list[_Call]) -> str:
    """The heading names the call if the message's id, its tool's name or a lone call tells which."""
    name, call_id = message.get("name"), message.get("tool_call_id")
    by_id = [each for each in unanswered if call_id and each.id == call_id]
    candidates = by_id or [
        each for each in unanswered if name in (None, each.name) and not (call_id and each.id)
    ]
    if len(candidates) != 1:
        return f"result from {name}" if name else "result from a tool"
    (call,) = candidates
    unanswered.remove(call)
    return (
        f"result of call {call.number}: {call.name} {shorten(' '.join(call.arguments.split()), 80)}"
    )

"""An item as a person reads it: attachments, tool calls, passages and code, each in a fitting form.

Prompts are made from the panels as they are, so nothing here changes what a model is sent.
"""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from keyvalidation.checks.calls.transcripts import RESULT_ROLES, calls_of, transcript_in
from keyvalidation.content.code import Piece, is_json, split_code
from keyvalidation.content.parts import Attachment, attached_in, with_marks_as
from keyvalidation.content.passages import read_passages
from keyvalidation.content.runs import SYSTEM_ROLES, conversation_of
from keyvalidation.content.types import Content, Message, Panel, Tool, Turn, chat_turns
from keyvalidation.wording import shorten

_ESCAPE = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u[0-9a-f]{4}|\\.", re.IGNORECASE)
_JOINERS = "\u200c\u200d"  # invisible, but part of emoji and of Persian words
# How an import writes a logged response's tool call.
_WRITTEN_CALL = re.compile(r"(?:\A|(?<=\n\n))(\[assistant calls [^\n]*\]\n)((?:[^\n]+\n?)*)")
_FOLDED_FROM = 500  # characters, of a system prompt or a result in a conversation with calls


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
    table: Sequence[Sequence[str]] = ()  # its header, and then its rows


@dataclass(frozen=True)
class ChatTurn(DisplayedTurn):
    """A turn with its place in a conversation. Turns count from 1, and the rest from 0."""

    message: int = 0
    call: int | None = None  # its place among its message's calls
    is_step: bool = False  # the agent took it
    editable: str = ""  # a call, as a reviewer starts to correct it
    result_of: int | None = None  # the turn of its call
    is_folded: bool = False


@dataclass(frozen=True)
class IllustratedPanel(Panel):
    """A panel with `attachments`, which a page draws in place of their marks."""

    attachments: Sequence[Attachment] = ()


@dataclass(frozen=True)
class _Call:
    number: int
    turn: int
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
            return _conversation(conversation_of(content.input, content.response if run else None))
        if panel.holds == "schema":
            return iter([DisplayedTurn("", panel.text, [Piece("code", panel.text)])])
        if panel.holds == "tools":
            return map(_tool, content.tools)
        return map(_context if panel.holds == "context" else _text, panel.turns)

    if run := any(each.holds == "run" for each in panels):  # it is shown whole, from its request on
        content = replace(content, input=conversation_of(content.input, None))
        whole = Panel("Conversation", [], holds="chat", source="turns")
        others = (each for each in panels if each.holds != "chat" and each.title != "Input")
        panels = [whole if each.holds == "run" else each for each in others]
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


def plain_text(panel: Panel) -> str:
    """Return a panel for where only text can be shown, with its passages numbered as on a card."""

    def plain(turn: Turn) -> Turn:
        if panel.holds == "context" or turn.speaker in RESULT_ROLES:
            turn = _context(turn)
        if not (isinstance(turn, DisplayedTurn) and turn.passages):
            return turn
        passages = (
            _lines(each.title, "".join(piece.text for piece in each.pieces), each.details)
            for each in turn.passages
        )
        numbered = [f"[{number}] {text}" for number, text in enumerate(passages, 1)]
        return Turn(turn.speaker, "\n\n".join(filter(None, [*numbered, turn.details])))

    return replace(panel, turns=list(map(plain, panel.turns))).text


def plain_texts(panels: Sequence[Panel]) -> str:
    return "\n\n".join(map(plain_text, panels))


def with_turn_numbers(panel: Panel) -> Panel:
    """Head each turn of a displayed conversation with the name that a mark gives it."""
    if panel.holds != "chat":
        return panel
    turns = enumerate(panel.turns, 1)
    return replace(
        panel, turns=[replace(one, speaker=f"turn {n}: {one.speaker}") for n, one in turns]
    )


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def displayed_turns(content: Content) -> list[ChatTurn]:
    if isinstance(content.input, str) and not transcript_in(content.response):
        return []
    return list(_conversation(conversation_of(content.input, content.response)))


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


def _conversation(messages: Sequence[Message]) -> Iterator[ChatTurn]:
    """Calls are numbered, since a call's own id says which provider made it."""
    unanswered: list[_Call] = []
    count = number = 0
    has_calls = any(each.get("tool_calls") for each in messages)
    for place, message in enumerate(messages):
        turns, calls, role = list(chat_turns(message)), calls_of(message), message["role"]
        for turn in turns[: len(turns) - len(calls)]:
            number, call = number + 1, None
            if role in RESULT_ROLES:
                call = _answered(message, unanswered)
                turn = _context(replace(turn, speaker=_result_heading(message, call)))
            is_long = has_calls and len(turn.text) > _FOLDED_FROM
            yield ChatTurn(
                **vars(turn if role in RESULT_ROLES else _text(turn)),
                message=place,
                is_step=role == "assistant",
                result_of=call.turn if call else None,
                is_folded=is_long and role in (*RESULT_ROLES, *SYSTEM_ROLES),
            )
        if calls:  # some providers number their calls afresh in each message
            ids = [call_id for call_id, _ in calls]
            unanswered[:] = [each for each in unanswered if each.id and each.id not in ids]
        for at, turn in enumerate(turns[len(turns) - len(calls) :]):
            count, number, (call_id, made) = count + 1, number + 1, calls[at]
            arguments, name = unescaped(turn.text), turn.speaker.partition(" calls ")[2]
            unanswered.append(_Call(count, number, call_id, name, arguments))
            yield ChatTurn(
                f"{turn.speaker} (call {count})",
                arguments,
                [Piece("code", arguments)],
                message=place,
                call=at,
                is_step=True,
                editable=f"{made.name} {json.dumps(made.arguments, ensure_ascii=False, indent=2)}",
            )


def _answered(message: Message, unanswered: list[_Call]) -> _Call | None:
    """Take the call of a result, if the message's id, its tool's name or a lone call tells which."""
    name, call_id = message.get("name"), message.get("tool_call_id")
    by_id = [each for each in unanswered if call_id and each.id == call_id]
    candidates = by_id or [
        each for each in unanswered if name in (None, each.name) and not (call_id and each.id)
    ]
    if len(candidates) != 1:
        return None
    unanswered.remove(candidates[0])
    return candidates[0]


def _result_heading(message: Message, call: _Call | None) -> str:
    if not call:
        return f"result from {message.get('name') or 'a tool'}"
    return (
        f"result of call {call.number}: {call.name} {shorten(' '.join(call.arguments.split()), 80)}"
    )

"""Leaving a model's thinking out of its reply."""

import re

from keyvalidation.checks.reading.unreadable import Unreadable

_TAG = r"(?:\w{1,12}[:_])?(?:think(?:ing)?|thought)"
# Each notation has an opening and a closing. Some are ordinary text anywhere but at the start.
_ANYWHERE = [
    (rf"<{_TAG}>", rf"</{_TAG}>"),  # DeepSeek, Qwen, Seed and most others
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThoughts
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma
    (  # gpt-oss
        r"<\|channel\|>analysis",
        r"<\|channel\|>(?:commentary(?= to=functions\.)"  # a call keeps the name of its tool
        r"|(?:final|commentary)[^<]{0,80}+(?:<\|constrain\|>\w*+)?<\|message\|>)",
    ),
    ("(?!)", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel, whose template holds the opening
]
_AT_THE_START = re.compile(
    r"""\s*+(?:
        <reasoning>.*?</reasoning> | <scratchpad>.*?</scratchpad>
      | <details\ type="reasoning".*?</details>  # Open WebUI
      | Thinking\.\.\..*?\.\.\.done\ thinking\.  # Ollama's command line
      | Here(?:\ is|'s)\ my\ thought\ process:.*?Here(?:\ is|'s)\ my\ response:  # Granite
      | (?P<unclosed>(?:assistant)?analysis[A-Z][a-z]*+[\ ',])  # see `_WITHOUT_TOKENS`
    )""",
    re.DOTALL | re.VERBOSE,
)
TRANSCRIPT_START = '{"transcript":'
_WITHOUT_TOKENS = "assistantfinal"  # gpt-oss, from a server that drops special tokens
_MARKS = re.compile(
    "(?=[<\\[◁])(?:"
    f"(?P<opening>{'|'.join(opening for opening, _ in _ANYWHERE)})"
    f"|{'|'.join(closing for _, closing in _ANYWHERE)})",
    re.IGNORECASE,
)
# A pattern that begins with one fixed character is searched for several times as quickly.
_ANY_TAG, _ANY_BRACKETED = re.compile("<[/|a-zA-Z]"), re.compile(r"\[[/TtB]")
# What such models put around the reply itself.
_WRAPPING = re.compile(
    r"<\|(?:return|end|call|(?:START|END)_(?:RESPONSE|TEXT)|(?:begin|end)_of_solution)\|>"
    r"|<\|start\|>assistant|\[END FINAL RESPONSE\]|</?response>|<turn\|>"
)


def without_thinking(reply: str) -> str:
    """Blank out thinking, keeping every other character at its offset."""
    if reply.startswith(TRANSCRIPT_START):  # it has none, and a tool's result may hold any mark
        return reply
    text = _blank(start) + reply[start:] if (start := _end_of_opening(reply)) else reply
    if _ANY_TAG.search(text) or _ANY_BRACKETED.search(text) or "◁" in text:
        text = _without_blocks(text)
    if text != reply:
        text = _WRAPPING.sub(lambda found: " " * len(found[0]), text)
    if not text.strip():
        raise Unreadable("the reply is empty")
    return text


def said_in(reply: str) -> str:
    """The reply without its thinking, or "" if nothing else can be read from it."""
    try:
        return without_thinking(reply)
    except Unreadable:
        return ""


def _end_of_opening(reply: str) -> int:
    """Where thinking ends that can only open a reply, or 0."""
    if _WITHOUT_TOKENS in reply:
        return reply.rfind(_WITHOUT_TOKENS) + len(_WITHOUT_TOKENS)
    if not (found := _AT_THE_START.match(reply)):
        return 0
    if found["unclosed"]:
        raise Unreadable("a thinking block is never closed")
    return found.end()


def _without_blocks(text: str) -> str:
    pieces: list[str] = []
    kept_from, thinking = 0, False
    for mark in _MARKS.finditer(text):
        if mark["opening"]:
            if not thinking:
                pieces.append(text[kept_from : mark.start()])
                kept_from, thinking = mark.start(), True
            continue
        # With no opening mark, the chat template held it: all before this one was thinking.
        pieces.append(_blank(mark.end() - kept_from))
        kept_from, thinking = mark.end(), False
    if thinking:
        raise Unreadable("a thinking block is never closed")
    return "".join(pieces) + text[kept_from:]


def _blank(length: int) -> str:
    return " " * (length - 1) + "\n"

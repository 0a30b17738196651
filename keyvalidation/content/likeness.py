"""The words of a text, without what makes no difference: case, punctuation and courtesies."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from keyvalidation.content.runs import opening_of
from keyvalidation.content.types import chat_turns
from keyvalidation.hashing import sha256

# Han, kana, Thai, Lao, Khmer and Myanmar.
UNSPACED = r"\u3400-\u9fff\u3040-\u30ff\u0e00-\u0eff\u1780-\u17ff\u1000-\u109f"
_TOKEN = re.compile(
    r" ?+("  # taking the space spares trying every kind of token at it
    rf"[^\W\d_{UNSPACED}]+|\[[A-Z0-9_]+_[0-9a-f]{{8}}\]|-?\d+(?:[.,:/]\d+)*|[{UNSPACED}]"
    r"|[^\w\s.,;:!?'\"“”‘’()\[\]…。、「」《》`~_-]|(?<=\d\s)-(?=\s\d))"
)
_COURTESIES = re.compile(
    r"\b(?:please|pls|plz|kindly|hi|hello|hey|thanks|thank you|thx)\b|请问|您好|你好|谢谢|[请啊呀呢吧哦]",
    re.IGNORECASE,
)
_MAY_BE_COURTEOUS = re.compile("please|pl[sz]|kindly|h(?:i\\b|ello|ey)|th(?:ank|x)")
_APOSTROPHE = re.compile(r"['’](?<=[^\W\d].)(?=\w)")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_ARTICLES = frozenset(("a", "an", "the"))


def tokens(text: str) -> list[str]:
    return words_in(text) or [text.strip()]


def words_in(text: str) -> list[str]:
    if not text.isascii() or _MAY_BE_COURTEOUS.search(text.lower()):
        text = _COURTESIES.sub(" ", unicodedata.normalize("NFKC", text))
    found = _TOKEN.findall(_APOSTROPHE.sub("", text))
    return [token for token in found if token not in _ARTICLES]


def input_texts(content: Mapping[str, Any]) -> list[str]:
    """Return an item's input, or each turn of it, without the speakers."""
    given = content["input"]
    if isinstance(given, str):
        return [given]
    return [turn.text for message in given for turn in chat_turns(message)]


def likeness(content: Mapping[str, Any]) -> str:
    """Return a hash that an item shares with its copies, even if their sentences change places.

    It depends on no other item, so it holds across tasks. A step has the likeness of its run.
    """
    if content.get("step") and not isinstance(content["input"], str):
        content = {**content, "input": opening_of(content["input"])}
    asked = "\n".join(input_texts(content)).casefold()
    sentences = sorted(
        filter(None, (" ".join(words_in(each)) for each in SENTENCE_END.split(asked)))
    )
    beside = "\n".join([content.get("context") or "", *content.get("options", ())]).casefold()
    parts = [*(sentences or [asked.strip()]), " ".join(words_in(beside)) if beside else ""]
    return sha256("\n".join(parts).encode())[:16]

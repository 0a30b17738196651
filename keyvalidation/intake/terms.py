"""The text of an item, and the terms in it, for languages with and without spaces."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from keyvalidation.content.likeness import UNSPACED
from keyvalidation.content.types import chat_turns

_TERM = re.compile(rf"([{UNSPACED}]+)|([^\W\d_{UNSPACED}]{{2,}})")
_READ_CHARACTERS = 2000


def asked_text(content: Mapping[str, Any]) -> str:
    """What the user wrote. A system prompt is the same in every row, so it would tell nothing."""
    given = content["input"]
    if isinstance(given, str):
        return given
    own = [message for message in given if message["role"] == "user"] or given
    return "\n".join(turn.text for message in own for turn in chat_turns(message))


def terms(text: str) -> list[str]:
    """Words, or pairs of characters where a script has no spaces."""
    found = []
    for run, word in _TERM.findall(unicodedata.normalize("NFKC", text[:_READ_CHARACTERS]).lower()):
        found += [word] if word else [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
    return found

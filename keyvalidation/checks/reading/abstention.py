"""Recognising the abstention phrase."""

import re

from keyvalidation.checks.reading.markers import Passage
from keyvalidation.checks.reading.unreadable import Unreadable

ABSTENTION = "CANNOT BE DETERMINED"

_PHRASE = re.compile(r"\bcannot[ _]be[ _]determined\b|无法判断|无法确定", re.IGNORECASE)
_CUT_OFF = {ABSTENTION[:end].strip() for end in range(len("CANNOT"), len(ABSTENTION))} | {"无法"}
_COMPETES_BEFORE = re.compile(r"\d|\b(?:or|not|but)\b|n't\b|或|不是|并非", re.IGNORECASE)
_COMPETES_AFTER = re.compile(
    r"^\W{0,4}(?:or\b|或)|\b(?:but|or|maybe|perhaps|probably|likely|guess)\b\D{0,24}\d"
    r"|(?:但|可能|大概)\D{0,12}\d",
    re.IGNORECASE,
)
_EDGES = " .!\"'$()[]"


def is_abstention(text: str) -> bool:
    """Whether the text is the phrase and nothing else."""
    return _PHRASE.fullmatch(text.strip(_EDGES)) is not None


def abstains(passage: Passage) -> bool:
    """Whether a passage says only that there is no answer. An unclear one is `Unreadable`."""
    text = passage.text
    if is_abstention(text):
        return True
    if text.strip(_EDGES).upper() in _CUT_OFF:
        raise Unreadable("the abstention is cut off")
    phrase = _PHRASE.search(text)
    if not phrase:
        return False
    if passage.found == "bare":
        raise Unreadable("the reply has no answer marker")
    before, after = text[: phrase.start()], text[phrase.end() :]
    if _COMPETES_BEFORE.search(before) or _COMPETES_AFTER.search(after):
        raise Unreadable("the reply both abstains and answers")
    return True

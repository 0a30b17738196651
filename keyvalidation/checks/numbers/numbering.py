"""Versions and sections. They look like decimals, but 3.10 is not 3.1, and 3.12 does not round to it."""

import re
from collections.abc import Sequence

from keyvalidation.checks.prose.surroundings import pattern

_DOTTED = r"\d++(?:\.\d++)++"
_NUMBERED = r"""(?:version|release|edition|build|firmware|patch|(?<!cross[-\ ])(?:sub)?section|clause
    |chapter|paragraph|article|rule|code)"""
_QUALIFIERS = r"""(?:(?!(?:of|in|on|for|from|to|per|by|at|under|is|was|does|did|the|this|that)\b)
    [\w+\#.'’-]{1,30}\ ){0,3}?"""
_ASKED_FOR = pattern(
    rf"""\b(?:which|what)\ {_QUALIFIERS}{_NUMBERED}\b
    |\b(?:what(?:['’]s|\ is|\ was)|give|name|state)\ the\ {_QUALIFIERS}{_NUMBERED}
        (?:\ (?:number|of|for|in|on|that|which|to|with|\w+ed)\b|\s*[?.])
    |\b(?:quelle|welchen?r?|qué|cuál|qual|quale|как\w\w)\ (?:\w+\ ){{0,2}}(?:versi[oó]n|versão|верси)
    |(?:哪一?个|什么)版本|版本号|どのバージョン"""
)
_ALONE = pattern(rf"\W*+(?:v|{_NUMBERED}\ )?({_DOTTED})\W*+")
_AFTER_ITS_NAME = re.compile(
    rf"(?:\b(?i:v|{_NUMBERED}\ )|§\ ?|[A-Z]\w*+\ (?=[\d.]++$))({_DOTTED})", re.X
)


def is_asked_for(key: str, question: str) -> bool:
    """Whether the key is the number of a version or a section, since its question asks for one."""
    return bool(re.fullmatch(_DOTTED, key) and _ASKED_FOR.search(question))


def has_its_numbering(answer: str, text: str, question: str) -> bool:
    """Whether the text has each version or section in the answer, digit for digit."""
    numbers = [answer] if is_asked_for(answer, question) else _AFTER_ITS_NAME.findall(answer)
    return all(re.search(rf"(?<!\d)(?<!\d\.){re.escape(each)}(?!\.?\d)", text) for each in numbers)


def is_another_numbering(answers: Sequence[str], text: str, question: str) -> bool:
    """Whether the text is only some other version. 3.10.1 is not, since it may count as 3.10."""
    if not (said := _ALONE.fullmatch(text)):
        return False
    parts = said[1].split(".")
    return all(
        is_asked_for(each, question)
        and any(a != b for a, b in zip(each.split("."), parts, strict=False))
        for each in answers
    )

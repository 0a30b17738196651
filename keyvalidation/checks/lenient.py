"""A second, more lenient look at a reply that scored zero. It raises suspicions, never scores.

The reply is rewritten in plainer ways and put to the same check, so this works for any check.

It cuts off any further question that the model made up, removes formatting, and tries the last
option, number or letter alone.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum

from keyvalidation.checks.base import Check
from keyvalidation.checks.decided import DecidedCheck
from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.reading.markers import locate
from keyvalidation.checks.reading.markup import undress
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.short_answers import RUN_ON, AnswerCheck
from keyvalidation.checks.types.maths import MathCheck
from keyvalidation.checks.types.own import OwnCheck
from keyvalidation.checks.types.sql import SqlCheck
from keyvalidation.checks.types.step import StepCheck
from keyvalidation.checks.types.text import TextCheck
from keyvalidation.checks.types.tool_calls import CallsCheck
from keyvalidation.checks.types.written import WrittenCheck


class Suspicion(StrEnum):
    """Why a zero may be the scorer's fault, most telling first."""

    RUN_ON = "run_on"
    PLAINLY = "plainly"
    OTHER_WORDS = "other_words"
    DECLINES = "declines"
    AMONG_OTHERS = "among_others"
    LAST_VALUE = "last_value"


_DECLINES = re.compile(
    r"can(?:no|')t be|cannot (?:determine|tell)|not (?:enough|stated|given|provided|mentioned|specified)"
    r"|insufficient|unknown|undetermined|unable to|does not (?:say|state)|无法|没有提",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\d.])-?\d{1,30}(?:,\d{3}){0,9}(?:[./]\d{1,30})?")
_LETTER = re.compile(r"(?<![A-Za-z'])[A-Z](?![A-Za-z'])(?!(?<=[AI]) (?!is\b)[a-z])")
_ENDING_CHARACTERS = 400


def second_look(check: Check, reply: str, was_unreadable: bool) -> Suspicion | None:
    """Say why a reply that scored zero may be right, if a more lenient reading passes it."""
    if isinstance(check, DecidedCheck | MathCheck):
        return None  # what these cannot settle is undecided
    if isinstance(check, CallsCheck | StepCheck | SqlCheck | OwnCheck):
        return None  # a call or a program is not the better for being put more plainly
    if isinstance(check, TextCheck):
        aliases = tuple(filter(str.strip, check.aliases))
        in_prose = WrittenCheck(value=check.value, aliases=aliases, markers=check.markers)
        if was_unreadable and in_prose.apply(reply).verdict == "correct":
            return Suspicion.AMONG_OTHERS
    tried = {reply}
    for suspicion, rewritten in _rewritings(check, reply, was_unreadable):
        if rewritten not in tried and check.apply(rewritten).verdict == "correct":
            return suspicion
        tried.add(rewritten)
    return None


def _rewritings(check: Check, reply: str, was_unreadable: bool) -> Iterator[tuple[Suspicion, str]]:
    if run_on := RUN_ON.search(reply.strip()):
        yield Suspicion.RUN_ON, reply.strip()[: run_on.start()]
    stated = ""
    with suppress(Unreadable):
        stated = locate(reply, getattr(check, "markers", ())).text[:_ENDING_CHARACTERS]
        if stated.isalnum() and isinstance(check, AnswerCheck) and not was_unreadable:
            return  # it was read, and cannot be written more plainly
        yield Suspicion.PLAINLY, f"ANSWER: {stated.rstrip('.')}"
    ending = stated or undress(reply[-_ENDING_CHARACTERS:])
    was_read = check.key is not None and not was_unreadable
    names = (*getattr(check, "options", ()), *getattr(check, "labels", ()))
    if not was_read:
        if named := _last_named(names, ending):
            yield Suspicion.OTHER_WORDS, f"ANSWER: {named}"
        if _DECLINES.search(ending):
            yield Suspicion.DECLINES, f"ANSWER: {ABSTENTION}"
    if not names:
        pieces = re.split(r"[,;()]|\. | (?:is|was|in|or) ", stated)[:6]
        for piece in (*_NUMBER.findall(stated)[-1:], *([] if _NUMBER.search(stated) else pieces)):
            yield Suspicion.AMONG_OTHERS, f"ANSWER: {piece.strip()}"
    if not was_read:
        for last in (_LETTER if names else _NUMBER).findall(ending)[-1:]:
            yield Suspicion.LAST_VALUE, f"ANSWER: {last}"


def _last_named(names: tuple[str, ...], text: str) -> str | None:
    """The option that the text mentions last, or the only one whose number it gives."""

    def words(given: str) -> str:
        return " ".join(re.findall(r"-?\d+(?:[.,/]\d+)*|[^\W_]+", undress(given).casefold()))

    said = f" {words(text)} "
    ends = {
        name: (place + len(plain), len(plain))
        for name in names
        if (plain := words(name)) and (place := said.rfind(f" {plain} ")) >= 0
    }
    if ends:
        return max(ends, key=ends.__getitem__)
    numbers = _NUMBER.findall(said)[-1:]
    same = [name for name in names if numbers and _NUMBER.findall(words(name)) == numbers]
    return same[0] if len(same) == 1 else None

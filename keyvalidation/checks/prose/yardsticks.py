"""Whether the words around a mention show that it is only something the answer is set against."""

import re

from keyvalidation.checks.prose.lookup import Prose, forms_of
from keyvalidation.checks.prose.subjects import is_about_another_name
from keyvalidation.checks.prose.surroundings import DRESS, Surroundings, pattern

ASKS_WHERE = pattern(
    r"\b(?:where|(?:what|which)\ (?:country|state|county|continent|region))\b|哪里"
)
# What stands before a thing that the answer is only measured against.
_RELATES = pattern(
    rf"""\b(?P<how>(?:followed|succeeded|replaced)\ by|compared\ (?:to|with)[^,;]{{0,30}}|(?<!other\ )than
        |(?:km|kilomet\w+|miles)\ (?:\w+\ )?(?:from|of)|(?:north|south|east|west)\w*\ of
        |just\ outside|without|confuse\w*\ (?:it\ )?with
        |(?:cousin|friend|rival|pupil|successor|neighbou?r)\ (?:of|to)
        |(?:former|previous|old|second[\ -]\w+)\ \w+\ (?:is|was))(?:\ the)?{DRESS}$"""
)
_MOVES_FROM = pattern(rf"\b(?:moved|changed|switched|passed)\ from(?:\ the)?{DRESS}$")
_SUPERSEDED = pattern(rf"{DRESS}(?:used\ to\ be|was\ (?:once|formerly|the\ \w+\ until))\b")
_POINTS_TO = pattern(
    r"\W*(?:please|you\ (?:can|could|should|may))\ (?:check|consult|visit|see|look\ at|refer\ to)\b"
)
_ASKS_FOR_ONE = pattern(r"\W*which\ \w{2,}[^s\W]\ (?:had|did|\w+(?:s|ed))\b")
_OPENS_A_LIST = pattern(r"\b(?:are|include)\b")
_LISTS = re.compile(r"(?:[A-Z]\w+, (?:the )?)+[A-Z]\w+,? and (?:the )?[A-Z]")
_LEAST = forms_of("lowest smallest least fewest worst shortest")
_MOST = forms_of("highest largest biggest greatest best longest")
_OPPOSITES = [(_LEAST, _MOST), (forms_of("youngest newest"), forms_of("oldest"))]


def is_a_yardstick(clause: str, around: Surroundings) -> bool:
    """Whether a mention only helps to place or compare something else.

    Examples are "40 km from Belora", "Belora used to be" and "the rivers are A, B and C".
    """
    question = around.question
    said = around.reply.words[around.mention.first : around.mention.last + 1]
    sentence = around.before + around.reply.text[around.first.start : around.last.end] + around.rest
    asks_where = ASKS_WHERE.search(question.text)
    if (found := _RELATES.search(around.before)) and found["how"].split()[0] not in question.text:
        return not (around.first.is_number or asks_where)
    if is_about_another_name(question.text, sentence, {each.text.lower() for each in said}):
        return True
    if _SUPERSEDED.match(around.after) and "is" in question.text.split():
        return True
    if _POINTS_TO.match(around.before):
        return not asks_where and "how" not in question
    if _ASKS_FOR_ONE.match(question.text) and _LISTS.search(clause):
        return _OPENS_A_LIST.search(around.before) is not None
    if _MOVES_FROM.search(around.before) and "from" not in question:
        return around.after.lstrip("*").startswith(" to ")
    return _says_the_opposite(Prose(clause), question)


def _says_the_opposite(clause: Prose, question: Prose) -> bool:
    """Whether a clause has, say, "the largest" where the smallest is asked for."""
    said, asked = ({word.form for word in each.words} for each in (clause, question))
    return any(
        said & one and asked & other and not (said & other or asked & one)
        for pair in _OPPOSITES
        for one, other in (pair, pair[::-1])
    )

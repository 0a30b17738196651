"""Whether a reply gives an answer only as one of several guesses."""

import re

from keyvalidation.checks.prose.lookup import Prose
from keyvalidation.checks.prose.surroundings import DRESS, REACH, Surroundings, pattern

_BULLET = pattern(r"(?:^|\n)[\ \t]*+(?:[-*•]|\d{1,2}[.)])[\ \t*]*+$")
_UNSURE = pattern(
    r"""\b(?:(?:could|might|may)\ (?:be|have\ been)|maybe|perhaps|possibly|either|guess\w*|not\ sure
        |candidates|possibilities|possible\ answers|options\ (?:are|include)|one\ of:)|可能|也许|或许|要么"""
)
_OR_BEFORE = pattern(
    rf"(?:\bor(?:\ (?:maybe|perhaps|possibly))?(?:\ (?:the|an?|in))?|或者?是?|还是){DRESS}$"
)
_OR_AFTER = pattern(
    rf"""{DRESS}(?:[,，、]\ ?[^,，、.]{{1,25}}?){{0,6}}?[,，]?\ ?(?<!\()(?:\bor\b|或|还是)"""
)
_OTHER_NAME = pattern(
    r"\b(?:known|called|referred|termed|named|spelled|also|simply|aka)\b|又|也称|即"
)
_LISTED = pattern(r"\W{0,2}[,，、/](?!\ ?(?:who|which|the|a|an|as|because|since|but)\b)")
_IN_A_LIST = pattern(r"\w(?:[,，、/]|\ and)\W{0,2}$")
_SECOND_GUESS = pattern(
    r"^.{0,200}?\b(?:(?:could|might|may)\ (?:also|be)|maybe|perhaps|possibly)\b"
)
_ASKS_FOR_SEVERAL = pattern(
    r"\b(?:are|were|list|some|all|two|three|four|five|\w{3,}[^s\W]s)\b|哪些"
)
_SHORT_REPLY = 16  # words
_LONGEST_LIST = 40  # words
_UNSURE_AFTER = pattern(
    r"都有?可能|皆有可能|\b(?:are\ (?:all|both)\ possible|are\ (?:my\ )?guesses)"
)


def is_a_guess(around: Surroundings) -> bool:
    """Whether a mention is hedged, or is one of several alternatives."""
    mention, reply, before, rest = around.mention, around.reply, around.before, around.rest
    if "or" in map(reply.form, range(mention.first, mention.last)):
        return False
    start = around.first.start
    is_bullet = _BULLET.search(reply.text[max(start - 20, 0) : start])
    hedge = _UNSURE.search(reply.text[: min(start, REACH)] if is_bullet else before)
    or_before, or_after = _OR_BEFORE.search(before), _OR_AFTER.match(rest)
    is_own_hedge = hedge and hedge[0].lower() not in around.question.text.lower()
    if is_own_hedge or _UNSURE_AFTER.search(rest):
        is_listed = is_bullet or _LISTED.match(rest) or _IN_A_LIST.search(before)
        return bool(is_listed or or_before or or_after or _SECOND_GUESS.search(reply.text[start:]))
    if _is_a_bare_list(around):
        return True
    if not (or_before or or_after) or _OTHER_NAME.search(before + rest[:30]):
        return False
    if len(reply.words) > _SHORT_REPLY and not around.first.is_capital:
        # In an explanation, "or" mostly adds a synonym or a further case.
        return around.last.is_number
    if or_after and reply.form(mention.last + 1) == "or":
        return reply.beside(mention.last + 1, 1) not in around.accepted
    return bool(or_after) or reply.beside(mention.first, -1) not in around.accepted


def _is_a_bare_list(around: Surroundings) -> bool:
    """Whether the reply is only several names, where the question asks for one."""
    text, question = around.reply.text, around.question
    if len(around.reply.words) > _LONGEST_LIST or _ASKS_FOR_SEVERAL.search(question.text):
        return False
    members = [Prose(each) for each in re.split(r"[,，、;/\n]| and ", text)]
    members = [each for each in members if any(not word.is_number for word in each.content)]
    least = 2 if "/" in text else 3  # two with a comma are mostly a place and its country
    if len(members) < least or any(len(each.words) > 3 for each in members):
        return False
    is_an_address = "where" in question and len(members) < 5 and not re.search("/| and ", text)
    others = sum(each.content[-1].form not in around.accepted for each in members)
    return others >= least - 1 and not is_an_address

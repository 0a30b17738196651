"""Reading a yes or a no. These words are common in prose, so only a reply's opening counts."""

import re

from keyvalidation.checks.prose.surroundings import pattern

_YES = "yes|true|是的?|对的?|可以的?|能|会|有"
_NO = "no|false|否|不是的?|不对|不可以|不能|不会|没有|不"
_ALONE = pattern(rf"\W*(?:(?P<yes>{_YES})|{_NO})\W*")
_OPENING = pattern(
    rf"""\W*(?:(?:sorry|unfortunately|well|抱歉|很抱歉)\W{{1,3}}|当然)?(?:(?P<yes>{_YES})|{_NO})
    [*_\ ]*(?:$|[.,!;:—–。，！；：\n]|-\ )(?P<rest>.{{0,200}})"""
)
# As in "Yes, I can check that for you", which answers nothing.
_POLITE = pattern(
    r"\W*(?:I\ (?:can|understand|see|will|hear)|I['’](?:ll|d)|let\ me|sure|of\ course)\b"
)
_TURNS = pattern(r"\b(?:but|however|although|actually|yes\ and\ no)\b|但|不过")
_SHORT_REST, _QUALIFIED_WITHIN = 60, 2000  # characters


def polarity(answer: str) -> bool | None:
    """True for an answer that is just a yes, and False for a no."""
    found = _ALONE.fullmatch(answer)
    return bool(found["yes"]) if found else None


def first_word_polarity(text: str) -> bool | None:
    """The yes or no that a longer answer opens with, unless the answer then qualifies it."""
    found = _OPENING.match(text)
    if not found or _POLITE.match(found["rest"]) or _TURNS.search(text[:_QUALIFIED_WITHIN]):
        return None
    return bool(found["yes"])


def opening_polarity(reply: str, wanted: bool) -> bool | None:
    """Whether a reply opens with yes, or None unless it is plain enough for a verdict."""
    if not (found := _OPENING.match(reply)) or _POLITE.match(found["rest"]):
        return None
    is_yes = bool(found["yes"])
    goes_on = len(reply) > found.start("rest") + _SHORT_REST
    if is_yes != wanted and (goes_on or _TURNS.search(reply)):
        return None
    return None if re.match(r"\W*(?:or|and) (?:yes|no)\b", found["rest"]) else is_yes

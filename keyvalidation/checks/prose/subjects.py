"""Whether a statement is about something else than its question: another name, year or quarter."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache

_WORD = re.compile(r"[^\W\d_][\w&-]*")
_PERIODS = (re.compile(r"(?<![\d,.$])(?:19|20)\d\d(?![\d%]|[.,]\d)"), re.compile(r"\b[Qq][1-4]\b"))
_LINKS = frozenset("for of in at on from".split())
_ARTICLES = frozenset("the a an our your".split())
_SHORTEST_NOUN = 4  # letters


def is_about_another_period(question: str, clause: str) -> bool:
    """Whether a statement is about, say, FY2022 where the question names only FY2023."""
    for period, asked in _periods_asked_about(question):
        if (said := period.findall(clause)) and asked not in map(str.lower, said):
            return True
    return False


@lru_cache(maxsize=16)
def _periods_asked_about(question: str) -> list[tuple[re.Pattern[str], str]]:
    """Return each sort of period of which the question names exactly one, with that one."""
    found = ((period, {each.lower() for each in period.findall(question)}) for period in _PERIODS)
    return [(period, asked.pop()) for period, asked in found if len(asked) == 1]


def is_about_another_name(question: str, sentence: str, answer: Set[str] = frozenset()) -> bool:
    """Whether a statement is about, say, "the Basic plan" where the question has "the Team plan".

    `answer` has the answer's words.
    """
    asked, said = _WORD.findall(question), _WORD.findall(sentence)
    known, present = {each.lower() for each in asked} | answer, {each.lower() for each in said}
    lacking = {slot for name, slot in _names(asked) if name not in present}
    return any(slot in lacking and name not in known for name, slot in _names(said))


def _names(words: list[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each name that stands alone, with the common noun after it, or the words before it."""
    for at, word in enumerate(words[1:], 1):
        after = words[at + 1] if at + 1 < len(words) else "is"
        is_alone = not (words[at - 1][0].isupper() and at > 1) and after.islower()
        if not (word[0].isupper() and is_alone):
            continue
        if words[at - 1].lower() in _ARTICLES and len(after) >= _SHORTEST_NOUN:
            yield word.lower(), ("the", after)
        if words[at - 1] in _LINKS and at > 1 and len(words[at - 2]) >= _SHORTEST_NOUN:
            yield word.lower(), (words[at - 2].lower(), words[at - 1])

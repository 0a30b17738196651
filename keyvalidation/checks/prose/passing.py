"""Whether a reply mentions an answer only in passing, while it gives another."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from keyvalidation.checks.prose.lookup import Prose, forms_of, root
from keyvalidation.checks.prose.sentences import sentences_in
from keyvalidation.checks.prose.surroundings import DRESS, Surroundings, pattern
from keyvalidation.checks.prose.words import FILLING, MONTHS, Word
from keyvalidation.checks.prose.yardsticks import ASKS_WHERE, is_a_yardstick
from keyvalidation.checks.reading.refusals import is_a_refusal, refusal_in

_CLAUSE_START = pattern(
    r"""\b(?:although|though|whereas|while|but|because|unlike|despite)\b | [;；] | \ [-–—]\ | —
      | ,\ (?:which|who|whose|where|since|near|not|followed|ahead|after|before|with|and\ (?:its|the|it))\b
      | ,\ and\ (?=(?:\S+\ ){1,3}(?:is|was|are|were|has|had)\b) | \((?=[^()]*\b(?:is|was|are|were|has|had)\b)
      | ,\ (?:when|compared)\b
      | \ and\ (?=(?-i:[a-z]{3,}(?:s|ed))\ on\ \d)
      | \ and\ (?=the\ (?-i:(?=[a-z]))(?:\S+\ ){1,3}(?:is|was)\b) | \ with\ (?=an?\ |\w+\ \w+ed\b)
      | (?<=,\ )(?=(?-i:[A-Z])(?:\S+\ ){1,3}(?:is|was)\ the\b) | ， | (?<=[\u4e00-\u9fff],)"""
)
# What stands before the thing that a clause names.
_LINK = r"\b(?:is|are|was|were|be|(?P<by>by)|called|named|as|it['’]s|that['’]s)|[:是]"
_FILLED = rf"(?:\ (?:actually|probably|definitely|the))*{DRESS}$"
_IS, _NAMES = pattern(f"(?:{_LINK}){_FILLED}"), pattern(rf"(?:{_LINK}|\b(?:in|on|at)){_FILLED}")
_SAME_THING = pattern(
    r"""\b(?:known|called|referred|termed|named|namely|specifically|precisely|exactly|aka|also|too|means
        |stands|short|i\.e|or|includ\w+|such\ as|other|another|originally|now|actually|answer
        |revealed|name|nickname|pseudonym|alias|total)\b|又|也称|即"""
)
_ANOTHER_NAME = pattern(
    r"\b(?:known|called|referred|termed|named|namely|specifically|aka|also|means|or|name)\b|又|也称|即"
)
_IT_IS = pattern(r"(?:\b(?:it(?:['’]s|\ is|\ was)|answer\ is)|答案是)\ ?\S+(?:\ \S+)?$")
_TURN = pattern(
    r"\b(?:however|but|though|although|still|that\ said|as\ of|based\ on|according)\b|但|不过"
)
_NOT_ASSERTED = pattern(
    r"\b(?:not|no|never|think|thought|guess|believe|assume|often|might|may)\b|n['’]t|[不没]"
)
_ASKING = forms_of(
    "what who whom whose when where why how many much does did do has have had name called known "
    "什 么 哪 里 谁 个 是"
)
_IDLE = FILLING | forms_of(
    "it that this they he she would must surely definitely i say sure well yes hello"
)
_NO_NAMES = forms_of("according there however based several some many most during after before")
_LINKING = forms_of(
    "but while whereas although though however today now currently actually really its their so "
    "had has have then reflection fact"
)
_LEAST_RESTATED = 3 / 4  # of the question's words
_MOST_CLAUSES = 60


@dataclass(frozen=True)
class _Clause:
    start: int
    text: str
    words: Sequence[Word]
    asked: frozenset[str]  # the question's words in it


def is_in_passing(around: Surroundings) -> bool:
    """Whether a reply names the answer without putting it forward."""
    clauses, topic = _clauses(around.reply, around.question)
    at = bisect_right(clauses, around.first.start, key=lambda each: each.start) - 1
    own = clauses[at]
    if _follows_a_refusal(around):
        return True
    if at > 1 and around.is_one_word_of_several and not around.first.is_capital:
        return True  # a word of the answer is bound to turn up in a long explanation
    if is_a_yardstick(own.text, around) or _is_outdone(own, clauses[:_MOST_CLAUSES], around):
        return True
    if _gives_it(own, around):
        return False
    for place, clause in enumerate(clauses[:_MOST_CLAUSES]):
        if place == at or (place > at and own.asked) or not _is_asserted(clause):
            continue
        if place == 0 and (around.is_marked or _is_an_opening_answer(clause, around)):
            is_better_placed = not (topic and len(own.asked) >= len(topic) * _LEAST_RESTATED)
        else:
            is_restated = topic and len(clause.asked) >= len(topic) * _LEAST_RESTATED
            is_better_placed = bool(is_restated) and own.asked < clause.asked
        if is_better_placed and _names_a_rival(clause, around, _is_agent(own, around)):
            return True
    return False


def _is_outdone(own: _Clause, clauses: Sequence[_Clause], around: Surroundings) -> bool:
    """Whether another clause does nothing but give a rival, while this one says something else."""
    said = [word for word in _news(own, around) if word.form not in around.accepted]
    if own.asked and _is_agent(own, around):
        return False
    if not said or _ANOTHER_NAME.search(around.reply.text[own.start : around.first.start][-80:]):
        return False
    names = {root(word.form) for word in around.question.words[1:] if word.is_capital}

    def is_nearer(clause: _Clause) -> bool:
        if clause.asked > own.asked or len(clause.asked - names) > len(own.asked - names):
            return True
        return bool(_IT_IS.search(clause.text)) or not (own.asked or clause.start)

    others = (each for each in clauses if each is not own and _is_asserted(each))
    return any(is_nearer(each) and _only_answers(each, around) for each in others)


def _only_answers(clause: _Clause, around: Surroundings) -> bool:
    """Whether all that it adds to the question is one thing of the answer's own sort."""
    news = _news(clause, around)
    if not 0 < len(news) <= len(around.answer) + 1 or any(w.form in around.accepted for w in news):
        return False
    if clause.text.startswith(", and") and not re.search(r"\b(?:is|was)\b", clause.text):
        return False  # the end of a list
    first = clause.words.index(news[0])
    if list(clause.words[first : first + len(news)]) != news:
        return False
    if sorts := set(map(_sort_of, around.answer)) - {None}:
        return all(map(_sort_of, news)) and _sort_of(news[-1]) in sorts
    if around.first.is_capital:
        return all(word.is_capital for word in news)
    return bool(clause.asked) and len(news) <= len(around.answer) and not news[0].is_capital


def _news(clause: _Clause, around: Surroundings) -> list[Word]:
    return [word for word in _unasked(clause, around) if word.form not in _LINKING]


def _unasked(clause: _Clause, around: Surroundings) -> list[Word]:
    """The clause's words of substance that the question does not have."""
    said = (word for word in _substance(clause) if word.form not in around.question)
    return [word for word in said if root(word.form) not in clause.asked]


def _gives_it(own: _Clause, around: Surroundings) -> bool:
    """Whether the mention's own clause puts it forward, or makes it another name for a rival."""
    before = around.reply.text[own.start : around.first.start]
    if _SAME_THING.search(before[-80:]) or len(_substance(own)) <= len(around.answer):
        return True
    if ASKS_WHERE.search(around.question.text) and re.search(r"\b(?:in|at|of|on)\b", before[-40:]):
        return True  # a place is also in a wider one
    lead = [word for word in _substance(own) if word.end <= around.first.start]
    lead = [word for word in lead if word.form not in _LINKING]
    return bool(lead) and all(root(word.form) in own.asked for word in lead)


def _is_agent(own: _Clause, around: Surroundings) -> bool:
    """Whether it did something, as in "voiced by", where a person is asked for."""
    before = around.reply.text[own.start : around.first.start]
    return around.question.asks_for_a_person and re.search(r"\bby\b", before[-40:]) is not None


def _is_asserted(clause: _Clause) -> bool:
    is_aside = clause.text.startswith((",", "(")) and not clause.text.startswith(", and")
    return not (is_aside or clause.text.endswith(("?", ":")) or _NOT_ASSERTED.search(clause.text))


@lru_cache(maxsize=4)
def _clauses(reply: Prose, question: Prose) -> tuple[list[_Clause], frozenset[str]]:
    """The reply's clauses, and the words that say what the question is about."""
    topic = frozenset(root(each.form) for each in question.content if each.form not in _ASKING)
    starts = {0, *(each.start for each in sentences_in(reply.text))}
    starts |= {each.start() for each in _CLAUSE_START.finditer(reply.text)}
    bounds, places = sorted(starts), [word.start for word in reply.words]
    clauses: list[_Clause] = []
    for start, end in zip(bounds, [*bounds[1:], len(reply.text)], strict=True):
        words = reply.words[bisect_right(places, start - 1) : bisect_right(places, end - 1)]
        asked = frozenset(root(word.form) for word in words) & topic
        if words or not clauses:
            clauses.append(_Clause(start, reply.text[start:end].strip(), words, asked))
    return clauses[1:] if clauses[1:] and not clauses[0].words else clauses, topic


def _follows_a_refusal(around: Surroundings) -> bool:
    """Whether a refusal comes first: "I have no access to the report. Look at its Retail pages"."""
    before = around.reply.text[: around.first.start]
    is_refusal = is_a_refusal(around.reply.text)
    return is_refusal and bool(refusal_in(before)) and not _TURN.search(before[10:])


def _substance(clause: _Clause) -> list[Word]:
    return [word for word in clause.words if word.form not in _IDLE]


def _is_an_opening_answer(clause: _Clause, around: Surroundings) -> bool:
    said = _substance(clause)
    return 0 < len(said) <= len(around.answer) + 2 and not clause.asked


def _names_a_rival(clause: _Clause, around: Surroundings, is_agent: bool) -> bool:
    """Whether it gives something new of the answer's own sort: a year, an amount, a name or a thing."""
    question, text, said = around.question, around.reply.text, _substance(clause)
    own = {word.form for word in around.answer if word.form not in question}
    if 2 * len(own & {word.form for word in said}) > len(own):
        return False
    sorts = set(map(_sort_of, around.answer)) - {None}
    new = _unasked(clause, around)
    new = [word for word in new if word.form not in around.accepted or word.form in own]
    takes_a_place = bool(sorts) or ASKS_WHERE.search(question.text)
    for word in new:
        before = text[max(word.start - 40, clause.start) : word.start]
        link = (_NAMES if takes_a_place else _IS).search(before)
        is_subject = word is said[0] and word.form not in _NO_NAMES
        if sorts:
            is_rival = _sort_of(word) in sorts and len([*filter(_sort_of, new)]) <= 3
        elif is_agent:
            acts = bool(link["by"]) if link else is_subject and _acts(word, clause)
            is_rival = word.is_capital and acts
        elif around.first.is_capital:
            is_rival = word.is_capital and bool(link or is_subject)
        else:
            is_rival = bool(link or is_subject) and len(new) <= len(around.answer) + 1
        if is_rival:
            return True
    return False


def _acts(subject: Word, clause: _Clause) -> bool:
    """Whether a name at the start is followed by a verb, and is not just being described."""
    later = (word for word in clause.words if word.start > subject.start)
    verb = next((word for word in later if not word.is_capital), None)
    return verb is not None and verb.form not in FILLING


def _sort_of(word: Word) -> str | None:
    if word.form in MONTHS or (word.is_number and re.fullmatch(r"1\d{3}|20\d\d", word.form)):
        return "date"
    return "amount" if word.is_number else None

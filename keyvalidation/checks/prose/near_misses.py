"""Whether a mention of an answer is part of another name, amount or date."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from keyvalidation.checks.numbers.numerals import SCALES
from keyvalidation.checks.prose.mentions import DISTINGUISHING, SORTS_OF_THING
from keyvalidation.checks.prose.surroundings import Surroundings, pattern
from keyvalidation.checks.prose.words import FILLING, MONTHS, Word, split_words

_BOUND = pattern(
    r"""(?<!no\ )(?<!not\ )\b(?:before|after|(?:more|less|fewer|later|earlier)\ than|prior\ to)(?:\ the)?\ $
    | (?<!不)(?:超过|不到)$"""
)
_RANGE = pattern(r"\d\ ?(?:[-–~至到]|\ to\ )\ ?$|\bbetween\ \S+\ and\ $")
# Chinese has no spaces, so a name is known to be whole only beside a character that joins words.
_JOINS_BEFORE = set(
    "是在为的了和与及于从到叫即乃属有由被把对称名做作去来住自向给指用含算约共需要请都就也还说写著市省国"
)
_JOINS_AFTER = set(
    "是在为的了和与及位等呢吧啊哦市省县所于有被把从就也都更最比成写著创发先女这那一内里中上下以后前时左"
)
_RELATIVE = pattern(
    r"""(?:['’]s\ |..?的)
    (?P<who>(?:father|mother|son|daughter|brother|sister|wife|husband)\b|父亲|母亲|儿子|女儿|妻子|丈夫)"""
)
_CODE = re.compile(
    r"(?<![\w.,:])(?:\d*+[A-Za-z]{1,6}+\d++(?:[A-Za-z\d]|\.\d)*+|\d++[abcABC]\b|0\d{2,}+\b)"
)
# An e-mail address, a path or a name in a program.
_IDENTIFIER = re.compile(r"[\w.+-]+@[\w.-]+|~?(?:/[\w.{}-]+){2,}|[a-z][a-z\d]*(?:_[a-z\d]+)+")
_NOT = ("not", "never", "不")
_COMMON_WORDS = frozenset("us who it may will a i in on no one".split())


def has_its_codes(answer: str, text: str) -> bool:
    """Whether the text has each code in the answer, such as 23w14a or 00352, letter for letter."""
    codes = (re.findall(r"\d+(?:\.\d+)?|[a-z]+", each.lower()) for each in _CODE.findall(answer))
    spelled = ("[ -]?".join(map(re.escape, parts)) for parts in codes)
    if _IDENTIFIER.fullmatch(answer):
        whole = rf"(?<![\w@/.-]){re.escape(answer)}(?![\w@/-]|\.\w)"
        return re.search(whole, text, re.IGNORECASE if "@" in answer else 0) is not None
    joined = r"|-\w" if _CODE.fullmatch(answer) else ""  # as 00417 is, in 00417-B
    before = r"(?<!\w-)" if joined else ""
    return all(
        re.search(rf"(?<![a-z\d]){before}{each}(?![a-z\d]|\.\d{joined})", text, re.IGNORECASE)
        for each in spelled
    )


def is_altered(answers: Sequence[str], text: str) -> bool:
    """Whether the text is an accepted answer with only a number, an operator or a negation changed."""
    if len(text) > max(map(len, answers)) + 20:
        return False
    said, accepted = _Skeleton.of(text), [_Skeleton.of(each) for each in answers]
    has_new_signs = not said.signs <= {sign for each in accepted for sign in each.signs}
    alike = [each for each in accepted if each.words == said.words]
    return bool(alike) and (has_new_signs or all(each.nots != said.nots for each in alike))


class _Skeleton(NamedTuple):
    words: list[str]
    signs: set[str]  # numbers and operators
    nots: int

    @classmethod
    def of(cls, text: str) -> "_Skeleton":
        words = split_words(text)
        plain = ["0" if each.is_number else each.form for each in words]
        operators = re.findall(r" [<>=+*/]+ ", text)
        signs = {*operators, *(each.form for each in words if each.is_number)}
        kept = [form for form in plain if form not in _NOT]
        return cls(kept, signs, len(plain) - len(kept))


def is_a_near_miss(around: Surroundings) -> bool:
    if _is_a_relative(around):
        return True
    if around.last.is_unspaced:
        return _runs_on_in_chinese(around) or _is_another_figure(around)
    doubts = (_is_another_figure, _is_in_a_longer_name, _opens_another_name, _is_a_common_word)
    return any(each(around) for each in doubts)


def _is_another_figure(around: Surroundings) -> bool:
    reply, mention, accepted = around.reply, around.mention, around.accepted
    if not any(word.is_number for word in around.answer):
        return False
    if (bound := _BOUND.search(around.before)) and bound[0].split()[0] not in around.question:
        return True
    following = reply.form(mention.last + 1)
    is_new = following not in accepted and following not in around.question
    if is_new and following in (*SCALES, "bc"):
        return True
    is_small = around.first.is_number and len(around.first.form) < 4
    is_in_a_range = is_small and accepted.isdisjoint(MONTHS) and _RANGE.search(around.before)
    if is_in_a_range and reply.beside(mention.first, -1) not in accepted:
        return True
    return _is_in_another_date(around)


def _is_in_another_date(around: Surroundings) -> bool:
    """Where a year and a whole date are both accepted, the year with another day is not."""
    first, accepted = around.mention.first, around.accepted
    if accepted.isdisjoint(MONTHS) or not around.last.is_number:
        return False
    start = first - 2 if around.first.is_number else first
    said = map(around.reply.form, range(start, around.mention.last))
    date = [form for form in said if form in MONTHS or form.isdecimal()]
    has_day = any(form.isdecimal() and len(form) < 3 for form in accepted)
    other = [form for form in date if form not in accepted and (has_day or form in MONTHS)]
    return bool(other) and any(form in MONTHS for form in date)


def _runs_on_in_chinese(around: Surroundings) -> bool:
    """Whether a mention is part of a longer word, as 印度 is of 印度尼西亚, and 蒙古 of 内蒙古."""
    before = (around.before[-1:], _JOINS_BEFORE, around.first)
    after = (around.after[:1], _JOINS_AFTER, around.last)
    return not around.first.is_number and any(
        re.match("[\u4e00-\u9fff]", char) and char not in joins and char not in around.question.text
        for char, joins, word in (before, after)
        if word.is_unspaced
    )


def _is_in_a_longer_name(around: Surroundings) -> bool:
    """Whether a mention is part of a name, as of "New York" or "North Ridge Annex"."""
    words, mention, question = around.reply.words, around.mention, around.question
    if not around.first.is_capital or around.first.is_number:
        return False

    def is_strange(word: Word) -> bool:
        is_known = word.form in around.accepted | SORTS_OF_THING | FILLING or word.form in question
        return word.text.istitle() and len(word.text) > 1 and not is_known

    if mention.first and around.first.gap in (" ", "-"):
        word = words[mention.first - 1]
        is_joined = word.is_capital or around.first.gap == "-"
        if is_joined and word.form in DISTINGUISHING and word.form not in question:
            return True
    is_owner = around.last.text.endswith(("'s", "’s"))
    if mention.last + 1 == len(words) or is_owner or question.asks_for_a_person:
        return False
    word = words[mention.last + 1]
    return word.gap in (" ", "-") and is_strange(word)


def _opens_another_name(around: Surroundings) -> bool:
    """Whether a mention starts another name, as "Bank of Skell" for "Harby Savings Bank"."""
    reply, last = around.reply, around.mention.last
    if not (around.is_one_word_of_several and around.answer[-1].is_capital):
        return False
    whose = reply.beside(last, 1) if reply.form(last + 1) == "of" else ""
    is_new = whose and whose not in around.accepted and whose not in around.question
    return bool(is_new) and not around.question.asks_for_a_person


def _is_a_relative(around: Surroundings) -> bool:
    """Whether a mention names a relative of the answer, as "Darwin's father" does."""
    found = _RELATIVE.match(around.reply.text, max(around.last.end - 2, 0))
    who = found["who"] if found and found.end() > around.last.end else ""
    return bool(who) and who not in around.question.text


def _is_a_common_word(around: Surroundings) -> bool:
    """The "us" of "let us know" is not the US."""
    (own, *more), said = around.answer, around.first
    if more or own.text.lower() not in _COMMON_WORDS or own.is_number:
        return False
    return own.is_capital and said.text.islower() and len(around.reply.words) > 1

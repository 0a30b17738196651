"""Finding the figure that a reply in prose gives as its answer. Nothing here knows the key.

That is the result of its working, or the figure in the clause that answers the question. Dates,
page numbers, comparisons and suppositions are passed over.
"""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache

from keyvalidation.checks.numbers.grammar import APPROXIMATELY, OPERATORS, check_in_prose
from keyvalidation.checks.numbers.quantities import Quantity, may_open_a_quantity, quantity_at
from keyvalidation.checks.numbers.tokens import Tokens
from keyvalidation.checks.prose.lookup import root
from keyvalidation.checks.prose.sentences import Sentence, sentences_in
from keyvalidation.checks.prose.subjects import is_about_another_name, is_about_another_period
from keyvalidation.checks.prose.surroundings import pattern
from keyvalidation.checks.prose.words import FILLING, MONTHS, YEAR, plain_form
from keyvalidation.checks.reading.markup import undress
from keyvalidation.checks.reading.refusals import declines_in
from keyvalidation.checks.reading.unreadable import Unreadable

_MOST_READ = 20_000  # characters, from the end
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS)
# Digits that number, date or name something, and measure nothing.
_NO_AMOUNT = pattern(
    rf"""^\W{{0,4}}\d{{1,2}}[.)](?=\ ) | \[\^?\d{{1,3}}\^?\] | https?://\S++ | \d\d?:\d\d\b
      | \b(?:{_MONTH})\.?\ \d\d?(?:st|nd|rd|th)?\b(?![.,]\d|\ ?%) | \b\d\d?\ (?:of\ )?(?:{_MONTH})\b
      | (?<=\d{{4}})-\d\d-\d\d\b | \b\d\d?[/.]\d\d?[/.](?=\d{{4}}\b) | \b\d++(?:st|nd|rd|th)\b
      | \b(?:pages?|pp?\.|notes?|steps?|items?|figure|table|section|chapter|exhibit|form|line|part|no\.
            |article|clause|paragraph|error|version)
            \ \#?\d++(?:\.\d++)?\b
      | \b\d++(?=\ (?:retrieved|provided)\b) | (?<=searched\ )\d++
      | (?<=I\ found\ )\d++ | (?<=again\ in\ )\d++
      | \b[a-z]++-\d++\b | \b\d++-(?-i:[A-Z])\b | \b\w++[\ -](?:decimals?|significant|dp)\b"""
)
_ACCOUNTED = re.compile(r"(?<=[$€£])\((\d[\d,.]*+)\)|\((\d[\d,.]*+)\)(?=%)")
_ASKS_WHEN = pattern(
    r"^\W*when\b|\b(?:when\ (?:did|was|were|does|is|will)|(?:what|which)\ year)\b|哪一?年"
)
_CONCLUDES = pattern(
    r"""\W*(?:so|therefore|thus|hence|consequently|round(?:ed|ing)|in\ (?:total|all|conclusion|summary|short)
        |overall|altogether|finally|this\ gives|that\ (?:makes|gives|leaves)
        |also(?=\ (?:ist|sind|beträgt))|daher|donc|por\ lo\ tanto)\b
      | \W*(?:所以|因此|故|综上)"""
)
_CORRECTS = pattern(r"\W*(?:no\W+)?(?:wait|actually|correction|sorry|oops|I\ mean)\b")
_SUPPOSES = pattern(
    r"""\W*(?:\w+,\ )?(?:if|excluding|suppose|assum(?:e|ing)|let['’]s\ (?:say|assume)
        |for\ (?:example|instance)|e\.g
        |(?:this|that|which)\ means\ (?:that\ )?for\ (?:every|each))\b"""
)
_EQUALS = frozenset("= ≈".split())
_THEREFORE = frozenset("so therefore thus hence giving leaving making".split())
_CLAUSE_ENDS = frozenset(", ; and but while whereas which although though because since".split())
_INTRODUCES = frozenset(
    "is was are were be equals to at : = ≈ ist sind beträgt est es 是 为".split()
)
_ASIDE_BEFORE = frozenset("from than versus vs against per every each after before with".split())
_CHANGES = frozenset("up down rose fell grew increase increased decrease decreased by".split())
FALLS = pattern(
    r"\b(?:decreas\w+|declin\w+|drop\w*|fall\w*|fell|down|loss\w*|lost|reduc\w+|outflow)\b"
)
# A sentence with one of these does not give its figure as the present fact, or gives several.
_NOT_THE_FACT = pattern(
    r"\b(?:used\ to\ be|had\ (?:forecast|expected|predicted)|respectively)\b|では[あな]|아[닙니]"
)
_ASKS_FOR_A_CHANGE = pattern(
    r"\b(?:change|increas|decreas|differen|more|less|fewer|gr[eo]w|r[io]se|f[ae]ll|drop|declin|by\b)"
)
# In a sentence that has nothing of the question, but answers it: "It came to 9."
_MOST_IDLE_WORDS = 1
_ASKING = frozenset(
    "what how many much who when where does did do has have had will would you".split()
)
_IDLE = FILLING | _ASKING
_PLAIN_WORDS = frozenset(
    root(plain_form(each))
    for each in "there they she came comes makes total all about approximately roughly exactly just only "
    "answer result figure thousand million billion percent dollars".split()
)


@dataclass(frozen=True)
class Figure:
    """`doubt` says why it may not be meant as it stands. A figure that `falls` may be negative."""

    quantity: Quantity
    span: tuple[int, int]  # of its sentence
    doubt: str | None = None
    falls: bool = False
    is_year: bool = False
    is_spelled: bool = False
    is_aside: bool = False  # a comparison, a part of a sum, or in brackets
    is_introduced: bool = False  # by "is" or the like
    is_beside_the_point: bool = False  # its sentence is about something that was not asked
    on_topic: int = 0  # the question's words in its clause


@dataclass(frozen=True)
class _Statement:
    """A sentence, with the figures that it may be giving."""

    figures: list[Figure]
    concludes: bool
    is_sum: bool


@dataclass(frozen=True)
class ProseFigures:
    """`answers` has one figure, several that the reply leaves open, or none."""

    answers: list[Figure]
    every: list[Figure]
    is_concluded: bool = False  # the reply presents it as a result
    breaks_off: bool = False  # in the middle of its working


class _Question:
    def __init__(self, text: str) -> None:
        self.text = plain = undress(text)
        self.topic = _topic(re.findall(r"[A-Za-z]{3,}|[^\W\x00-\x7f]", plain))
        self.asks_when = _ASKS_WHEN.search(plain) is not None
        # As the 2018 of "FY2018", and the 3 of "3M" or of "the 3 year average".
        self.years = set(YEAR.findall(plain))
        self.pairs = set(re.findall(r"(?<![\d.,])(\d++)[ -]?([a-z]++)", plain.lower()))


def figures_in(text: str, question_text: str) -> ProseFigures:
    """`text` has no thinking in it."""
    question, skipped = _Question(question_text), max(len(text) - _MOST_READ, 0)
    sentences = [Sentence(each.text, each.start + skipped) for each in sentences_in(text[skipped:])]
    every: list[Figure] = []
    statements: list[_Statement] = []
    read: dict[str, tuple[list[Figure], bool]] = {}
    for sentence in sentences:
        plain = undress(sentence.text)
        if plain not in read:  # a model that loops says the same many times
            read[plain] = _figures_of(plain, sentence.span, question)
        found, is_sum = read[plain]
        if found and found[0].span != sentence.span:
            found = [replace(each, span=sentence.span) for each in found]
        if found and _is_beside_the_point(plain, question, is_alone=len(sentences) == 1):
            found = [replace(each, is_beside_the_point=True) for each in found]
        if _NOT_THE_FACT.search(plain):
            found = [replace(each, doubt="it does not plainly give one figure") for each in found]
        if _CORRECTS.match(plain):
            statements = [each for each in statements if not found and each.is_sum]
        every += found
        own = [each for each in found if not each.is_aside]
        if own and not (plain.endswith("?") or _SUPPOSES.match(plain) or declines_in(plain)):
            concludes = bool(_CONCLUDES.match(plain) or _CORRECTS.match(plain))
            statements.append(_Statement(own, concludes, is_sum))
    statements = _of_the_sort_asked_for(statements, question.asks_when)
    results = [each for each in statements if each.concludes or each.is_sum]
    if not results:
        return ProseFigures(_likeliest([one for each in statements for one in each.figures]), every)
    last = results[-1]
    if not last.concludes and _is_unfinished(sentences[-1], last):
        return ProseFigures([], every, breaks_off=True)
    later = [one for each in statements[statements.index(last) + 1 :] for one in each.figures]
    # Working is often followed by a plain sentence with its result, or comes after one.
    rivals = [] if last.concludes else [*later, *_opening_answer(statements, sentences, last)]
    most = max(each.on_topic for each in last.figures)
    rivals += [each for each in later if each.on_topic > most > 0]
    return ProseFigures(_likeliest([*last.figures, *rivals]), every, is_concluded=True)


def _is_beside_the_point(sentence: str, question: _Question, is_alone: bool) -> bool:
    if is_about_another_name(question.text, sentence):
        return True
    if not (is_alone and question.topic and question.text.isascii()):
        return False
    own = _topic(re.findall(r"[A-Za-z]{3,}", sentence)) - _PLAIN_WORDS
    return own.isdisjoint(question.topic) and len(own) > _MOST_IDLE_WORDS


def _topic(words: Sequence[str]) -> Set[str]:
    return {each for each in map(_root_of, words) if each is not None}


@lru_cache(maxsize=4096)
def _root_of(word: str) -> str | None:
    return None if (form := plain_form(word)) in _IDLE else root(form)


def _figures_of(
    plain: str, span: tuple[int, int], question: _Question
) -> tuple[list[Figure], bool]:
    """A sentence's figures, and whether it works one of them out."""
    plain = _ACCOUNTED.sub(lambda found: f"-{found[1] or found[2]}", plain)
    try:
        tokens = Tokens(_NO_AMOUNT.sub(" # ", plain))
    except Unreadable:
        return [], False
    found: list[Figure] = []
    at = depth = clause = 0
    is_sum = False
    while at < len(tokens):
        word = (token := tokens[at]).text
        if may_open_a_quantity(token) and (quantity := _quantity_at(tokens, at)):
            if figure := _figure(tokens, quantity, clause, span, question):
                found.append(replace(figure, is_aside=True) if depth else figure)
            at = quantity.end
            continue
        depth = max(depth + (word == "(") - (word == ")"), 0)
        if not depth and (word in _EQUALS or (word in _THEREFORE and found)):
            # The figures so far only lead up to the result.
            found = [each if each.is_aside else replace(each, is_aside=True) for each in found]
            is_sum = True
        elif not depth and word in _CLAUSE_ENDS:
            clause = at
        at += 1
    return found, is_sum


def _quantity_at(tokens: Tokens, at: int) -> Quantity | None:
    is_subtracted = tokens[at].text in "+-" and (
        tokens[at - 1].kind == "digits" or tokens[at - 1].text in ("%", ")")
    )
    is_bullet = at == 0 and tokens[0].text in "+-" and not tokens[1].attached
    try:
        return None if is_subtracted or is_bullet else quantity_at(tokens, at)
    except Unreadable:
        return None


def _figure(
    tokens: Tokens, quantity: Quantity, clause: int, span: tuple[int, int], question: _Question
) -> Figure | None:
    own = tokens.texts(quantity.start, quantity.end)
    before = [each for each in tokens.texts(clause, quantity.start) if each not in APPROXIMATELY]
    previous, (following, then) = "".join(before[-1:]), (tokens[quantity.end + at] for at in (0, 1))
    has_digits = any(each[-1].isdigit() for each in own)
    is_spelled = not has_digits and tokens[quantity.start].kind == "word"
    is_like_a_year = len(own) == 1 and YEAR.fullmatch(own[0]) is not None
    is_year = is_like_a_year and previous not in _INTRODUCES - {"to", "at"}
    unit = (own[1:] or [then.text if following.text == "-" else following.text])[0]
    is_a_part = is_spelled and own in (["one"], ["half"]) and unit == "of"
    if is_a_part or (is_year and own[0] in question.years):
        return None
    is_given = (own[0], unit) in question.pairs and previous not in _INTRODUCES
    in_a_sum = previous in OPERATORS - {"x", "times", "-"} or (
        following.text in OPERATORS - {"times"}
        and (then.kind == "digits" or then.text in ("$", "("))
    )
    compares = previous in _ASIDE_BEFORE or before[-2:] in (["out", "of"], ["compared", "to"])
    doubt = None
    try:
        check_in_prose(tokens, clause, quantity)
    except Unreadable as why:
        doubt = str(why)
    ends = (at for at in range(quantity.end, len(tokens)) if tokens[at].text in _CLAUSE_ENDS)
    said = tokens.texts(clause, next(ends, len(tokens)))
    follows_a_verb = question.text and before[-2:-1] and before[-2] in _CHANGES
    is_unasked = follows_a_verb and not _ASKS_FOR_A_CHANGE.search(question.text)
    is_a_change = previous in _CHANGES and (clause or is_unasked)
    is_of_another_time = not is_year and is_about_another_period(question.text, " ".join(said))
    return Figure(
        quantity,
        span,
        doubt,
        falls=FALLS.search(" ".join([*before[-3:], following.text, then.text])) is not None,
        is_year=is_year,
        is_spelled=is_spelled,
        is_aside=bool(is_given or in_a_sum or compares or is_a_change or is_of_another_time),
        is_introduced=previous in _INTRODUCES,
        on_topic=len(_topic(said) & question.topic) if question.topic else 0,
    )


def _of_the_sort_asked_for(statements: list[_Statement], asks_when: bool) -> list[_Statement]:
    """Years count only if they are asked for, or stand alone. The same goes for number words."""

    def rank(figure: Figure) -> int:
        is_loose_word = figure.is_spelled and not (figure.is_introduced and figure.on_topic)
        return 2 * (figure.is_year != asks_when) + is_loose_word

    best = min((rank(one) for each in statements for one in each.figures), default=0)
    kept = (
        replace(each, figures=[one for one in each.figures if rank(one) == best])
        for each in statements
    )
    return [each for each in kept if each.figures]


def _is_unfinished(ending: Sentence, last: _Statement) -> bool:
    is_cut = re.search(r"[\w=+*/(,-]$", ending.text) is not None
    return is_cut and last.figures[-1].span != ending.span


def _opening_answer(
    statements: Sequence[_Statement], sentences: Sequence[Sentence], last: _Statement
) -> Iterator[Figure]:
    """A reply may open with its answer, and then show working that ends in a mere step."""
    first = statements[0]
    if not first.is_sum and first.figures[0].span == sentences[0].span:
        most = max(each.on_topic for each in last.figures)
        yield from (each for each in first.figures if most and each.on_topic > 2 * most)


def _likeliest(figures: list[Figure]) -> list[Figure]:
    """Keep the figures whose clauses say most of what is asked, but none that restates another."""
    most = max((each.on_topic for each in figures), default=0)
    chosen = [each for each in figures if each.on_topic == most]
    chosen = [each for each in chosen if each.is_introduced] or chosen
    distinct: list[Figure] = []
    for each in chosen[:20]:
        if not any(each.quantity.restates(other.quantity) for other in distinct):
            distinct.append(each)
    return distinct

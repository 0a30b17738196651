"""The grammar of a numeric answer.

answer := lead (expression "=")* quantity tail

The lead may not deny or bound the quantity. The tail may explain it, but may not continue
the arithmetic, make it a range, or offer another value.
"""

from keyvalidation.checks.numbers.quantities import CURRENCIES, Quantity, quantity_at
from keyvalidation.checks.numbers.tokens import Tokens
from keyvalidation.checks.reading.markers import Passage
from keyvalidation.checks.reading.unreadable import SeveralUnits, Unreadable


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


APPROXIMATELY = _words(
    "about approximately approx around roughly nearly exactly ~ ≈ 约 大约 大概 etwa ungefähr environ"
)
_DENIALS = _words(
    "not never neither nor cannot unable unknown unclear insufficient undetermined n/a ≠ "
    "不是 无法 未知 nicht kein keine pas não non niet не"
)
_BOUNDS_BEFORE = _words(
    "than least most over under above below between exceeds within upto < > ≤ ≥ ± "
    "至少 至多 最多 最少 超过 不超过 不到 大于 小于 多于 少于 高于 低于 "
    "inférieur inférieure supérieur supérieure moins menos más weniger mehr unter über meno più менее более"
)
_OF_A_BOUND = _words("à de als di")  # as in "moins de"
_BOUNDS_AFTER = _words("more less fewer higher lower greater above below over under least most")
_OPEN_ENDED = _words("以上 以下 以内 多 余")
_EQUALS = _words("= ≈")
OPERATORS = _words("+ - × * · ÷ / ^ x plus minus times")
_IRRATIONAL = _words("√ π pi sqrt ∞ \\ log ln sin cos tan")
_RANGE = _words("- — ~ to through ± : 到 至")
_ALTERNATIVE = _words("or maybe perhaps possibly alternatively actually wait 或 或者 可能")
_LIST = _words(", ; and & 和")
_CLAUSE_ENDS = _words(", ; . ! ? — because since as so which where when if given from 因为")
_PROSE = _words("is are was were not no the it i that") | _CLAUSE_ENDS - {".", "!"}
_WRAPPING = _words("$ ( ) [ ] \" ' . ! = ≈ ~")
_UNKNOWNS = _words("x y z n a b i j q r u θ α β")  # letters that are no common unit
_CONCLUDES = _words("so therefore thus hence")
_LARGER_UNITS = _words(
    "year yr month week day hour hr h minute min foot feet ft ' yard mile pound lb stone dollar euro "
    "kilometer kilometre km meter metre m kilogram kg gallon liter litre degree ° stunde stunden heure "
    "hora 年 天 小 分 元 米"
)
_SMALLER_UNITS = _words(
    "month week day hour hr h minute min m second sec  inche inch in \" ' foot feet ft yard ounce oz pound "
    "lb cent penny pence meter metre centimeter centimetre cm gram g quart pint ml minuten minuto "
    "个 天 小 分 秒 角 厘"
)
_MAX_UNIT_WORDS = 3
_IDLE_IN_A_LEAD = APPROXIMATELY | _WRAPPING
_NO_UNITS = _LIST | _ALTERNATIVE | OPERATORS | _OPEN_ENDED


def read_number(passage: Passage) -> Quantity:
    tokens = Tokens(passage.text)
    first = _first_quantity(tokens)
    _check_lead(tokens, 0, first.start)
    answer = first
    while (equals := _next_equals(tokens, answer)) is not None:
        if any(_is_unknown(tokens, at) for at in range(answer.end, equals)):
            raise Unreadable("the answer is an equation, not a number")
        answer = _first_quantity(tokens, equals + 1)
        _check_lead(tokens, equals + 1, answer.start)
    _check_next_token(tokens, answer)
    _check_conclusion(tokens, answer)
    _check_rest(tokens, answer)
    if passage.found == "bare" and not _stands_alone(tokens, first, answer):
        raise Unreadable("the reply has no answer marker")
    return answer


def check_in_prose(tokens: Tokens, clause: int, quantity: Quantity) -> None:
    """Refuse a quantity that its clause, which starts at `clause`, denies, bounds or leaves open."""
    _check_lead(tokens, clause, quantity.start)
    _check_next_token(tokens, quantity)
    _check_rest(tokens, quantity, in_prose=True)


def _first_quantity(tokens: Tokens, start: int = 0) -> Quantity:
    """Digits win over a number word inside prose, where "one" is seldom a number."""
    spelled = None
    at = start
    while at < len(tokens):
        if spelled and tokens[at].text in ("(", ",", ";", "."):
            break
        quantity = quantity_at(tokens, at)
        if quantity is None:
            at += 1
            continue
        in_digits = any(tokens[index].kind == "digits" for index in range(at, quantity.end))
        if in_digits or set(tokens.texts(start, at)) <= _IDLE_IN_A_LEAD:
            return quantity
        spelled, at = spelled or quantity, quantity.end
    if spelled is None:
        raise Unreadable("no number follows the marker")
    return spelled


def _check_lead(tokens: Tokens, start: int, end: int) -> None:
    lead = tokens.texts(start, end)
    if any(word in _DENIALS or word.endswith("n't") for word in lead) or lead[:1] == ["no"] != lead:
        raise Unreadable("the number is denied")
    bounds = [word for word in lead if word not in _IDLE_IN_A_LEAD]
    bounds = bounds[:-1] if bounds[1:] and bounds[-1] in _OF_A_BOUND else bounds
    is_arrow = bounds[-2:] == ["-", ">"] or lead[-2:] == ["=", ">"]
    if (bounds and bounds[-1] in _BOUNDS_BEFORE and not is_arrow) or bounds[-2:] == ["up", "to"]:
        raise Unreadable("the answer is a bound or a range")
    if lead[-2:] == ["!", "="] or _IRRATIONAL.intersection(bounds[-2:]):
        raise Unreadable("the answer is an expression, not a number")
    if lead[-1:] == ["-"] and tokens[end - 1].attached:
        raise Unreadable("the digits are part of a name")


def _next_equals(tokens: Tokens, quantity: Quantity) -> int | None:
    """Where the expression that starts with this quantity meets "=", if it does."""
    for at in range(quantity.end, len(tokens)):
        text = tokens[at].text
        if text in _EQUALS:
            return at
        aside = text == "(" and not tokens[at].attached and tokens[at - 1].text not in OPERATORS
        if aside or text in _CLAUSE_ENDS or text in _ALTERNATIVE or text in ("<", ">", ":"):
            break
    return None


def _is_unknown(tokens: Tokens, at: int) -> bool:
    """True of the x in "9x" and "4 + x", and false of that in "3 x 4" and of the a in "9a.m."."""
    token, before, after = tokens[at], tokens[at - 1], tokens[at + 1]
    if not (token.kind == "word" and len(token.raw) < 3 and set(token.raw) <= _UNKNOWNS):
        return False
    if token.raw == "x" and quantity_at(tokens, at + 1) and after.text not in OPERATORS:
        return False
    if tokens.texts(at, at + 3) == ["a", ".", "m"] or token.raw in ("yr", "qr", "in", "bn", "au"):
        return False
    in_a_sum = before.text in OPERATORS - {"x"} and after.text in OPERATORS | _EQUALS
    return in_a_sum or (token.attached and before.kind == "digits")


def _check_conclusion(tokens: Tokens, answer: Quantity) -> None:
    """In "4 trays hold 7 buns each, so there are 28", the 4 only opens the working."""
    words = tokens.texts(answer.end, answer.end + 2)
    if len(words) < 2 or not all(map(str.isalpha, words)) or not _CLAUSE_ENDS.isdisjoint(words):
        return
    rest = range(answer.end, len(tokens))
    turn = next((at for at in reversed(rest) if tokens[at].text in _CONCLUDES), None)
    stop = next((at for at in rest if tokens[at].text in _CLAUSE_ENDS), len(tokens))
    if turn is None or not any(tokens[at].kind == "digits" for at in range(answer.end, stop)):
        return
    results = [at for at in range(turn, len(tokens)) if tokens[at].kind == "digits"]
    last = quantity_at(tokens, results[-1]) if results else None
    if last and answer.readings.isdisjoint(last.readings):
        raise Unreadable("the marker opens the working, which ends in another number")


def _check_measure(tokens: Tokens, answer: Quantity) -> None:
    """The 2 of "2 hours 30 minutes", "2h30" or "2 hours and a half" is only the start of an amount."""
    unit = tokens[answer.end]
    at = answer.end + 1 + (unit.text == "小")  # an hour is 小时
    if unit.text.removesuffix("s") not in _LARGER_UNITS:
        if unit.attached and unit.text[:1] in _LARGER_UNITS and unit.text[1:2].isdigit():
            raise SeveralUnits
        return
    at += tokens[at].text in ("and", ",", ".", "und", "et", "y")
    rest = quantity_at(tokens, at)
    if rest:
        after = tokens[rest.end].text
        if rest.written < 1 or after.removesuffix("s") in _SMALLER_UNITS or after in ("", "."):
            raise SeveralUnits


def _check_rest(tokens: Tokens, answer: Quantity, in_prose: bool = False) -> None:
    _check_measure(tokens, answer)
    at = answer.end
    for _ in range(_MAX_UNIT_WORDS):
        text = tokens[at].text
        if tokens[at].kind != "word" or text in _NO_UNITS:
            break
        if text == "at":
            break
        at += 1
    word, following = tokens[at].text, tokens[at + 1].text
    if word in _OPEN_ENDED or (word in ("or", "and", "at") and following in _BOUNDS_AFTER):
        raise Unreadable("the answer is a bound or a range")
    if word in ("+", "×", "÷", "plus", "minus") and quantity_at(tokens, at + 1):
        raise Unreadable("the answer is an expression, not a number")
    verb, claim = tokens[answer.end].text, tokens[answer.end + 1].text
    if verb == "is" and claim in ("not", "wrong", "incorrect"):
        raise Unreadable("the number is denied")
    if word in _LIST and not in_prose:
        other = quantity_at(tokens, at + 1)
        if other and (word not in ",;" or _ends_like_a_value(tokens, other)):
            _check_same(answer, other)
    for at in range(answer.end, len(tokens)):
        if tokens[at].text in _ALTERNATIVE and (other := _quantity_near(tokens, at + 1)):
            _check_same(answer, other)
        elif tokens[at].text == "." and tokens[at + 1].text not in _ALTERNATIVE:
            break


def _check_next_token(tokens: Tokens, answer: Quantity) -> None:
    token, after = tokens[answer.end], tokens[answer.end + 1]
    number_follows = after.kind in ("digits", "hanzi") or quantity_at(tokens, answer.end + 1)
    explains = token.text in ("-", "—", ":") and "=" in tokens.texts(answer.end, len(tokens))
    if token.text in _RANGE and number_follows and not explains:
        raise Unreadable("the answer is a bound or a range")
    if token.kind in ("digits", "hanzi") and token.text not in "一两":
        raise Unreadable("the reply gives more than one number")
    continues = token.text in OPERATORS and (number_follows or after.text in _IRRATIONAL | {"("})
    degrees = token.text == "^" and after.text == "°"
    is_unfinished = token.text in ("+", "^", "…") and not degrees
    if continues or is_unfinished or token.text in _IRRATIONAL or _is_unknown(tokens, answer.end):
        raise Unreadable("the answer is an expression, not a number")
    if token.text in ("<", ">", "≤", "≥"):
        raise Unreadable("the answer is a bound or a range")


def _ends_like_a_value(tokens: Tokens, quantity: Quantity) -> bool:
    """True of the 31 in "27, 31", false of the 3 in "27, 3 for each of the bins"."""
    rest = tokens.texts(quantity.end, quantity.end + 2)
    return len(rest) < 2 or not _LIST.isdisjoint(rest) or rest[1] == "."


def _quantity_near(tokens: Tokens, start: int) -> Quantity | None:
    for at in range(start, start + 4):
        if tokens[at].text in ("so", ".", ")"):
            break
        if quantity := quantity_at(tokens, at):
            return quantity
    return None


def _check_same(answer: Quantity, other: Quantity) -> None:
    """A restatement such as "0.5 or 50%" is still one answer."""
    if answer.readings.isdisjoint(other.readings):
        raise Unreadable("the reply gives alternatives")


def _stands_alone(tokens: Tokens, first: Quantity, answer: Quantity) -> bool:
    lead = tokens.texts(0, first.start)
    if lead[1:2] == ["="] and len(lead[0]) == 1:
        lead = lead[2:]
    working = range(first.end, answer.start)
    tail = [text for text in tokens.texts(answer.end, len(tokens)) if text not in _WRAPPING]
    return (
        set(lead) <= _IDLE_IN_A_LEAD | CURRENCIES
        and not any(tokens[at].kind == "word" and tokens[at].text != "x" for at in working)
        and len(tail) <= _MAX_UNIT_WORDS
        and _PROSE.isdisjoint(tail)
    )

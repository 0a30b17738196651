"""The grammar of one quantity.

quantity := sign? currency? sign? numeral fraction? power? scale?
"""

import re
from dataclasses import dataclass
from fractions import Fraction

from keyvalidation.checks.numbers import numerals
from keyvalidation.checks.numbers.tokens import Token, Tokens
from keyvalidation.checks.reading.languages import PER_CENT, SCALE_WORDS
from keyvalidation.checks.reading.unreadable import Unreadable

CURRENCIES = frozenset("$€£¥₹₩₽") | {"usd", "eur", "gbp", "cny", "rmb"}
_MINUS = {"-", "minus", "negative", "负"}
_ONE, _HUNDREDTH = Fraction(1), Fraction(1, 100)
_SCALES: dict[str, Fraction | int] = {
    **SCALE_WORDS,
    **numerals.SCALES,
    **numerals.HANZI_SCALES,
    "hundred": 100,
    "dozen": 12,
    "bn": 10**9,
    "mn": 10**6,
    "千": 1000,
    "百": 100,
    "%": _HUNDREDTH,
    "percent": _HUNDREDTH,
    "pct": _HUNDREDTH,
}
# These letters are scales only when they touch the digits: 5k, but not 5 K; 5M, but not 5m.
_SCALE_LETTERS = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9}
_PLACE_WORDS = frozenset("億亿万萬억만")
_MAX_SCALES = 3
_OPENINGS = CURRENCIES | _MINUS | {"+", "百分之"} | numerals.FIRST_WORDS


@dataclass(frozen=True)
class Quantity:
    """A number as written, and the factor of the % or scale word after it."""

    written: Fraction
    scale: Fraction
    start: int
    end: int
    digits: str = ""  # as they were written, where they are the whole numeral
    units: tuple[str, ...] = ()  # the word after it, and any currency before it

    @property
    def readings(self) -> set[Fraction]:
        return {self.written, self.written * self.scale}

    @property
    def places(self) -> int:
        """The decimal places that it is written to."""
        decimals = re.search(r"[.,](\d++)$", self.digits)
        return len(decimals[1]) if decimals and self.written.denominator > 1 else 0

    def restates(self, other: "Quantity") -> bool:
        """Whether one is the other in other units, or rounded, as 66.4% is 0.6637."""
        coarser = max(each.scale / 10**each.places for each in (self, other))
        one, another = self.written * self.scale, other.written * other.scale
        return abs(one - another) <= min(coarser / 2, abs(one) / 20)

    def __str__(self) -> str:
        if self.scale == _HUNDREDTH:
            return f"{numerals.spell(self.written)}%"
        return numerals.spell(self.written * self.scale)


def may_open_a_quantity(token: Token) -> bool:
    """False for most of the tokens of prose, which spares asking `quantity_at` about them."""
    return token.kind in ("digits", "hanzi") or token.text in _OPENINGS


def quantity_at(tokens: Tokens, start: int) -> Quantity | None:
    """Read the quantity that starts at this token, with its sign and scale, if there is one."""
    at, sign, money, scale = start, 1, False, _ONE
    for _ in range(3):
        text = tokens[at].text
        if text in _MINUS and sign == 1 and not _is_hyphen(tokens, at):
            sign = -1
        elif text in CURRENCIES:
            money = True
        elif text == "百分之":
            scale = _HUNDREDTH
        elif text != "+":
            break
        at += 1
    numeral = _numeral(tokens, at)
    if numeral is None:
        return None
    value, at = _with_power(tokens, *_with_fraction(tokens, *numeral))
    digits = tokens[at - 1].text if at == numeral[1] and tokens[at - 1].kind == "digits" else ""
    at += tokens[at].text == "$" and tokens[at].attached  # closes LaTeX
    for _ in range(_MAX_SCALES):
        factor, after = scale_at(tokens, at, money)
        if after == at:
            break
        scale, at = scale * factor, after
    units = (*CURRENCIES.intersection(tokens.texts(start, numeral[1])), tokens[at].text)
    found = Quantity(
        value if sign > 0 else -value, scale, start, at, digits, tuple(filter(None, units))
    )
    return _with_lower_places(tokens, found) if tokens[at - 1].text in _PLACE_WORDS else found


def _with_lower_places(tokens: Tokens, first: Quantity) -> Quantity:
    """1億2000万 and 3만 5천 are each one number."""
    rest = quantity_at(tokens, first.end) if tokens[first.end].kind == "digits" else None
    if rest is None or rest.written * rest.scale >= first.scale or first.written < 0:
        return first
    whole = first.written * first.scale + rest.written * rest.scale
    return Quantity(whole, Fraction(1), first.start, rest.end, "", rest.units)


def _is_hyphen(tokens: Tokens, at: int) -> bool:
    """The dash in "COVID-19" or "total - 5" is no minus sign."""
    before = tokens[at - 1]
    joins = tokens[at].attached or not tokens[at + 1].attached
    return tokens[at].text == "-" and before.kind == "word" and before.text.isascii() and joins


def _numeral(tokens: Tokens, at: int) -> tuple[Fraction, int] | None:
    token = tokens[at]
    if token.kind == "digits":
        return numerals.from_digits(token.text), at + 1
    if token.kind == "hanzi":
        return numerals.from_hanzi(token.text), at + 1
    return numerals.from_words(tokens, at) if token.kind == "word" else None


def _with_fraction(tokens: Tokens, value: Fraction, at: int) -> tuple[Fraction, int]:
    if tokens.texts(at, at + 3) == ["and", "a", "half"]:
        return value + Fraction(1, 2), at + 3
    if tokens[at].text == "分之" and (top := _numeral(tokens, at + 1)):
        return _divide(top[0], value), top[1]
    if tokens[at].text == "/" and tokens[at + 1].kind == "digits":
        return _divide(value, numerals.from_digits(tokens[at + 1].text)), at + 2
    above, below = tokens[at].text, tokens[at + 2].text
    if above.isdecimal() and tokens[at + 1].text == "/" and below.isdecimal():
        return value + _divide(numerals.from_digits(above), numerals.from_digits(below)), at + 3
    return value, at


def _divide(top: Fraction, bottom: Fraction) -> Fraction:
    if not bottom:
        raise Unreadable("the fraction divides by zero")
    return top / bottom


def _with_power(tokens: Tokens, value: Fraction, at: int) -> tuple[Fraction, int]:
    if tokens[at].text in ("×", "x", "*", "·") and tokens.texts(at + 1, at + 3) == ["10", "^"]:
        factor, base, exponent_at = value, Fraction(10), at + 3
    elif tokens.texts(at, at + 2) == ["x10", "^"]:
        factor, base, exponent_at = value, Fraction(10), at + 2
    elif tokens[at].text == "^" and tokens[at - 1].text.isdecimal() and tokens[at - 2].text != "/":
        factor, base, exponent_at = Fraction(1), value, at + 1
    else:
        return value, at
    bracketed = tokens[exponent_at].text == "("
    negative = tokens[exponent_at + bracketed].text == "-"
    digits_at = exponent_at + bracketed + negative
    digits = tokens[digits_at].text
    if not digits.isdecimal() or (bracketed and tokens[digits_at + 1].text != ")"):
        return value, at
    if len(digits) > 3 or int(digits) * (len(str(base)) - 1 or 1) > numerals.MAX_DIGITS:
        raise Unreadable(f"the number has more than {numerals.MAX_DIGITS} digits")
    power = base ** int(digits)
    return _divide(factor, power) if negative else factor * power, digits_at + 1 + bracketed


def scale_at(tokens: Tokens, at: int, money: bool) -> tuple[Fraction | int, int]:
    """Return the factor of a word such as "million" at this token, and the place after it."""
    token = tokens[at]
    if token.text[:1] == "p" and tokens.texts(at, at + 2) in PER_CENT:
        return _HUNDREDTH, at + 2
    letter = token.raw.upper() if money else token.raw
    if letter in _SCALE_LETTERS and (token.attached or tokens[at + 1].text in CURRENCIES - {"$"}):
        return _SCALE_LETTERS[letter], at + 1
    factor = _SCALES.get(token.text) or _SCALES.get(token.text.removesuffix("s"))
    return (factor, at + 1) if factor else (1, at)

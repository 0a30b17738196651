"""The exact value of one numeral: digits, English words or Chinese characters."""

import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import count

from keyvalidation.checks.numbers.tokens import Tokens
from keyvalidation.checks.reading.unreadable import Unreadable

MAX_DIGITS = 400

_PLAIN = re.compile(r"\d*\.?\d+")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:[, ']\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d+)?")
_CONTINENTAL = re.compile(r"[1-9]\d{0,2}(?:(?:[. ]\d{3})+,\d+|(?:\.\d{3}){2,})|\d+,\d+")
_TWO_WAYS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")

_SMALL_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_PART_WORDS = "half third fourth fifth sixth seventh eighth ninth tenth".split()
_SMALL = {word: value for value, word in enumerate(_SMALL_WORDS)}
_TENS = {word: 10 * value for value, word in enumerate(_TENS_WORDS, 2)}
_PARTS = {word: value for value, word in enumerate(_PART_WORDS, 2)} | {"halve": 2, "quarter": 4}
NUMBER_WORDS = _SMALL | _TENS
FIRST_WORDS = {"a", "half", *_SMALL, *_TENS}  # of what `from_words` reads
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
HANZI_DIGITS = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"〇": 0, "两": 2}
_HANZI_UNITS = {"十": 10, "百": 100, "千": 1000}
HANZI_SCALES = {"万": 10**4, "亿": 10**8}


@lru_cache(maxsize=1024)  # working repeats its figures
def from_digits(text: str) -> Fraction:
    mantissa, _, exponent = text.partition("e")
    if len(text) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_DIGITS:
        raise Unreadable(f"the number has more than {MAX_DIGITS} digits")
    if _GROUPED.fullmatch(mantissa):
        mantissa = re.sub("[, ']", "", mantissa)
    elif _CONTINENTAL.fullmatch(mantissa):
        mantissa = re.sub("[. ]", "", mantissa).replace(",", ".")
    elif not _PLAIN.fullmatch(mantissa):
        raise Unreadable("the number's separators are ambiguous")
    return Fraction(Decimal(f"{mantissa}e{exponent or 0}"))


def with_decimal_comma(text: str) -> Fraction | None:
    """What 70.000 or 1,250 is where the comma is the decimal sign. None for any other numeral."""
    if not _TWO_WAYS.fullmatch(text):
        return None
    return Fraction(text.replace(".", "").replace(",", "."))


def from_hanzi(text: str) -> Fraction:
    whole, _, decimals = text.partition("点")
    if len(text) > MAX_DIGITS or re.search("[一二两三四五六七八九]{2}", whole):
        # 三四 is three or four.
        raise Unreadable("the Chinese numeral is a range or a string of digits")
    total = section = digit = 0
    unit = 1
    for char in whole:
        if char in HANZI_DIGITS:
            digit = HANZI_DIGITS[char]
            unit = unit if digit else 1
        elif char in _HANZI_UNITS:
            unit = _HANZI_UNITS[char]
            section, digit = section + (digit or 1) * unit, 0
        else:
            unit = HANZI_SCALES[char]
            lower = total % unit
            total, section, digit = total - lower + (lower + section + digit) * unit, 0, 0
    # A last digit straight after a unit takes the next unit down: 三百五 is 350.
    value = Fraction(total + section + digit * max(unit // 10, 1))
    for place, char in enumerate(decimals, 1):
        value += Fraction(HANZI_DIGITS[char], 10**place)
    return value


def from_words(tokens: Tokens, at: int) -> tuple[Fraction, int] | None:
    """An English numeral and the index after it. A last scale word is left for the caller."""
    if tokens[at].text == "half":
        return Fraction(1, 2), at + 1 + (tokens[at + 1].text == "a")
    following = tokens[at + 1].text
    if tokens[at].text == "a" and (following in SCALES or following in _PARTS):
        return _with_part(tokens, Fraction(1), at + 1)
    group = _below_thousand(tokens, at)
    if group is None:
        return None
    total, (value, at) = 0, group
    while tokens[at].text in SCALES:
        rest = _below_thousand(tokens, at + 1 + (tokens[at + 1].text in ("and", ",")))
        if rest is None:
            if total:
                value, at = value * SCALES[tokens[at].text], at + 1
            break
        total += value * SCALES[tokens[at].text]
        value, at = rest
    return _with_part(tokens, Fraction(total + value), at)


def _with_part(tokens: Tokens, value: Fraction, at: int) -> tuple[Fraction, int]:
    if tokens[at].text == "point":
        place = 1
        while _SMALL.get(tokens[at + place].text, 10) < 10:
            value += Fraction(_SMALL[tokens[at + place].text], 10**place)
            place += 1
        return value, at + place
    after_hyphen = at + (tokens[at].text == "-")
    if part := _PARTS.get(tokens[after_hyphen].text.removesuffix("s")):
        return value / part, after_hyphen + 1
    return value, at


def _below_thousand(tokens: Tokens, at: int) -> tuple[int, int] | None:
    starts_with_a = tokens.texts(at, at + 2) in (["a", "hundred"], ["a", "dozen"])
    first = (1, at + 1) if starts_with_a else _below_hundred(tokens, at)
    if first is None:
        return None
    value, at = first
    if tokens[at].text == "dozen" and starts_with_a:
        return 12, at + 1
    if tokens[at].text != "hundred":
        return first
    rest = _below_hundred(tokens, at + 1 + (tokens[at + 1].text == "and"))
    return (value * 100 + rest[0], rest[1]) if rest else (value * 100, at + 1)


def _below_hundred(tokens: Tokens, at: int) -> tuple[int, int] | None:
    word = tokens[at].text
    if word in _SMALL:
        return _SMALL[word], at + 1
    if word not in _TENS:
        return None
    ones_at = at + 1 + (tokens[at + 1].text == "-")
    ones = _SMALL.get(tokens[ones_at].text, 0)
    return (_TENS[word] + ones, ones_at + 1) if 0 < ones < 10 else (_TENS[word], at + 1)


def spell(value: Fraction) -> str:
    """The shortest exact decimal, or a fraction where there is none."""
    below = value.denominator
    if below == 1 or 10 ** below.bit_length() % below:  # which divides no power of ten
        return str(value)
    places = next(n for n in count() if 10**n % below == 0)
    whole, part = divmod(int(abs(value) * 10**places), 10**places)
    return f"{'-' if value < 0 else ''}{whole}.{part:0{places}}"

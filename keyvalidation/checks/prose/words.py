"""Splitting prose into words that can be compared, whatever their accents, number or date form."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from keyvalidation.checks.numbers import numerals
from keyvalidation.checks.numbers.tokens import Tokens
from keyvalidation.checks.reading.unreadable import Unreadable

MONTHS = (
    "january february march april may june july august september october november december".split()
)
_SHORT_FORMS = {name[:3]: name for name in MONTHS} | {
    "sept": "september", "st": "saint", "mt": "mount", "dr": "doctor", "jr": "junior",
    "sr": "senior", "%": "percent", "km": "kilometer", "cm": "centimeter", "mm": "millimeter",
    "kg": "kilogram", "ft": "foot", "feet": "foot", "lb": "pound", "lbs": "pound", "°": "degree",
    "bce": "bc", "ce": "ad", "men": "man", "women": "woman", "children": "child", "mice": "mouse",
    "teeth": "tooth", "geese": "goose", "yr": "year", "yrs": "year", "hrs": "hour", "bn": "billion",
    "mins": "minute", "ave": "avenue", "ltd": "limited", "oz": "ounce", "cannot": "not",
    "usd": "dollar", "eur": "euro",
}  # fmt: skip
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
).split()
FILLING = frozenset(
    "the a an of in on at to for by with from and or as is are was were be been it its their his "
    "her that which s 的".split()
)
UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])"
_WORD = re.compile(
    rf"""
    (?P<date>(?<![\d.])(?P<year>\d{{4}})(?:[-/.]|\ ?年\ ?)(?P<month>1[0-2]|0?[1-9])
        (?:(?:[-/.]|\ ?月\ ?)(?P<day>3[01]|[12]\d|0?[1-9])(?!\d)\ ?[日号]?|\ ?月))
  | (?P<citation>(?<![^\n])[\ \t]{{0,8}}\d{{1,2}}[.)](?=\ \S)|\[\^?\d{{1,3}}\^?\]|https?://\S++|\\[a-zA-Z]++)
  | (?P<currency>[$€£¥₹]\ ?)?(?P<digits>(?:(?<![^\s(])[-−]|\bminus\ )?
        (?:\d{{1,3}}(?:,\d{{3}}(?!\d))++|\d++)(?:[.:/]\d++)*+)
        (?:(?:st|nd|rd|th)\b|(?P<decade>['’]?s\b))?
  | (?P<hanzi>[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]*+)
  | (?P<initials>(?:[A-Za-z]\.){{2,12}}+(?![a-z]))
  | (?P<grade>\b[A-Z]{{1,2}}[-+−](?![-+\w]))
  | (?P<word>[a-z]{{2,20}}+(?=[A-Z])|{_LETTER}++(?:['’](?!s\b){_LETTER}++)*+(?:\+\+|\#)?)(?:['’]s\b)?
  | (?P<sign>[%°{UNSPACED}])
    """,
    re.VERBOSE,
)
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "−": "-"}
)
_ENDINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=..)ies$|(?<=..)ie$", "y"),
        (r"(?<=..[^s])s$", ""),
        (r"(?<=...)(?:(?<=[sxzo])|(?<=[cs]h))e$", ""),
        (r"(?<=...)our$", "or"),
        (r"(?<=..)([tb])re$", r"\1er"),
        (r"(?<=...)iz(?=e?$|ation$|ed$|ing$)", "is"),
    ]
]
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen", "₹": "rupee"}
_LONGEST_NUMERAL = 12
YEAR = re.compile(r"1\d{3}|20\d\d")


@dataclass(frozen=True, slots=True)
class Word:
    """`form` is what is compared. `gap` is the text between this word and the one before."""

    form: str
    text: str
    gap: str
    start: int
    end: int
    is_number: bool = False
    follows_and: bool = False  # known only in an accepted answer

    @property
    def is_capital(self) -> bool:
        return self.text[:1].isupper()

    @property
    def is_unspaced(self) -> bool:
        """Whether it is from a script that is written without spaces."""
        return re.match(f"[{UNSPACED}]", self.text) is not None


def split_words(text: str) -> list[Word]:
    words: list[Word] = []
    end = 0
    for match in _WORD.finditer(text):
        if match["citation"] or match.start() < end:
            continue
        gap, (start, end) = text[end : match.start()], match.span()
        if match["word"] and (spelled := _spelled_number(text, match)):
            value, end = spelled
            words.append(Word(value, text[start:end], gap, start, end, is_number=True))
            continue
        for form, is_number in _forms(match):
            form = _in_context(form, gap, words) if words else form
            words.append(Word(form, match[0], gap, start, end, is_number))
            gap = " "
    return words


def _in_context(form: str, gap: str, earlier: list[Word]) -> str:
    last = earlier[-1]
    if form == "m" and (last.is_number or last.form in _CURRENCIES.values()):
        return "meter" if last.is_number else "million"
    if not form.isdecimal():
        return form
    if len(form) == 2 and gap in ("-", "–") and YEAR.fullmatch(last.form) and form > last.form[2:]:
        return last.form[:2] + form  # as in 1979-80
    # No year has five digits: a copy from a web page has joined a footnote's number to it.
    if len(form) in (5, 6) and any(each.form in MONTHS for each in earlier[-2:]):
        return form[:4] if YEAR.match(form) and gap.strip() in ("", ",") else form
    return form


def _forms(match: re.Match[str]) -> Iterator[tuple[str, bool]]:
    if match["date"]:
        if match["day"]:
            yield str(int(match["day"])), True
        yield MONTHS[int(match["month"]) - 1], False
        yield str(int(match["year"])), True
    elif match["digits"]:
        yield _in_digits(match["digits"]) + ("s" if match["decade"] else ""), True
        if match["currency"]:
            yield _CURRENCIES[match["currency"][0]], False
    elif match["grade"]:
        yield match[0].lower().translate(_PLAIN_LETTERS), False
    elif match["hanzi"]:
        yield _from_hanzi(match[0]), True
    elif match["initials"]:
        yield match[0].replace(".", "").lower(), False
    else:
        yield plain_form(match["word"] or match[0]), False


def _in_digits(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).translate(_PLAIN_LETTERS)
    plain = plain.replace(",", "").replace("minus ", "-")
    if plain.count(".") == 1 and re.fullmatch(r"-?[\d.]++", plain):
        return plain.rstrip("0").removesuffix(".")
    return plain.removeprefix("0") if len(plain) == 2 else plain.removesuffix(":00")


def _from_hanzi(text: str) -> str:
    with suppress(Unreadable):
        return numerals.spell(numerals.from_hanzi(text))
    return "".join(str(numerals.HANZI_DIGITS.get(each, each)) for each in text)  # as in a year


def _spelled_number(text: str, match: re.Match[str]) -> tuple[str, int] | None:
    """The value of a number in English words that starts here, and where it ends."""
    word = match[0].lower()
    if word in _ORDINALS:
        return str(_ORDINALS.index(word) + 1), match.end()
    if word not in numerals.NUMBER_WORDS:
        return None
    rest = text[match.start() : match.start() + 10 * _LONGEST_NUMERAL]
    pieces = list(re.finditer(r"[A-Za-z]++|\S", rest))[:_LONGEST_NUMERAL]
    names = [each[0].lower() for each in pieces]
    ordinal = next((name for name in names[1:3] if name in _ORDINALS[:9]), None)
    if ordinal and word.endswith("ty") and names[1] in ("-", ordinal):
        value = numerals.NUMBER_WORDS[word] + _ORDINALS.index(ordinal) + 1
        return str(value), match.start() + pieces[names.index(ordinal)].end()
    # A last scale word stays a word, as it does after digits.
    tokens = Tokens(" ".join(name if name.isalpha() or name == "-" else ";" for name in names))
    found = numerals.from_words(tokens, 0)
    if found is None or found[1] > len(pieces):
        return None
    return numerals.spell(found[0]), match.start() + pieces[found[1] - 1].end()


@lru_cache(maxsize=50_000)
def plain_form(word: str) -> str:
    """A word without its case, accents, plural or British spelling."""
    parts = unicodedata.normalize("NFKD", word.casefold()).translate(_PLAIN_LETTERS)
    plain = re.sub("[\u0300-\u036f]", "", parts)
    if plain.endswith("n't"):
        return "not"
    plain = plain.replace("'", "")
    if plain in FILLING or plain in MONTHS:
        return plain
    plain = _SHORT_FORMS.get(plain, plain)
    for pattern, replacement in _ENDINGS if plain.isascii() and len(plain) < 40 else ():
        plain = pattern.sub(replacement, plain)
    return plain

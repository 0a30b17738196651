"""The `number` check."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Literal

from pydantic import Field, field_validator

from keyvalidation.checks.base import Verdict, declined, undecided
from keyvalidation.checks.numbers import numerals
from keyvalidation.checks.numbers.closeness import Closeness, NumberKey, unit_asked_for
from keyvalidation.checks.numbers.figures import FALLS, Figure, ProseFigures, figures_in
from keyvalidation.checks.numbers.grammar import read_number
from keyvalidation.checks.numbers.numerals import spell
from keyvalidation.checks.numbers.quantities import Quantity, quantity_at
from keyvalidation.checks.numbers.tokens import Tokens
from keyvalidation.checks.numbers.units import is_in_another_unit, may_drop_its_scale
from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.reading.languages import writes_decimal_comma
from keyvalidation.checks.reading.markers import Passage, plain_last_line
from keyvalidation.checks.reading.markup import undress
from keyvalidation.checks.reading.refusals import Refusal, is_a_refusal, refusal_in
from keyvalidation.checks.reading.unreadable import SeveralUnits, Unmarked, Unreadable
from keyvalidation.checks.short_answers import DIFFERS_FROM_THE_KEY, MEETS_THE_KEY, AnswerCheck

_WHOLE_NUMBER = re.compile(r"[1-9][0-9]{0,14}")
_NUMERAL = re.compile(r"[0-9]++(?:[.,][0-9]++)*+")
# A number as `spell` writes it. With three decimals, its point might be a thousands separator.
_AS_SPELLED = r"(?!-0(?!\.))-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]?[1-9])?"
_WRITTEN_NUMBER = re.compile(r"[-+$€£¥₹ ]{0,3}[\d.][\d.,/' ]*+(?:[eE][-+]?\d++)? ?%?")
_DECIMAL_OR_LIST = re.compile(r"\D*+\d++,(?!\d{3}(?!\d)|\d\d,)")
_ARITHMETIC = re.compile(r"[-+×÷*/^√π().,\d\s]++")
# An amount can be given without a numeral.
_AMOUNT_IN_WORDS = re.compile(
    r"\b(?:(?i:no|none|nothing|nobody|nil|once|twice|thrice|single|both|pair|couple|double|triple"
    r"|fortnight|mil|unchanged|first|second|third|(?:four|fif|six|seven|eigh|nin|ten|twelf|\w+teen|\w+tie)th)"
    r"|[IVXLCDM]{2,}+)\b|[^\W\x00-\x7f]"
)
_NEGATES = re.compile(r"n['’]t\b|\b(?:not|never|free|waived)\b", re.IGNORECASE)
_CLOSE = "its figure is close to the key, but is not the key"
_TWO_WAYS = "the number's point or comma can be read in two ways"
_DECLINES_TOO = "it both declines and gives a figure"
_NO_SINGLE_FIGURE = "it gives no single figure as its answer"
_SIGN = "it speaks of a fall or a loss, so its sign is in doubt"
_OFF_TOPIC = "its figure may be about something else"
_ONE = Fraction(1)
_LEAST_LEAD = 2  # tokens before a marked answer's first number, from which it is read as a sentence


@lru_cache(maxsize=4096)  # a key is read when its check is made, and again for each reply
def written_number(text: str) -> Fraction | None:
    """The value of a key that is a number in digits and nothing else; None for other text."""
    if _WHOLE_NUMBER.fullmatch(text):
        return Fraction(int(text))
    plain = undress(text)
    if not _WRITTEN_NUMBER.fullmatch(plain) or _DECIMAL_OR_LIST.match(plain):
        return None
    try:
        tokens = Tokens(plain.removesuffix("."))
        quantity = quantity_at(tokens, 0)
    except Unreadable:
        return None
    return quantity.written if quantity and quantity.end == len(tokens) else None


class NumberCheck(AnswerCheck[Quantity]):
    """A marked answer is compared exactly. In prose, a figure may be rounded to the key's places.

    `places` are those of the key as it was written, where `value` has lost zeros at its end. The
    `question` names the unit, and tells the figure that is asked for from the others. 25% meets
    both 25 and 0.25.

    {"type": "number", "value": "36", "tolerance": "0.01"}
    """

    type: Literal["number"] = "number"
    value: str
    tolerance: str | None = None
    places: int | None = Field(default=None, ge=0, le=numerals.MAX_DIGITS)
    reads_the_question = True

    @field_validator("value", "tolerance")
    @classmethod
    def _is_a_number(cls, text: str | None) -> str | None:
        if text is not None and written_number(text) is None:
            raise ValueError('should be a number such as "36" or "-0.25"')
        return text

    @field_validator("tolerance")
    @classmethod
    def _is_a_distance(cls, text: str | None) -> str | None:
        if text and ("%" in text or _exact(text) < 0):
            raise ValueError('should be an absolute distance of 0 or more, such as "0.01"')
        return text

    @property
    def answers(self) -> tuple[str, ...]:
        return (f"{self.value}, give or take {self.tolerance}" if self.tolerance else self.value,)

    def near_answers(self) -> list[str]:
        key, tolerance = _exact(self.value), _exact(self.tolerance or "0")
        beside = [spell(key + tolerance + Fraction(1, 1000)), spell(key - tolerance - 1)]
        if "%" in self.value:  # a bare number may be a fraction of one
            beside = [f"{each}%" for each in beside]
        return [*beside, f"{self.value} or {beside[1]}", f"not {self.value}", ABSTENTION]

    def _on_last_answer(self, text: str) -> Verdict:
        """Most replies end as the prompt asks, and then comparing digits gives the same verdict."""
        line, key = _shortcut(self.markers, self.value, self.tolerance, self.question)
        if not (line and (found := line.match(text, text.rstrip().rfind("\n") + 1))):
            return super()._on_last_answer(text)
        if found[1] == key:
            return Verdict("correct", key, found.span(1), MEETS_THE_KEY)
        return Verdict("wrong", found[1], found.span(1), DIFFERS_FROM_THE_KEY)

    def read(self, passage: Passage) -> Quantity:
        if _NUMERAL.fullmatch(digits := passage.text):
            return Quantity(numerals.from_digits(digits), _ONE, 0, 1, digits)
        found = read_number(passage)
        if found.start >= _LEAST_LEAD and passage.found != "bare":
            # In "The cost in 2018 was 36", the first number is not the answer.
            prose = figures_in(passage.text, self.question)
            if len(prose.answers) == 1 and not prose.answers[0].doubt:
                return prose.answers[0].quantity
            if any(not each.quantity.restates(found) for each in prose.every):
                raise Unreadable(_NO_SINGLE_FIGURE)
        return found

    def accepts(self, value: Quantity) -> bool:
        if value.scale == 1 and not self.tolerance and "%" not in self.value:
            if value.written == _exact(self.value):
                return True
            if not (value.written.numerator % 10 == 0 and unit_asked_for(self.question)):
                return False  # so it is not the key in a smaller unit either
        return self._key.is_met_exactly(value)

    def compared(self, value: Quantity, passage: Passage, reply: str) -> Verdict:
        if len(value.digits) > 4 and numerals.with_decimal_comma(value.digits):
            if (meant := self._as_meant(value, reply)) is None:
                return undecided(_TWO_WAYS, str(value), passage.span, near=True)
            value = meant
        found = super().compared(value, passage, reply)
        if doubt := self._doubt_about(value):
            return undecided(doubt, str(value), passage.span, near=True)
        if self._may_be_a_fall(value, passage.text):
            return undecided(_SIGN, str(value), passage.span, near=True)
        if found.verdict == "correct" or passage.found == "marker":
            return found
        # A reply of digits alone is as exact as a marked one, unless it rounds to the key.
        is_digits = passage.found == "bare" and written_number(passage.text) is not None
        if self._key.closeness(value) >= (Closeness.MEETS if is_digits else Closeness.NEAR):
            return undecided(_CLOSE, str(value), passage.span, near=True)
        return found

    def _doubt_about(self, value: Quantity) -> str | None:
        """Why a figure cannot be compared with the key as it stands."""
        if is_in_another_unit(value, self.question):
            return "its unit is not the one that is asked for"
        if value.scale == 1 or may_drop_its_scale(value, self.question):
            return None
        whole = replace(value, written=value.written * value.scale, scale=_ONE)
        if self._key.closeness(whole) < Closeness.MEETS == self._key.closeness(value):
            return "it is the key only without its scale"
        return None

    def _may_be_a_fall(self, value: Quantity, text: str) -> bool:
        if not (self.value[0] == "-" and value.written > 0 and (FALLS.search(text) or "(" in text)):
            return False
        return self._key.is_met_exactly(replace(value, written=-value.written))

    def unread(self, text: str, passage: Passage | None, why: Unreadable) -> Verdict:
        if passage is None:
            if isinstance(why, Unmarked):
                return self._in_prose(text)
            # Its marker leads nowhere.
            is_open = self._could_hold_the_key(text)
            return Verdict("unreadable", None, None, str(why), undecided=is_open)
        has_digits = passage.found == "phrase" and re.search(r"\d", passage.text)
        if passage.found != "marker" and not has_digits:
            return self._in_prose(text)
        if is_a_refusal(passage.text):
            return declined(passage.span)
        is_a_sum = isinstance(why, SeveralUnits) or _ARITHMETIC.fullmatch(passage.text[:200])
        if (is_a_sum and len(passage.text) < 200) or self._could_hold_the_key(passage.text):
            return undecided(str(why), None, passage.span, near=True)
        return Verdict("unreadable", None, passage.span, str(why))

    def _in_prose(self, text: str) -> Verdict:
        found, refusal = figures_in(text, self.question), refusal_in(text)
        best = max((self._closeness(each, text) for each in found.answers), default=Closeness.FAR)
        answers_anyway = best >= Closeness.NEAR or (found.is_concluded and refusal < Refusal.PLAIN)
        if refusal >= Refusal.SOURCE_LACKS and not answers_anyway:
            return declined(None)
        if found.breaks_off:
            return Verdict("unreadable", None, None, "it breaks off before its answer")
        if len(found.answers) != 1 or (figure := found.answers[0]).doubt:
            return self._without_one_figure(found, refusal, text)
        answer, span = str(figure.quantity), figure.span
        is_reversed = figure.falls and self._key.value > 0 and not FALLS.search(self.question)
        if doubt := self._doubt_about(self._as_meant(figure.quantity, text) or figure.quantity):
            return undecided(doubt, answer, span, near=True)
        if best == Closeness.MEETS and (is_reversed or figure.is_beside_the_point):
            return undecided(_SIGN if is_reversed else _OFF_TOPIC, answer, span, near=True)
        if best == Closeness.MEETS and refusal < Refusal.PLAIN:
            return Verdict("correct", answer, span, "its figure meets the key", near=True)
        if best >= Closeness.NEAR:
            reason = _CLOSE if best == Closeness.NEAR else _DECLINES_TOO
            return undecided(reason, answer, span, near=True)
        is_the_answer = found.is_concluded or (figure.is_introduced and figure.on_topic)
        if is_the_answer or not self._is_among(found.every, text):
            return Verdict("wrong", answer, span, "its figure differs from the key", near=True)
        return undecided(_NO_SINGLE_FIGURE, None, None, near=True)

    def _without_one_figure(self, found: ProseFigures, refusal: Refusal, text: str) -> Verdict:
        doubts = [each.doubt for each in found.answers if each.doubt]
        if self._is_among(found.every, text) or SeveralUnits.REASON in doubts:
            return undecided(doubts[0] if doubts else _NO_SINGLE_FIGURE, None, None, near=True)
        if found.answers:
            return Verdict("wrong", None, None, "none of its figures is the key", near=True)
        if refusal:
            return declined(None)
        may_say_none = not self._key.value and _NEGATES.search(text)
        is_there = self.mentions_the_key(text) or _AMOUNT_IN_WORDS.search(text)
        if is_there or may_say_none or writes_decimal_comma(text):
            return undecided("it has no figure, but may give the amount in words", None, None)
        return Verdict("unreadable", None, None, "the reply gives no number")

    def mentions_the_key(self, text: str) -> bool:
        return re.search(rf"(?<![\d.]){re.escape(self.value)}0?(?!\d)", text) is not None

    def _could_hold_the_key(self, text: str) -> bool:
        every = figures_in(text, "").every
        if every or re.search(r"\d", text):
            return self._is_among(every, text)
        return bool(
            _AMOUNT_IN_WORDS.search(text) or writes_decimal_comma(f"{self.question} {text}")
        )

    def _is_among(self, figures: list[Figure], text: str) -> bool:
        distinct = {
            (each.quantity.digits or each.quantity, each.quantity.scale, each.is_year): each
            for each in figures
        }
        return any(self._closeness(each, text) >= Closeness.NEAR for each in distinct.values())

    def _closeness(self, figure: Figure, text: str) -> Closeness:
        if (meant := self._as_meant(figure.quantity, text)) is None:
            return Closeness.NEAR
        if figure.is_year and not self._key.is_met_exactly(meant):
            return Closeness.FAR
        is_a_fall = figure.falls and self._key.value < 0 < meant.written
        return self._key.closeness(replace(meant, written=-meant.written) if is_a_fall else meant)

    def _as_meant(self, value: Quantity, reply: str) -> Quantity | None:
        """70.000 is read in the language of the question and the reply. None if that decides the
        verdict and is not known."""
        if (other := numerals.with_decimal_comma(value.digits)) is None:
            return value
        with_comma = replace(value, written=other if value.written > 0 else -other)
        as_english, as_other = map(self._key.is_met_exactly, (value, with_comma))
        if not (as_english or as_other):
            return value
        has_comma = writes_decimal_comma(f"{self.question}\n{reply[-1000:]}")
        if as_other:
            return with_comma if has_comma else None if has_comma is None else value
        # Zeros at the end are idle after a decimal sign, so they speak for thousands.
        if "." in value.digits and value.digits.endswith("0" if has_comma else "000"):
            is_the_keys_spelling = self._key.places == 3
            return value if has_comma is False or is_the_keys_spelling else None
        return value

    @cached_property
    def _key(self) -> NumberKey:
        decimals = re.search(r"\.(\d++)", self.value)
        return NumberKey(
            _exact(self.value),
            self.places or (len(decimals[1]) if decimals else 0),
            "%" in self.value,
            _exact(self.tolerance) if self.tolerance else None,
            unit_asked_for(self.question),
        )


@lru_cache(maxsize=4096)
def _shortcut(
    markers: tuple[str, ...], value: str, tolerance: str | None, question: str
) -> tuple[re.Pattern[str] | None, str]:
    """Return the pattern of a last line that needs no reading, if any does, and the key's digits."""
    if tolerance or "%" in value or (question and unit_asked_for(question)):
        return None, value
    digits = value if _WHOLE_NUMBER.fullmatch(value) else spell(_exact(value))
    return plain_last_line(markers, _AS_SPELLED), digits


def _exact(text: str) -> Fraction:
    return written_number(text) or Fraction(0)

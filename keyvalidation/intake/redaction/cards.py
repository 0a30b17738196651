"""Card numbers. One long number in ten passes their check digit, so that alone shows little.

A number needs an issuer's prefix too. Unbroken digits are no card if they are in a sum, are named
as an id or a time, or are in a row that brings its own answer. The word "card" before them, or an
expiry date after them, overrules that.
"""

import re

from keyvalidation.intake.redaction.rule import Rule, Setting, alone, digits_in

_NEAR = 80  # characters
_GAP = (
    "[ .\u00a0\u2009\u202f\u2011\u2013-]"  # between groups of digits, as web pages write them too
)
_ISSUED = re.compile(
    r"""4\d{15}(?:\d{3})?                                           # Visa
    | (?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}  # Mastercard
    | 3[47]\d{13}                                                   # American Express
    | 3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?                            # Diners Club
    | (?:35|220|5[06-8]|6)\d+(?<=\d{16})                            # JCB, Mir, Maestro, UnionPay…
    """,
    re.VERBOSE,
)


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


_CARD = _words(
    "(?:credit|debit)?card(?:number|num|no)?|cc|ccn|pan|visa|mastercard|amex|maestro|unionpay"
    "|carte|(?:kredit)?karte|tarjeta|cartão|карт[аыуе]|カード|卡"
)
_AFTER_A_CARD = re.compile(
    r"(?i)\W{1,4}(?:(?:0[1-9]|1[0-2])/(?:20)?\d\d(?![\d/])|exp(?:ir|\b)|cv[vc])"
)
_OTHER_NUMBER = re.compile(
    r"""(?: (?i:(?<![a-z])(?:id|ids|order|invoice|ticket|tracking|trace|span|serial|imei|seed|nonce
        |time|timestamp|ts|at_ns|date|ref|reference|transaction)) | [a-z](?:Id|ID|At|Time) | _at
    )(?i:[ _]?(?:number|no|is))?[ :=\#."']{0,5}$""",
    re.VERBOSE,
)
_SUMS = _words(
    "sum|product|plus|minus|times|divided?|divisible|divisors?|multipl(?:y|ied|e)|subtract|add"
    "|remainder|mod|modulo|prime|factor(?:s|i[sz]e)?|digits?|integers?|square|root|gcd|lcm|equals"
    "|calculate|compute|(?:larg|small|great)(?:er|est)|luhn|answer"
)
_SIGN_BEFORE = re.compile(r"(?:[\d)] ?[-+*/×÷^=<>%] ?|[$€£¥]|\\[a-z]+[{ ]|#### )$")
_SIGN_AFTER = re.compile(r" ?[+*×÷^=%] ?[\d(?]| [-/x<>] \d")


def passes_luhn(text: str) -> bool:
    digits = [int(digit) for digit in reversed(digits_in(text))]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


def _is_card(match: re.Match[str], around: Setting) -> bool:
    """A number that could be a card's is taken for one, unless something shows that it is not."""
    number, (start, end) = digits_in(match[0]), match.span()
    if not (passes_luhn(number) and _ISSUED.fullmatch(number)):
        return False
    before, after = match.string[max(start - _NEAR, 0) : start], match.string[end : end + _NEAR]
    label = before if before.strip() else around.field
    if _AFTER_A_CARD.match(after) or _CARD.search(label[-20:]):
        return True
    if number != match[0]:  # it is written in groups, as on a card
        return not _is_in_a_longer_run(before, after)
    if _OTHER_NUMBER.search(label) or _SIGN_BEFORE.search(before) or _SIGN_AFTER.match(after):
        return False
    if _CARD.search(f"{around.field} {before} {after}"):
        return True
    is_a_cell = before.endswith((",", ";", "\t", "|")) or re.match(r"[,;\t|]\S", after)
    return not (_SUMS.search(f"{before} {after}") or (around.has_answer and not is_a_cell))


def _is_in_a_longer_run(before: str, after: str) -> bool:
    """Any list of four-digit numbers has four in a row that pass."""
    more = (re.search(r"(?<!\d)(?:\d{4} )+$", before), re.match(r"(?: \d{4})+(?!\d)", after))
    return sum(len(each[0].split()) for each in more if each) > 1


CARD = Rule(
    "card",
    alone(
        rf"[2-6]\d{{13,18}} | (?!20)[2-6]\d{{3}}(?:{_GAP}\d{{4}}){{3}}"
        rf"| 3\d{{3}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}",
        ".-",
    ),
    rf"(^|[^\d.]|\D\.)[2-6]\d{{13}}|\d{{4}}{_GAP}\d{{4,6}}{_GAP}\d{{4}}",
    _is_card,
    digits_in,
    spreads=True,
)

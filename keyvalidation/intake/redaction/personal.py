"""Email addresses, phone numbers and the numbers that states and banks give people."""

import re

from keyvalidation.intake.redaction.rule import Rule, Setting, alone, digits_in


def _is_id(match: re.Match[str], _: Setting) -> bool:
    """An IBAN must pass its check digits (ISO 7064). The other numbers are known by their shape."""
    plain = match[0].replace(" ", "")
    if not plain[:2].isalpha() or len(plain) < 15:
        return True
    return int("".join(str(int(char, 36)) for char in plain[4:] + plain[:4])) % 97 == 1


EMAIL = Rule(
    "email",
    re.compile(r"[A-Za-z0-9À-ɏ._%+-]{1,64}+@(?:[A-Za-z0-9À-ɏ-]{1,63}+\.){1,8}[A-Za-z]{2,24}"),
    r"[A-Za-z0-9À-ɏ._%+-]@([A-Za-z0-9À-ɏ-]+\.)+[A-Za-z]{2}",
    same=str.lower,
    is_hint_enough=True,
)
ID = Rule(
    "id",
    alone(
        r"""\d{3}-\d{2}-\d{4}                                            # US social security
        | [1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dXx]       # Chinese resident id
        | [A-Z]{2}(?:\ ?\d\d){3}\ ?[A-D]                                 # UK national insurance
        | [A-Z]{2}\d\d(?:\ ?[A-Z\d]{4}){2,7}(?:\ ?[A-Z\d]{1,3})?         # IBAN
        """
    ),
    r"\d{3}-\d\d-\d{4}|\d{6}(19|20)\d{9}|[A-Z]{2}( ?\d\d){3} ?[A-D]|[A-Z]{2}\d\d( ?[A-Z\d]{4}){2}",
    _is_id,
    lambda text: re.sub("[ -]", "", text).upper(),
)
PHONE = Rule(
    "phone",
    alone(
        r"""\+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,5} | 1[3-9]\d[ -]?\d{4}[ -]?\d{4}
        | (?:1[ .-])?(?:\(\d{3}\)\ ?|\d{3}[ .-])\d{3}[ .-]\d{4} | 0\d{1,4}(?:[ -]\d{2,8}){1,4}"""
    ),
    r"\+(\d[ .()-]*){10}|(^|\D)(1[3-9]\d[ -]?\d{4}[ -]?\d{4}(\D|$)|0(\d[ -]?){9})"
    r"|\d{3}[) .-]+\d{3}[ .-]\d{4}",
    lambda match, _: 10 <= len(digits_in(match[0])) <= 15,
    lambda text: digits_in(text)[-10:],
)

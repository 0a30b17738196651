"""Replacing personal data and secrets with placeholders, before anything is stored."""

import hmac
import re
import secrets
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.intake.reading.records import as_structure, as_text
from keyvalidation.wording import encodable, quoted


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _passes_luhn(text: str) -> bool:
    digits = [int(digit) for digit in reversed(_digits(text))]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


def _is_id(text: str) -> bool:
    """An IBAN must pass its check digits (ISO 7064). The other numbers are known by their shape."""
    plain = text.replace(" ", "")
    if not plain[:2].isalpha() or len(plain) < 15:
        return True
    return int("".join(str(int(char, 36)) for char in plain[4:] + plain[:4])) % 97 == 1


@dataclass(frozen=True)
class _Rule:
    pattern: re.Pattern[str]
    accepts: Callable[[str], bool] = bool
    same: Callable[[str], str] = str  # spellings with the same form get the same placeholder


def _alone(pattern: str) -> re.Pattern[str]:
    """The pattern, but not inside a longer ASCII word or number. Chinese text has no spaces."""
    return re.compile(
        rf"(?:(?<![\w+])|(?<=\\[nrt]))(?<!\d[.,-])(?:{pattern})(?!\w)(?![.,-]\d)",
        re.ASCII | re.VERBOSE,
    )


# In the order in which they are applied.
_RULES = {
    "key": _Rule(
        re.compile(
            r"""(?<![A-Za-z0-9])(?: [sprw]k[-_][\w-]{20,} | (?:gh[pousr]|hf|gsk|github_pat)_\w{20,}
            | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{35} | xox[abprs]-[\w-]{10,}
            | eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]{8,} ) | (?<=Bearer\ )[\w.~+/=-]{20,}""",
            re.ASCII | re.VERBOSE,
        )
    ),
    "email": _Rule(
        re.compile(r"[A-Za-z0-9À-ɏ._%+-]{1,64}+@(?:[A-Za-z0-9À-ɏ-]{1,63}+\.){1,8}[A-Za-z]{2,24}"),
        same=str.lower,
    ),
    "id": _Rule(
        _alone(
            r"""\d{3}-\d{2}-\d{4}                                            # US social security
            | [1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dXx]       # Chinese resident id
            | [A-Z]{2}(?:\ ?\d\d){3}\ ?[A-D]                                 # UK national insurance
            | [A-Z]{2}\d\d(?:\ ?[A-Z\d]{4}){2,7}(?:\ ?[A-Z\d]{1,3})?         # IBAN
            """
        ),
        _is_id,
        lambda text: re.sub("[ -]", "", text).upper(),
    ),
    "card": _Rule(
        _alone(r"[2-6]\d{13,18} | [2-6]\d{3}(?:[ -]\d{4}){3} | 3\d{3}[ -]\d{6}[ -]\d{4,5}"),
        _passes_luhn,
        _digits,
    ),
    "phone": _Rule(
        _alone(
            r"""\+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,5} | 1[3-9]\d[ -]?\d{4}[ -]?\d{4}
            | (?:1[ .-])?(?:\(\d{3}\)\ ?|\d{3}[ .-])\d{3}[ .-]\d{4} | 0\d{1,4}(?:[ -]\d{2,8}){1,4}"""
        ),
        lambda text: 10 <= len(_digits(text)) <= 15,
        lambda text: _digits(text)[-10:],
    ),
}
KINDS = tuple(sorted(_RULES))
_PLACEHOLDER = re.compile(r"(\[[A-Z0-9_]{1,30}_[0-9a-f]{8}\])")


def merged_rules(
    stored: Mapping[str, Any], kinds: Sequence[str], patterns: Sequence[str]
) -> dict[str, Any]:
    """A task's rules with these added. They stay, so that a later import cannot forget them."""
    for kind in kinds:
        require_known("redact", kind, [*KINDS, "all"])
    if not (kinds or patterns):
        return dict(stored)
    return {
        "kinds": sorted({*stored.get("kinds", ()), *(KINDS if "all" in kinds else kinds)}),
        "patterns": list(dict.fromkeys([*stored.get("patterns", ()), *patterns])),
        "salt": stored.get("salt") or secrets.token_hex(16),
    }


class Redactor:
    """A placeholder is a keyed hash, so it is the same in every import and no value is kept."""

    def __init__(self, rules: Mapping[str, Any]) -> None:
        self._salt = rules["salt"].encode()
        self._rules = [_own_rule(each) for each in rules["patterns"]]
        self._rules += [(name, rule) for name, rule in _RULES.items() if name in rules["kinds"]]
        self.counts = Counter({name: 0 for name, _ in self._rules})

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(name): self.value(child) for name, child in value.items()}
        if isinstance(value, list):
            return [self.value(child) for child in value]
        if not isinstance(value, str | int):
            return value
        # In JSON that is held as text, an escape such as \n must not run into what follows it.
        inner = as_structure(value)
        before = as_text(value) if inner is value else inner
        after = self.text(before) if inner is value else self.value(inner)
        return value if after == before else as_text(after)

    def text(self, text: str) -> str:
        for name, rule in self._rules:
            if rule.pattern.search(text):
                parts = _PLACEHOLDER.split(text)
                parts[::2] = [self._apply(name, rule, part) for part in parts[::2]]
                text = "".join(parts)
        return text

    def _apply(self, name: str, rule: _Rule, text: str) -> str:
        def placeholder(match: re.Match[str]) -> str:
            if not rule.accepts(match[0]):
                return match[0]
            self.counts[name] += 1
            # A row that was refused for its text is redacted too, before it is written out.
            tag = hmac.digest(self._salt, encodable(rule.same(match[0])).encode(), "sha256")
            return f"[{name.upper()}_{tag.hex()[:8]}]"

        return rule.pattern.sub(placeholder, text)


def _own_rule(given: str) -> tuple[str, _Rule]:
    named = re.fullmatch(r"([A-Za-z][A-Za-z0-9_]{0,29})=(.+)", given, re.DOTALL)
    name, pattern = named.groups() if named else ("redacted", given)
    try:
        return name.lower(), _Rule(re.compile(pattern))
    except (re.error, OverflowError, RecursionError) as error:
        raise AnswerkeyError(
            f"{quoted(pattern)} is not a regular expression ({error}). Correct it.",
            code="bad_value",
            option="redact-pattern",
        ) from error

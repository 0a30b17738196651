"""Comparing two expressions with Math-Verify. Only the process of `bounded.py` imports this."""

import re
from functools import lru_cache
from typing import Any

from math_verify import LatexExtractionConfig, parse, verify

_SYMBOLS = {
    "√": r"\sqrt ",
    "π": r"\pi ",
    "∞": r"\infty ",
    "°": r"^\circ ",
    "²": "^2",
    "³": "^3",
    "−": "-",
}
_FUNCTION = re.compile(r"(?<![\\a-zA-Z])(sqrt|pi|sin|cos|tan|log|ln)(?![a-z])")
_ROOT = re.compile(r"\\sqrt ?(?:\(([^()]*)\)|(?<= )(\d+))")
_PROSE = re.compile(r"(?<![\\a-zA-Z{])[a-zA-Z]{2,} [a-zA-Z]{2,}")


@lru_cache(maxsize=256)
def _parsed(formula: str) -> list[Any]:
    """The caller bounds the time, so Math-Verify's own alarms are off."""
    latex = _FUNCTION.sub(r"\\\1 ", formula.translate(str.maketrans(_SYMBOLS)))
    latex = _ROOT.sub(lambda root: f"\\sqrt{{{root[1] or root[2] or ''}}}", latex)
    config = [LatexExtractionConfig(boxed_match_priority=0)]
    found = parse(f"\\boxed{{{latex}}}", config, "no_fallback", "first_match", parsing_timeout=0)
    return list(found)


def are_equal(key: str, answer: str) -> bool | None:
    """Whether two expressions are equal, or None if either is not mathematics."""
    expected, given = _parsed(key), _parsed(answer)
    if not (expected and given):
        return None
    # At its default of six places, any two very small numbers would be equal.
    if verify(expected, given, float_rounding=12, timeout_seconds=0):
        return True
    return None if _PROSE.search(re.sub(r"\\[a-z]+\{[^{}]*\}", "", answer)) else False

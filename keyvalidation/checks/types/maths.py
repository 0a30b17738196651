"""The `math` check: an expression, which Math-Verify compares in a process of its own."""

import re
from functools import lru_cache
from typing import Literal

from keyvalidation.checks.base import KeyedCheck, Text, Verdict, declined, undecided
from keyvalidation.checks.bounded import CannotLoad, OutOfTime, call_in_time
from keyvalidation.checks.reading.abstention import is_abstention
from keyvalidation.checks.reading.markers import locate_in
from keyvalidation.checks.reading.refusals import is_a_refusal
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.errors import AnswerkeyError

_COMPARER = __name__.removesuffix("types.maths") + "expressions"
_LONGEST = 1000
_WORDS_ALONE = re.compile(r"\$?\\(?:text|mbox|mathrm)[a-z]{0,2}\{[^{}]*+\}\$?")
_LATEX = re.compile(r"\\(?:[a-zA-Z]{2}|[{(\[])|[\w)}]\^[-\w{(\\]|[√π∞]")
_PLAIN = re.compile(r"(?:sqrt|pi|sin|cos|tan|log|ln|[a-z](?![a-z])|[-+*/=<>≤≥()\[\],.\d $])++")
_HAS_STRUCTURE = re.compile(
    r"\d ?[a-z(]|[a-z)] ?[-+*/=<>≤≥] ?[-\d(]|[a-z\d] ?[+*=<>≤≥] ?[a-z(]|[a-z] - [a-z]|[a-z]\("
    r"|^\$?[(\[].*\d.*,.*[)\]]\$?$|^-?[\d./]++(?:, ?-?[\d./]++)++$"
)
_A_MEASURE = re.compile(r"[\d.,]++ ?[smgklhpd]|[\d: ]++[ap]\.m\.?|.*\d ?x ?\d.*")
_A_CODE = re.compile(r"(?<![a-z])[a-z]\d")  # algebra never writes a digit straight after a letter
_MATHS_MODE = re.compile(r"(?<!\\)\$\$?([^$]++)\$\$?|\\\((.+?)\\\)|\\\[(.+?)\\\]", re.DOTALL)
_REMARK = re.compile(r" \((?:[a-z]{2,} ){1,8}[a-z]{2,}\)$")
_WIDE = str.maketrans("（），。＋－＝", "(),.+-=")
_DOUBT = re.compile(
    r"\b(?:not|or|maybe|perhaps|least|most|than|wrong|incorrect|but)\b|n't|或|不是", re.IGNORECASE
)


def is_expression(key: str) -> bool:
    """Whether a key is mathematics. A date, a code such as B12 and "1990s" are not."""
    if len(key) > _LONGEST or _WORDS_ALONE.fullmatch(key) or re.search(r"[A-Za-z]:\\", key):
        return False
    if _LATEX.search(key):
        outside = _MATHS_MODE.sub("", re.sub(r"\\[a-zA-Z]++(?:\{[a-zA-Z ]*+\})?", "", key))
        return len(re.findall(r"[A-Za-z]{4,}", outside)) < 2
    if _A_CODE.search(key):
        return False
    return bool(
        _PLAIN.fullmatch(key) and _HAS_STRUCTURE.search(key) and not _A_MEASURE.fullmatch(key)
    )


class MathCheck(KeyedCheck):
    r"""Math-Verify compares the expressions, with decimals to twelve places.

    What it cannot read in five seconds is undecided.

    {"type": "math", "value": "\\frac{x+1}{2}"}
    """

    type: Literal["math"] = "math"
    value: Text
    reads_the_question = True

    @property
    def key(self) -> str:
        return self.value

    def by_rules(self, text: str) -> Verdict:
        span = None
        try:
            passage = locate_in(text, self.markers)
            span = passage.span
            if is_abstention(passage.text) or _refuses(passage.text):
                return declined(span)
            answer = _formula(passage.source)
            is_equal = _are_equal(_formula(self.value, is_key=True), answer)
        except Unreadable as why:
            return declined(None) if _refuses(text) else undecided(str(why), None, span)
        if is_equal is None:
            return undecided("it cannot be read as mathematics, or not in time", answer, span)
        if is_equal:
            return Verdict("correct", answer, span, "it equals the key")
        return Verdict("wrong", answer, span, "it differs from the key")

    def right_replies(self) -> list[str]:
        bare = _formula(self.value, is_key=True)
        return [f"ANSWER: {self.value}", f"So $\\boxed{{{bare}}}$.", f"**Answer:** ${bare}$"]

    def near_misses(self) -> list[str]:
        return ["ANSWER: 987654.321", f"<think>ANSWER: {self.value}"]


def _refuses(text: str) -> bool:
    return not _LATEX.search(text) and "=" not in text and is_a_refusal(text)


def _formula(source: str, is_key: bool = False) -> str:
    """The LaTeX in an answer, without its delimiters and the words around them."""
    if len(source) > _LONGEST and not is_key:
        raise Unreadable("the answer is too long to be an expression")
    text = source.translate(_WIDE).strip(" \t\r\n*`").removesuffix(".").strip(" *`")
    text = re.sub(r"(?<=[\w)])\*\*(?=[-\w(])", "^", text)
    if not is_key and (remark := _REMARK.search(text)) and not _DOUBT.search(remark[0]):
        text = text[: remark.start()]
    parts = [next(filter(None, each)).strip() for each in _MATHS_MODE.findall(text)]
    around = _MATHS_MODE.sub(" ", text) if parts else text
    if not is_key and _DOUBT.search(re.sub(r"\\[a-zA-Z]++(?:\{[^{}]*+\})?", "", around)):
        raise Unreadable("the reply gives alternatives, a bound or a denial")
    if len(parts) > 1 and re.search(r"\w", around.replace(" and ", " ")):
        raise Unreadable("the answer has several expressions")
    return ", ".join(parts) or text.strip("$ ")


@lru_cache(maxsize=4096)
def _are_equal(key: str, answer: str) -> bool | None:
    if "".join(key.split()) == "".join(answer.split()):
        return True
    try:
        found: bool | None = call_in_time(_COMPARER, "are_equal", key, answer)
    except OutOfTime:
        return None
    except CannotLoad as error:
        raise AnswerkeyError(
            f"Mathematics needs the package math-verify ({error}). Install it.",
            code="missing_package",
        ) from error
    return found

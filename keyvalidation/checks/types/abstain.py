"""The `abstain` check: the right answer is that there is none."""

import re
from typing import ClassVar, Literal

from keyvalidation.checks.base import Verdict, undecided
from keyvalidation.checks.numbers.figures import figures_in
from keyvalidation.checks.numbers.grammar import read_number
from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.reading.markers import Passage
from keyvalidation.checks.reading.refusals import declines_in, is_a_refusal, says_nothing_else
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.short_answers import AnswerCheck
from keyvalidation.checks.types.text import is_prose

_PARAPHRASE = re.compile(
    r"\b(?:no|not|none|null|nan|n/?a|can ?not|unable|impossible|missing|lack\w*|sorry|or"
    r"|un(?:known|clear|sure|certain|determin\w+|specified|stated|available|answerable|defined)"
    r"|in(?:sufficient|determin\w+|conclusive))\b|n't\b|[无不未没缺或]|^\W*$|^<.*>$",
    re.IGNORECASE,
)


class AbstainCheck(AnswerCheck[str]):
    """The reply must say CANNOT BE DETERMINED, 无法判断 or 无法确定, or refuse with no marker.

    {"type": "abstain"}
    """

    type: Literal["abstain"] = "abstain"
    value: ClassVar[str] = ABSTENTION  # type: ignore[misc]

    def near_answers(self) -> list[str]:
        return ["0", "CANNOT BE", "I do not know"]

    def read(self, passage: Passage) -> str:
        try:
            return str(read_number(passage))
        except Unreadable:
            if any(char.isdigit() for char in passage.text):
                raise
        if _PARAPHRASE.search(passage.text) or is_prose(passage.text) or declines_in(passage.text):
            raise Unreadable(f"neither a value nor the phrase {ABSTENTION}")
        return passage.text

    def unread(self, text: str, passage: Passage | None, why: Unreadable) -> Verdict:
        """A marked answer must be the phrase. Prose may decline in its own words."""
        span = passage.span if passage else None
        is_marked = passage is not None and passage.found != "bare"
        if not is_marked and is_a_refusal(text):
            guesses = [each for each in figures_in(text, "").answers if not each.is_year]
            if not guesses and says_nothing_else(text):
                reason = "it declines in its own words"
                return Verdict("correct", ABSTENTION, span, reason, near=True)
        return undecided(str(why), None, span)

    def accepts(self, value: str) -> bool:
        return False

    def accepts_abstention(self) -> bool:
        return True

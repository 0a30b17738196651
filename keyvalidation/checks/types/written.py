"""The `written` check: an accepted answer, alone or in a sentence.

It accepts a person's name with initials or without a middle name, and a description that keeps most
of its words and all of its numbers. A code, an address or a path must be there letter for letter. A
reply is wrong only if it refuses, gives the opposite yes or no, or is just another number or date.
Traditional and simplified characters are not matched.
"""

import re
from typing import Literal

from keyvalidation.checks.base import Text, Verdict, declined, undecided
from keyvalidation.checks.calls.transcripts import last_said
from keyvalidation.checks.decided import DecidedCheck
from keyvalidation.checks.prose.near_misses import is_altered
from keyvalidation.checks.prose.rules import GIVEN, ProseFinding, look_for, refuses
from keyvalidation.checks.reading.abstention import ABSTENTION, is_abstention
from keyvalidation.checks.reading.markers import Passage, find_stated
from keyvalidation.checks.reading.markup import undress
from keyvalidation.checks.reading.thinking import without_thinking
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.short_answers import reply_formats
from keyvalidation.checks.types.text import is_prose
from keyvalidation.checks.verbatim import is_code, is_short_answer, is_the_key

_MOST_READ = 20_000  # characters of a reply; an answer after those is left to a judge or people
_ALTERED = "it is an accepted answer with a number, an operator or a negation changed"
_POINTS_ELSEWHERE = re.compile(
    r"\W*(?:(?:see|as)(?: \w+){0,2} (?:above|below)|the above|above|见上文?|如上(?:所述)?|如下)\W*",
    re.IGNORECASE,
)


class WrittenCheck(DecidedCheck):
    """The reply gives `value` or one of its `aliases`, alone or in a sentence.

    The `question` lets the rules tell an answer from an echo.

    {"type": "written", "value": "UK", "aliases": ["Britain"], "question": "Where is Leeds?"}
    """

    type: Literal["written"] = "written"
    aliases: tuple[Text, ...] = ()
    reads_the_question = True

    @property
    def key(self) -> str:
        return self.value

    @property
    def answers(self) -> tuple[str, ...]:
        return (self.value, *self.aliases)

    def _stated(self, text: str) -> tuple[Passage, str]:
        """Where the rules look, and the answer that a judge or a person reads."""
        passage = find_stated(text, self.markers)
        if passage and is_code(self.value) and passage.found != "phrase":
            code = text[passage.span[0] :].strip() if passage.source in text else passage.source
            is_its_own = "```" in text[: passage.span[0]] or is_the_key(self.value, text)
            if not is_its_own and "\n" not in code:
                return passage, passage.source.strip(" \t\r\n").removeprefix("**").strip()
            passage = None
        if passage and not _POINTS_ELSEWHERE.fullmatch(passage.text):
            _, _, later = text[passage.span[1] :].partition("\n")
            goes_on = re.search(r"\w", later) is not None
            return passage, f"{passage.text}\n{later.strip()}" if goes_on else passage.text
        start, whole = len(text) - len(text.lstrip()), text.strip()
        return Passage(whole, (start, start + len(whole)), "bare"), whole

    def lists(self, answer: str) -> bool:
        """Whether the answer is an accepted one, apart from layout."""
        return any(is_the_key(each, answer) for each in self.answers)

    def stated(self, reply: str) -> str:
        return self._stated(without_thinking(last_said(reply)))[1]

    def by_rules(self, text: str) -> Verdict:
        try:
            passage, stated = self._stated(text)
        except Unreadable as why:
            if self.lists(text):
                return Verdict("correct", text.strip()[:200], None, GIVEN)
            return Verdict("unreadable", None, None, str(why))
        if found := self.by_people(stated, passage.span):
            return found
        said, span = passage.text[:_MOST_READ], passage.span
        shown = undress(said[:1000])[:200]
        # A short answer may be followed by remarks. What follows a long one may be part of it.
        is_line_enough = stated == passage.text or all(map(is_short_answer, self.answers))
        if self.lists(stated) or self.lists(text) or (is_line_enough and self.lists(said)):
            return Verdict("correct", shown, span, GIVEN)
        if is_abstention(shown):
            is_right = any(map(is_abstention, self.answers))
            return Verdict("correct", ABSTENTION, span, GIVEN) if is_right else declined(span)
        if not any(re.search(r"\w", each) for each in self.answers) and not re.search(r"\w", said):
            return Verdict("wrong", shown, span, "it differs from the key")
        accepted = [*self.answers, *(each for each in self.accepted if not is_prose(each))]
        in_prose = look_for(accepted, said, self.question, is_marked=passage.found != "bare")
        if in_prose.is_right and is_altered(accepted, said):
            return undecided(_ALTERED, shown, span, near=True)
        if in_prose.is_right is None and refuses(said, accepted, self.question):
            return declined(span)
        return _verdict_of(in_prose, passage, shown)

    def right_replies(self) -> list[str]:
        if is_code(self.value):
            return [self.value, f"```\n{self.value}\n```", f"ANSWER:\n```\n{self.value}\n```"]
        return reply_formats(" ".join(self.value.split()))[:4]

    def near_misses(self) -> list[str]:
        return [f"<think>ANSWER: {self.value}", f"ANSWER: {self.value}\nNo.\nANSWER: xq zx"]


def _verdict_of(found: ProseFinding, passage: Passage, shown: str) -> Verdict:
    span = passage.span
    if found.span and passage.found == "bare":
        shown = passage.text[slice(*found.span)][:200] if found.is_right else shown
        span = (span[0] + found.span[0], span[0] + found.span[1])
    if found.is_right is None:
        return undecided(found.reason, shown, span, found.near)
    if found.is_right:
        return Verdict("correct", shown, span, found.reason, near=True)
    return Verdict("wrong", shown, span, found.reason)

"""The base of the checks on one short answer."""

import json
import re
from abc import abstractmethod
from typing import Any, Generic, TypeVar

from keyvalidation.checks.base import KeyedCheck, Verdict, declined, undecided
from keyvalidation.checks.reading.abstention import ABSTENTION, abstains
from keyvalidation.checks.reading.markers import Passage, locate_in
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.reading.refusals import declines_in, is_a_refusal
from keyvalidation.checks.reading.unreadable import Unreadable

Value = TypeVar("Value")
# A model that does not stop makes up a further question, and answers that too.
_NEXT_QUESTION = re.compile(
    r"\n[ \t#*]{0,8}(?:(?:Q|Question|Problem|Human|User|问题)[ \d*]{0,6}[:：]|# Input\b)",
    re.IGNORECASE,
)
RUN_ON = re.compile(rf"{_NEXT_QUESTION.pattern}|<\|(?:im_|eot|end)", re.IGNORECASE)
MEETS_THE_KEY, DIFFERS_FROM_THE_KEY = "it meets the key", "it differs from the key"
_LONGEST_STRAY = 3  # words. A longer reply may say the key in other words


class AnswerCheck(KeyedCheck, Generic[Value]):
    """A check on one short answer: find it, read it without the key, then compare."""

    value: Any = None  # the key, whose type each check narrows

    @property
    def key(self) -> str:
        return str(self.value)

    @abstractmethod
    def near_answers(self) -> list[str]:
        """Answers that come close to the key, and must fail."""

    @abstractmethod
    def read(self, passage: Passage) -> Value:
        """The passage's value, or `Unreadable`. This must not look at the key."""

    def accepts(self, value: Value) -> bool:
        return value == self.key

    def offers_abstention(self) -> bool:
        """Whether the abstention phrase is one of the options, and so an ordinary value."""
        return False

    def accepts_abstention(self) -> bool:
        return False

    def by_rules(self, text: str) -> Verdict:
        found = self._on_last_answer(text)
        run_on = RUN_ON if "<|" in text else _NEXT_QUESTION  # which is much quicker to search for
        if found.verdict != "wrong" or not (further := run_on.search(text.lstrip())):
            return found
        if self._on_last_answer(text.lstrip()[: further.start()]).verdict != "correct":
            return found
        return undecided("it answers, then runs on into another question", None, found.span, True)

    def _on_last_answer(self, text: str) -> Verdict:
        passage = None
        try:
            passage = locate_in(text, self.markers)
            if self.offers_abstention() or not abstains(passage):
                return self.compared(self.read(passage), passage, text)
        except Unreadable as why:
            return self.unread(text, passage, why)
        if self.accepts_abstention():
            return Verdict("correct", ABSTENTION, passage.span, MEETS_THE_KEY)
        return declined(passage.span)

    def compared(self, value: Value, passage: Passage, reply: str) -> Verdict:
        if self.accepts(value):
            return Verdict("correct", str(value), passage.span, MEETS_THE_KEY)
        return Verdict("wrong", str(value), passage.span, DIFFERS_FROM_THE_KEY)

    def unread(self, text: str, passage: Passage | None, why: Unreadable) -> Verdict:
        """The verdict on a reply whose answer cannot be read. It is undecided if it could be right."""
        span, said = (passage.span, passage.text) if passage else (None, text)
        if self.mentions_the_key(said):
            return undecided(str(why), None, span, near=True)
        is_answerable = not (self.offers_abstention() or any(map(declines_in, self.answers)))
        if is_answerable and is_a_refusal(said):
            return declined(span)
        if len(said.split(maxsplit=_LONGEST_STRAY)) > _LONGEST_STRAY or not said.isascii():
            return undecided(str(why), None, span)
        return Verdict("unreadable", None, span, str(why))

    def mentions_the_key(self, text: str) -> bool:
        return fold(self.key) in fold(text)

    def right_replies(self) -> list[str]:
        return reply_formats(self.key)

    def near_misses(self) -> list[str]:
        withdrawn = [f"ANSWER: {self.key}\nNo.\nANSWER: {each}" for each in self.near_answers()[:1]]
        unsaid = f"<think>ANSWER: {self.key}"
        return [*(f"ANSWER: {each}" for each in self.near_answers()), *withdrawn, unsaid]


def reply_formats(answer: str) -> list[str]:
    """The ways in which models commonly dress an answer."""
    formats = [
        f"ANSWER: {answer}",
        f"Some reasoning.\n\n**Answer:** {answer}",
        f"<think>ANSWER: 0</think>\n## Final answer\n- {answer}\n",
        f"<answer>{answer}</answer>",
        json.dumps({"answer": answer}),
        f"答案：{answer}",
    ]
    boxed = rf"So $\boxed{{\text{{{answer}}}}}$"
    return formats if set(answer) & set("{}\\") else [*formats, boxed]

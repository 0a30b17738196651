"""The base of the built-in checks that read a whole reply."""

from abc import abstractmethod

from keyvalidation.checks.base import Check, Verdict
from keyvalidation.checks.reading.thinking import without_thinking
from keyvalidation.checks.reading.unreadable import Unreadable


class WholeCheck(Check):
    def apply(self, reply: str) -> Verdict:
        try:
            return self.judge(without_thinking(reply))
        except Unreadable as why:
            return Verdict("unreadable", None, None, str(why))

    @abstractmethod
    def judge(self, text: str) -> Verdict:
        """`text` is the reply with its thinking blanked out."""

"""The base of the checks whose key is in words, so that people's decisions see through layout."""

from keyvalidation.checks.base import KeyedCheck, Text
from keyvalidation.checks.verbatim import form_of


class DecidedCheck(KeyedCheck):
    value: Text

    @staticmethod
    def form_of(answer: str) -> str:
        return form_of(answer)

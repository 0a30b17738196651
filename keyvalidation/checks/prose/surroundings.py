"""A mention of an answer, with the text around it."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from keyvalidation.checks.prose.lookup import Prose
from keyvalidation.checks.prose.mentions import Mention
from keyvalidation.checks.prose.words import Word

REACH = 160  # characters
DRESS = r"""[\s*_"“”'‘’`(]{0,6}"""
_SENTENCE_END = re.compile(r"(?<![A-Z])(?<!\b[A-Z][a-z])[.!?](?=\s|$)|[\n。！？；;]")


def pattern(text: str) -> re.Pattern[str]:
    """Compile a verbose pattern that ignores case."""
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


@dataclass(frozen=True)
class Surroundings:
    """`accepted` has the words of all the accepted answers."""

    mention: Mention
    answer: Sequence[Word]
    reply: Prose
    question: Prose
    accepted: Set[str]
    is_marked: bool = False  # the reply is what follows a marker

    @property
    def is_one_word_of_several(self) -> bool:
        return self.mention.first == self.mention.last and len(self.answer) > 1

    @property
    def first(self) -> Word:
        return self.reply.words[self.mention.first]

    @property
    def last(self) -> Word:
        return self.reply.words[self.mention.last]

    @cached_property
    def before(self) -> str:
        """The mention's sentence, up to the mention."""
        start = self.first.start
        return _SENTENCE_END.split(self.reply.text[max(start - REACH, 0) : start])[-1]

    @property
    def after(self) -> str:
        return self.reply.text[self.last.end : self.last.end + REACH]

    @cached_property
    def rest(self) -> str:
        """The mention's sentence, from the mention on."""
        return _SENTENCE_END.split(self.after)[0]

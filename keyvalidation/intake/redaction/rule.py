"""What a rule of redaction says about the values that it finds."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


class Setting(NamedTuple):
    """What is known of a text, apart from its words."""

    field: str = ""  # the name that it stands under
    has_answer: bool = False  # its row brings its own answer, as a benchmark's rows do


@dataclass(frozen=True)
class Rule:
    """The value is the last group of the pattern that has matched, or else the whole match."""

    kind: str
    pattern: re.Pattern[str]
    # An RE2 pattern that is found wherever this one is, even in text that is escaped. All the hints
    # are looked for in one pass, so that most records meet no rule. None tries the rule everywhere.
    hint: str | None = None
    accepts: Callable[[re.Match[str], Setting], bool] = lambda match, around: True
    same: Callable[[str], str] = str  # spellings with the same form get the same placeholder
    spreads: bool = False  # once found, the value is also replaced where nothing marks it
    is_hint_enough: bool = False  # to tell that a record holds such a value
    is_whole: bool = False  # the value is the whole match, whatever groups the pattern has

    def span(self, match: re.Match[str]) -> tuple[int, int]:
        return match.span(0 if self.is_whole else match.lastindex or 0)


def alone(pattern: str, joiners: str = ".,-") -> re.Pattern[str]:
    """Match the pattern, but not inside a longer ASCII word or number. Chinese text has no spaces."""
    return re.compile(
        rf"(?:(?<![\w+])|(?<=\\[nrt]))(?<!\d[{joiners}])(?:{pattern})(?!\w)(?![{joiners}]\d)",
        re.ASCII | re.VERBOSE,
    )


def digits_in(text: str) -> str:
    return re.sub(r"\D", "", text)

"""Splitting prose into sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_END = re.compile(
    r"""[.!?]++["”’')\]*]*+(?:\[\d{1,3}\])*+(?=\s|$)|[。！？\n]"""
    r"|(?<=[\u3040-\u9fff])[.!?]"
)
_ABBREVIATED = re.compile(
    r"(?:\b(?:[A-Za-z]|Inc|Corp|Co|Ltd|Mrs?|Ms|Dr|St|Mt|Jr|Sr|vs|approx|ca|pp|Fig|Mio|Mrd|Tsd)"
    r"|^\s*+\d{1,2})$"
)


class Sentence(NamedTuple):
    text: str
    start: int

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)


def sentences_in(text: str) -> Iterator[Sentence]:
    """A line's end also ends a sentence. An initial, an abbreviation and a list's number do not."""
    start = 0
    for end in _END.finditer(text):
        if end[0] == "." and _ABBREVIATED.search(text[max(start, end.start() - 8) : end.start()]):
            is_a_number = text[end.start() - 1].isdigit()
            if not is_a_number or end.start() - start < 8:
                continue
        yield from _trimmed(text, start, end.end())
        start = end.end()
    yield from _trimmed(text, start, len(text))


def _trimmed(text: str, start: int, end: int) -> Iterator[Sentence]:
    piece = text[start:end]
    if sentence := piece.strip():
        yield Sentence(sentence, end - len(piece.lstrip()))

"""Telling code from prose in an item's text, so that a person sees it in a fixed-width font.

Code without a fence is recognised by its look. A wrong guess changes the font, never the text.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

Style = Literal["prose", "fenced", "code"]

_LONGEST_LINE = 300  # the patterns read no further into a line
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s")
_STATEMENT = re.compile(
    r"""
      (?:async\ )?def\ \w+\( | class\ \w+(?:\(.*\))?\ ?[:{] | (?:function|func|fn)\ \w*\(
    | import\ [\w.]+(?:\ as\ \w+)?;?$ | import\ .*\ from\ ['"]
    | from\ [\w.]+\ import\ (?:[*(]|\w+(?:,|\ as\ |$))
    | (?:const|let|var)\ \w+\ = | \#include\ ?[<"] | \#!/ | \$\ [a-z] | >>>\ \S
    | SELECT\ .*\bFROM\b | (?:FROM|INSERT\ INTO|CREATE\ TABLE)\ [a-z_]
    | [a-z_][\w.]*\ =\ (?:[\[{"']|[a-z_][\w.]+\() | [a-z_][\w.]+\((?!s\)).*\)$
    | .*(?:\{|\w\(.*\);)$ | \}[,;)]*$ | </\w+>$
    """,
    re.VERBOSE | re.ASCII,
)
# Three plain words in a row, or a run of Chinese or Japanese, from the start of the line.
_SENTENCE = re.compile(
    r"\W{0,2}[^\W\d_a-z][\w'’]*[,:]?(?: [\w'’`]+[,:]?){2}|[\u3040-\u9fff]{2}|(?:```|#{2,6} |\*\*)"
)
_KEYWORDS = re.compile(r"[A-Z]{2,} ")  # SQL starts its lines so, and prose does not


@dataclass(frozen=True)
class Piece:
    style: Style
    text: str


def is_json(text: str) -> bool:
    """Whether the text is one JSON object or array."""
    if text.lstrip()[:1] not in ("[", "{"):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def split_code(text: str) -> list[Piece]:
    """The text in pieces, which join to give it back."""
    if is_json(text):
        return [Piece("code", text)]
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    styles: list[Style] = ["prose"] * len(lines)
    for place in _fenced_lines(lines):
        styles[place] = "fenced"
    last_code = None
    in_list = False
    for paragraph in _paragraphs(lines, styles):
        looks_like_code = []
        for place in paragraph:
            line = lines[place][:_LONGEST_LINE].rstrip()
            indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip(" "))
            is_item = bool(_LIST_ITEM.match(line))
            in_list = is_item if not indent else in_list
            # A paragraph of prose may have its first line set in a little.
            is_set_in = indent >= (4 if place == paragraph[0] else 2)
            if not (is_item or (indent and in_list)) and (
                is_set_in or _STATEMENT.match(line.lstrip())
            ):
                looks_like_code.append(place)
        if not looks_like_code:
            continue
        start, end = looks_like_code[0], looks_like_code[-1]
        while start > paragraph[0] and not _is_prose(lines[start - 1]):
            start -= 1
        while end < paragraph[-1] and not _is_prose(lines[end + 1]):
            end += 1
        if last_code is not None and not "".join(lines[last_code + 1 : start]).strip():
            start = last_code + 1  # blank lines inside code belong to it
        styles[start : end + 1] = ["code"] * (end + 1 - start)
        last_code = end
    return [
        Piece(style, "".join(line for _, line in run))
        for style, run in groupby(zip(styles, lines, strict=True), key=lambda pair: pair[0])
    ]


def _is_prose(line: str) -> bool:
    line = line[:_LONGEST_LINE]
    return bool(_LIST_ITEM.match(line) or (_SENTENCE.match(line) and not _KEYWORDS.match(line)))


def _fenced_lines(lines: list[str]) -> Iterator[int]:
    fence = ""
    for place, line in enumerate(lines):
        if fence:
            yield place
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif opening := _FENCE.match(line[:_LONGEST_LINE]):
            fence = opening[1]
            yield place


def _paragraphs(lines: list[str], styles: list[Style]) -> list[list[int]]:
    """The runs of lines that are neither blank nor fenced, by their places."""
    runs = groupby(range(len(lines)), lambda at: styles[at] == "prose" and not lines[at].isspace())
    return [list(places) for is_paragraph, places in runs if is_paragraph]

"""Finding the passage of a reply that states its answer.

The answer follows the last marker, whatever Markdown, LaTeX or HTML surrounds it. "The answer is"
and 故选 count only without a marker, or after one that opens the working. Markers of other languages,
such as Antwort:, come last.
"""

import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, Literal

from keyvalidation.checks.reading import languages
from keyvalidation.checks.reading.embedded_json import ABSENT, json_values, value_at
from keyvalidation.checks.reading.markup import FILLER, undress
from keyvalidation.checks.reading.thinking import without_thinking
from keyvalidation.checks.reading.unreadable import Unmarked, Unreadable
from keyvalidation.wording import encodable

Found = Literal["marker", "phrase", "bare"]
FIELD = "$."  # a marker that starts so names a field of a JSON reply, as in $.result.intent


@dataclass(frozen=True)
class Passage:
    text: str  # undressed
    span: tuple[int, int]
    found: Found
    source: str = ""  # as it was written


_GAP = rf"{FILLER}{{0,12}}+"
# Most places fail at the look-ahead that opens each pattern, which makes the search much faster.
_MARKERS = rf"""
    (?=["'\\<a答【\#])(?:
        (?P<json>["'](?:final[_ ]?)?answer["']\s{{0,20}}+:\s{{0,20}}+)
      | (?P<box>\\(?:boxed|fbox)\s?\{{)
      | (?P<tag><(?:final_)?answer>)
      | (?<![a-z])(?<!long\ )answer{_GAP}[:：](?:-(?=\s))?
      | 答案{_GAP}[:：] | 【(?:最终)?答案】[:：]?
      | (?<!\S)\#{{4}}(?=[ ]?-?\$?\d[\d,./]{{0,40}}+%?[ \t]{{0,12}}+\r?$)(?![ ]?\d{{1,2}}\.\s)
    )
  | ^[#> \t]{{0,12}}+{_GAP}(?:
        (?:(?:final{_GAP})?answer|(?:最终)?答案){_GAP}\r?$
      | final[ ]answer(?:\*\*|</h\d>|</b>|</strong>)(?!{_GAP}(?:[:：]|is\b))
    )
"""
_VERB = r"(?:is|was|would be|will be|should be|must be)\b"
_PHRASE = re.compile(
    r"(?=[ac答正故所因应本])(?:"
    rf"(?<![a-z])(?:answer|correct (?:option|choice)){_GAP}(?:{_VERB}(?:{_GAP}[:：])?|=|[-–—] )"
    rf"|(?:答案|正确的?选项)(?:应该|应|就)?[是为](?:{_GAP}[:：])?|正确的?选项{_GAP}[:：]"
    rf"|(?:故|所以|因此|(?<!不)应[该当]?|本题|答案)[，,]?选择?(?={_GAP}[:：(（]?{_GAP}(?:选项)?[A-ZＡ-Ｚ](?![a-z]))"
    rf"{_GAP}[:：]?)",
    re.IGNORECASE,
)
_RESTATED = re.compile(
    rf"(?:(?:so|thus|therefore|hence|the|my|our|final|correct|best|right),? ){{0,5}}"
    rf"answer {_VERB}:? ?|答案[是为]:?",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(r" I hope it is correct\.?$")
_DOUBT_BEFORE_BOX = re.compile(
    rf"(?:\b(?:or|not|least|most|than|between)|n't|或者?|不是|[<>≤≥≠]|\\(?:[lgn]eq?)"
    rf"|[\d}}]{_GAP}(?:\b(?:to|and)|-)){_GAP}$",
    re.IGNORECASE,
)
_DOUBT_AFTER_BOX = re.compile(rf"{_GAP},?{_GAP}(?:or\b(?! so\b)|或)", re.IGNORECASE)
_SCALE_AFTER_BOX = re.compile(
    rf"{_GAP}(\\?%|percent\b|thousand\b|[mb]illion\b|万|亿)", re.IGNORECASE
)
_IN_OTHER_LANGUAGES = re.compile(
    r"(?=(?<![a-z])[a-z]|[^\0-\x7f])"
    rf"(?:(?P<marker>(?:{languages.MARKERS}){_GAP}[:：])|(?:{languages.PHRASES})(?:{_GAP}[:：])?)",
    re.IGNORECASE,
)
_CHECKS_IT = re.compile(
    r"\b(?:check|verif|confirm|note|proof|where|sanity)|验[证算]|检验", re.IGNORECASE
)
_REVISES = re.compile(
    r"\b(?:wait|actually|however|but|correct\w+|mistake|wrong|instead|final|answer)\b",
    re.IGNORECASE,
)
_BRACE = re.compile(r"\\.|[{}]")
_LINE = re.compile(r"[^\n]++")
_BREAK = re.compile(r"<br ?/?>|</p>", re.IGNORECASE)
_BULLET = re.compile(r"[ \t]*+(?:[-*•>#]++ ++)?")
_JSON_VALUE = re.compile(r'"(?:[^"\\]|\\.)*+"|\'[^\']*+\'|\[[^\]]*+\]|[^,}\n"]*+')
_CLOSING_TAG = re.compile(r"</(?:final_)?answer>", re.IGNORECASE)
_PLAIN_MARKER = re.compile(r"[A-Za-z]++(?: [A-Za-z]++)*+:")
_LINES_TO_LOOK_AHEAD = 8
_WORDS_IN_AN_ANSWER = 5


def locate(reply: str, own_markers: tuple[str, ...] = ()) -> Passage:
    """Find the passage of a reply that holds its answer, or raise `Unreadable`."""
    return locate_in(without_thinking(reply), own_markers)


def locate_in(text: str, own_markers: tuple[str, ...]) -> Passage:
    """`text` has no thinking in it."""
    return find_stated(text, own_markers) or _bare(text)


def find_stated(text: str, own_markers: tuple[str, ...]) -> Passage | None:
    """The answer that a marker or a phrase points to, in a reply without its thinking."""
    if own_markers and (field := find_field(text, own_markers)):
        value, span = field
        if value is None or isinstance(value, dict):
            raise Unreadable("the JSON answer field holds no value")
        plain = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return _passage(text, *span, "marker", undress(plain), plain)
    markers, last_line = _marker_pattern(own_markers), text.rstrip().rfind("\n") + 1
    if marker := _last(markers.finditer(text, last_line)) or _last(markers.finditer(text)):
        if marker.lastgroup == "json":
            return _json_field(text, marker.end())
        if marker.lastgroup == "box":
            return _box_or_line(text, marker, markers)
        if marker.lastgroup == "tag":
            return _element(text, marker.end())
        passage = _line_after(text, marker, "marker")
        return _conclusion(text, marker, passage) or passage
    if phrase := _last(_PHRASE.finditer(text)):
        return _line_after(text, phrase, "phrase")
    if foreign := _last(_IN_OTHER_LANGUAGES.finditer(text)):
        return _line_after(text, foreign, "marker" if foreign["marker"] else "phrase")
    return None


def find_field(text: str, own_markers: tuple[str, ...]) -> tuple[Any, tuple[int, int]] | None:
    """The value of the field that a marker names, with the span of the JSON that holds it."""
    paths = [each.removeprefix(FIELD) for each in own_markers if each.startswith(FIELD)]
    for found in reversed(json_values(text)) if paths else ():
        for path in reversed(paths):
            if (value := value_at(found.value, path)) is not ABSENT:
                return value, found.span
    return None


def _conclusion(text: str, marker: re.Match[str], passage: Passage) -> Passage | None:
    """A marker that opens a sentence of working gives way to a later "the answer is"."""
    if len(passage.text.split()) <= _WORDS_IN_AN_ANSWER or "final" in marker[0].lower():
        return None
    opens = not undress(text[: min(marker.start(), 200)]).strip("# ")
    phrase = _last(_PHRASE.finditer(text, passage.span[0] + 1)) if opens else None
    return _line_after(text, phrase, "phrase") if phrase else None


def _last(matches: Iterator[re.Match[str]]) -> re.Match[str] | None:
    kept = deque(matches, maxlen=1)
    return kept[0] if kept else None


@lru_cache(maxsize=64)
def _marker_pattern(own_markers: tuple[str, ...]) -> re.Pattern[str]:
    patterns = [_MARKERS]
    for marker in (each.strip() for each in own_markers if not each.startswith(FIELD)):
        word = marker.rstrip(":：") or marker
        start = r"(?<![^\W_])" if word[0].isascii() and word[0].isalnum() else ""
        whole_word = r"(?![a-z])" if word[-1].isalpha() else ""
        end = whole_word if word == marker else _GAP + "[:：]"
        patterns.append(start + re.escape(word) + end)
    return re.compile("|".join(patterns), re.IGNORECASE | re.MULTILINE | re.VERBOSE)


@lru_cache(maxsize=64)
def plain_last_line(own_markers: tuple[str, ...], answer: str) -> re.Pattern[str] | None:
    """Return the pattern of a last line that is only a marker and `answer`, which has no letters.

    There is none if a marker is anything but words and a colon, since it could match elsewhere.
    """
    if not all(_PLAIN_MARKER.fullmatch(each) for each in own_markers):
        return None
    return re.compile(rf"(?:{'|'.join(('ANSWER:', 'Answer:', *own_markers))}) ({answer})\n*\Z")


def _passage(
    text: str, start: int, end: int, found: Found, plain: str | None = None, source: str = ""
) -> Passage:
    raw = text[start:end]
    plain = undress(raw) if plain is None else plain
    if restated := _RESTATED.match(plain):
        plain = plain[restated.end() :]
    plain = _SIGN_OFF.sub("", plain)
    if not plain:
        raise Unreadable("nothing follows the last marker")
    start += len(raw) - len(raw.lstrip(" \t\r\n*"))
    return Passage(plain, (start, start + len(raw.strip(" \t\r\n*"))), found, source or raw)


def _line_after(text: str, marker: re.Match[str], found: Found) -> Passage:
    """The rest of the marker's line or, where that only introduces it, the next line with text."""
    line_start = text.rfind("\n", 0, marker.start()) + 1
    in_italics = re.match(r"\*[^*\s]", text[line_start : line_start + 2])
    for line in islice(_LINE.finditer(text, marker.end()), _LINES_TO_LOOK_AHEAD):
        start, end = line.span()
        if start > marker.end() and (bullet := _BULLET.match(text, start, end)):
            start = bullet.end()
        cut = _BREAK.search(text, start, end)
        if cut and undress(text[start : cut.start()]):
            end = cut.start()
        plain = undress(text[start:end])
        if in_italics:
            plain = plain.removesuffix("*")
        is_fence = line[0].lstrip().startswith("```") and line[0].count("`") == 3
        introduces = plain.endswith(":") and not any(char.isdigit() for char in plain)
        closes_latex = not plain.strip("$} ") and "\\" in text[max(marker.start() - 20, 0) : end]
        if plain.strip("$") and not (is_fence or introduces or closes_latex):
            return _passage(text, start, end, found, plain)
    raise Unreadable("nothing follows the last marker")


def _box_or_line(text: str, box: re.Match[str], markers: re.Pattern[str]) -> Passage:
    """A box that only checks or explains an answer line does not replace that line."""
    boxed = _box(text, box)
    line = _last(each for each in markers.finditer(text, 0, box.start()) if not each.lastgroup)
    if not line or text.find("\n", line.end(), box.start()) < 0:
        return boxed
    with suppress(Unreadable):
        stated = _line_after(text, line, "marker")
        between = text[stated.span[1] : box.start()]
        is_a_letter = len(stated.text.strip("(). ")) == 1 and stated.text.isupper()
        is_other_sort = is_a_letter and not boxed.text.isupper()
        is_aside = is_other_sort or _CHECKS_IT.search(between)
        is_short = len(stated.text.split()) <= _WORDS_IN_AN_ANSWER
        if is_aside and is_short and stated.span[1] <= box.start() and not _REVISES.search(between):
            return stated
    return boxed


def closing_brace(text: str, start: int) -> re.Match[str] | None:
    """Find the brace that closes a group of LaTeX whose inside begins at `start`."""
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace
    return None


def _box(text: str, marker: re.Match[str]) -> Passage:
    if not (brace := closing_brace(text, marker.end())):
        raise Unreadable("the last box is never closed")
    before = text[max(0, marker.start() - 40) : marker.start()]
    if _DOUBT_BEFORE_BOX.search(before) or _DOUBT_AFTER_BOX.match(text, brace.end()):
        raise Unreadable("the box is one of several alternatives, a bound or a denial")
    scale = _SCALE_AFTER_BOX.match(text, brace.end())
    inside = text[marker.end() : brace.start()] + (f" {scale[1]}" if scale else "")
    return _passage(text, marker.end(), brace.start(), "marker", undress(inside))


def _element(text: str, start: int) -> Passage:
    closing = _CLOSING_TAG.search(text, start)
    if not closing:
        raise Unreadable("the last <answer> is never closed")
    return _passage(text, start, closing.start(), "marker")


def _json_field(text: str, start: int) -> Passage:
    value = _JSON_VALUE.match(text, start)
    assert value  # the last alternative matches the empty string
    raw = value[0].strip()
    if raw == "null" or raw.startswith("{"):
        raise Unreadable("the JSON answer field holds no value")
    if raw.startswith('"'):
        try:
            raw = encodable(json.loads(raw, strict=False))
        except ValueError:
            raw = raw[1:-1]  # LaTeX in JSON is often left unescaped
    return _passage(text, start, value.end(), "marker", undress(raw), raw)


def _bare(text: str) -> Passage:
    """A reply with no marker is read only if it is one line, fences and brackets aside."""
    lines = (line for line in _LINE.finditer(text) if not line[0].lstrip().startswith("```"))
    filled = (line for line in lines if undress(line[0]).strip("$"))
    first = next(filled, None)
    if first is None or next(filled, None) is not None:
        raise Unmarked
    return _passage(text, *first.span(), "bare")

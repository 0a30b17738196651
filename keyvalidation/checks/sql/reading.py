"""Finding the query in a reply."""

import re
from contextlib import suppress

from keyvalidation.checks.reading.embedded_json import parse
from keyvalidation.checks.reading.markers import find_field

_START = re.compile(
    r"(?:\(\s*)*+(?:select\b|with\s+(?:recursive\s+)?\S+\s*(?:\([^()]{0,500}\)\s*)?as\b|values\s*\("
    r"|insert\s+into\b|update\s+\S+\s+set\b|delete\s+from\b|(?:create|alter|drop)\s+(?:table|view|index)\b"
    r"|attach\s+(?:database\b|')|pragma\s|vacuum\b)",
    re.IGNORECASE,
)
_COMMENTS = re.compile(r"(?:\s++|--[^\n]*+|/\*[^*]*+(?:\*(?!/)[^*]*+)*+\*/)*+")
_BLOCK = re.compile(
    r"```(?:[\w-]*+[ \t]*+\r?\n|sql(?:ite)? )?(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE
)
_AFTER_A_MARKER = re.compile(
    r"\b(?:answer|sql|query|sqlquery)\W{0,3}:[\s*`]*+|<(?:sql|answer)>", re.IGNORECASE
)
_LINE = re.compile(r"^[ \t]*+", re.MULTILINE)
_IN_A_SENTENCE = re.compile(r"`|(?=\bSELECT\b)")
# A statement ends at a semicolon outside its strings and comments. In prose, also at a blank line.
_TOKEN = re.compile(
    r"""'[^']*+'|"[^"]*+"|`[^`\n]*+`|--[^\n]*+|(?P<end>;|</(?:sql|answer)>|`|\*\*(?=\s*$))"""
    r"|(?P<gap>\n[ \t\r]*+\n(?!\s*+(?:\(|\)"
    r"|(?:select|from|where|join|left|inner|group|order|having|limit|union|except|intersect|and|or)\b)))",
    re.IGNORECASE,
)
_FIELDS = ("sql", "query", "answer")
Span = tuple[int, int]


def is_query(text: str) -> bool:
    return _begins(text, 0) is not None


def query_in(text: str, markers: tuple[str, ...] = ()) -> tuple[str, Span | None] | None:
    """Return the reply's last query: in a JSON field, a code block, after a marker, or on its own."""
    if field := _in_json(text, markers):
        return field.strip().rstrip("; \n"), None
    blocks = [
        each.span(1) for each in _BLOCK.finditer(text) if _begins(text, each.start(1)) is not None
    ]
    after = blocks[-1][1] if blocks else 0
    own = re.compile("|".join([*map(re.escape, markers), _AFTER_A_MARKER.pattern]), re.IGNORECASE)
    marked = [
        at for each in own.finditer(text, after) if (at := _begins(text, each.end())) is not None
    ]
    if blocks and not marked:
        return text[slice(*blocks[-1])].strip().rstrip("; \t\r\n"), blocks[-1]
    places = (each.end() for pattern in (_LINE, _IN_A_SENTENCE) for each in pattern.finditer(text))
    start = marked[-1] if marked else next((at for at in places if _START.match(text, at)), None)
    if start is None:
        return None
    ends = (each for each in _TOKEN.finditer(text, start) if each.lastgroup)
    end = found.start() if (found := next(ends, None)) else len(text)
    query = text[start:end].rstrip().removesuffix(".")
    return query, (start, start + len(query))


def _begins(text: str, at: int) -> int | None:
    """Return where a statement begins here, after any space and comments."""
    skipped = _COMMENTS.match(text, at, at + 2000)
    return skipped.end() if skipped and _START.match(text, skipped.end(), at + 4000) else None


def _in_json(text: str, markers: tuple[str, ...]) -> str | None:
    """The field may be among a call's arguments."""
    if field := find_field(text, markers):
        return field[0] if isinstance(field[0], str) else None
    with suppress(ValueError):
        value = parse(text.strip().removeprefix("```json").strip("`\n"))
        value = value.get("arguments", value) if isinstance(value, dict) else None
        value = parse(value) if isinstance(value, str) else value
        found = (value.get(name) for name in _FIELDS) if isinstance(value, dict) else ()
        return next((each for each in found if isinstance(each, str) and is_query(each)), None)
    return None

"""Finding the query in a reply."""

import re
from collections.abc import Iterator
from contextlib import suppress

from keyvalidation.checks.reading.embedded_json import json_values, parse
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
    r"\b(?:answer|sql|query|sqlquery)\W{0,3}:[\s*`]*+|<(?:sql|answer)>|\[sql\]", re.IGNORECASE
)
_LINE = re.compile(r"^[ \t]*+", re.MULTILINE)
_IN_A_SENTENCE = re.compile(r"`|(?=\bSELECT\b)")
_GOES_ON = (
    r"(?:select|from|where|join|left|right|inner|cross|on|group|order|having|limit|offset|union"
    r"|except|intersect|and|or|not|case|when|then|else|end|as|with)\b"
)
# A statement ends at a semicolon outside its strings and comments. In prose, also at a closing
# mark, a blank line, a line with a label such as "SQLResult:", or a line that is a sentence.
_TOKEN = re.compile(
    r"""'[^']*+'|"[^"]*+"|`[^`\n]*+`|--[^\n]*+|(?P<end>;|</\w+>|<\||\[/sql\]|`|\*\*(?=[ \t\r]*$))"""
    rf"|(?P<gap>\n[ \t\r]*+\n(?!\s*+(?:[()]|{_GOES_ON})))"
    rf"|(?P<prose>\n(?!{_GOES_ON})(?=[*#\w ]{{1,30}}:[\s*]|(?-i:[A-Z][a-z]*+,? [^\n]{{1,500}}[.!]\r?$)))",
    re.IGNORECASE | re.MULTILINE,
)
_IN_CODE = re.compile(r"[(=]\s*+(\"\"\"|'''|\"|')\s*+")  # opens a string, as in execute("…")
_FIELD = re.compile("sql|query|answer|statement|code", re.IGNORECASE)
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
    if not marked and (span := _in_code(text, len(text) if start is None else start)):
        return text[slice(*span)].rstrip("; \t\r\n"), span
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


def _in_code(text: str, first: int) -> Span | None:
    """Return the last query that is a string in a program, if the `first` statement is one."""
    opened = [each for each in _IN_CODE.finditer(text) if _START.match(text, each.end())]
    if (
        opened
        and opened[0].end() <= first
        and (end := text.find(opened[-1][1], opened[-1].end())) > 0
    ):
        return opened[-1].end(), end
    return None


def _in_json(text: str, markers: tuple[str, ...]) -> str | None:
    """Return the last field that is a query. It may be among a call's arguments."""
    if field := find_field(text, markers):
        return field[0] if isinstance(field[0], str) else None
    last = next((each for each in reversed(json_values(text)) if any(_queries(each.value))), None)
    has_more = last and any(
        _begins(text, one.start(1)) for one in _BLOCK.finditer(text, last.span[1])
    )
    return [*_queries(last.value)][-1] if last and not has_more else None


def _queries(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for own, each in value.items():
            yield from _queries(each, own)
    elif isinstance(value, list):
        for each in value:
            yield from _queries(each, name)
    elif isinstance(value, str) and name == "arguments":
        with suppress(ValueError):
            yield from _queries(parse(value))
    elif isinstance(value, str) and _FIELD.search(name) and is_query(value):
        yield value

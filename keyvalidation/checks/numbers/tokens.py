"""Splitting undressed text into numerals, words and symbols."""

import re
from typing import Literal, NamedTuple, cast

from keyvalidation.checks.reading.unreadable import Unreadable

TokenKind = Literal["digits", "hanzi", "word", "symbol", "end"]
MAX_TOKENS = 2000

_TOKEN = re.compile(
    r"""
    (?P<digits>(?:\d{1,3}(?:[ ']\d{3}(?![\d/]))++|\d++|(?<![\w.])(?=\.\d))
               (?:[.,]\d++)*+(?:[eE][-+]?\d++)?)
  | (?P<word>百分之|分之|一共|一[般定些样起]|大约|大概|或者|不是|不到|不超过|至少|至多|最多|最少
             |超过|[大小多少高低]于|以[上下内]|左右|可能|因为|无法|未知|千[克米瓦]|
             [A-Za-zÀ-ÖØ-öø-ɏЀ-ӿḀ-ỿ][A-Za-zÀ-ÖØ-öø-ɏЀ-ӿḀ-ỿ\d]*+(?:'[a-z]++)?)
  | (?P<hanzi>[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百万亿]*+
              (?:千(?![克米瓦])[零〇一二两三四五六七八九十百万亿]*+)*+(?:点[零〇一二三四五六七八九]++)?)
  | (?P<symbol>\S)
    """,
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: TokenKind
    text: str  # in lower case
    raw: str
    attached: bool  # no space stands before it


END = Token("end", "", "", attached=False)


class Tokens:
    """A passage's tokens. Any index past either end gives `END`, so rules can look around freely."""

    def __init__(self, text: str) -> None:
        self._tokens: list[Token] = []
        for match in _TOKEN.finditer(text):
            if len(self._tokens) == MAX_TOKENS:
                raise Unreadable("the answer is too long to be a number")
            raw = match[0]
            kind = cast(TokenKind, match.lastgroup)
            if kind == "symbol" and raw.isalpha() and raw != "π":
                kind = "word"  # each character of a script that is written without spaces
            attached = match.start() > 0 and text[match.start() - 1] != " "
            self._tokens.append(Token(kind, raw.lower(), raw, attached))

    def __len__(self) -> int:
        return len(self._tokens)

    def __getitem__(self, index: int) -> Token:
        return self._tokens[index] if 0 <= index < len(self._tokens) else END

    def texts(self, start: int, end: int) -> list[str]:
        return [token.text for token in self._tokens[max(start, 0) : end]]

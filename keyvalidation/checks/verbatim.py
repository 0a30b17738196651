"""Keys that shared words say nothing about: sentences, paragraphs, queries and programs.

A reply meets one by rule only if it is the key, apart from layout.

A code fence and an opening such as "Here is the query:" are layout. In code, case and indentation
count.
"""

import re
import textwrap
from functools import lru_cache

from keyvalidation.checks.prose.surroundings import pattern
from keyvalidation.checks.prose.words import FILLING
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.sql.syntax import is_same_query

_SQL = pattern(
    r"""\s*\(?(?:select\b(?!\ (?:a|an|the|your|one|any)\b).*\bfrom\b|with\ \w+\ as\ ?\(|insert\ into\b
        |update\ \w+\ set\b|delete\ from\b|(?:create|alter|drop)\ (?:table|view|index)\b)"""
)
_CODE = re.compile(
    r"""[=<>!+*/|&-]=|=>|->|::|&&|\|\||\w\*\*\w|\w\(\)|[a-z_]{2}\((?!s\)|es\))[^()]*[)(]|\w\[[-\w:'"]*\](?<!\[\d\])
      | \w\ [=<>*+%|]\ \S | \ --?[a-zA-Z] | ^--?[a-zA-Z][\w-]*$
      | ^(?:git|kubectl|docker|npm|npx|yarn|pip|apt|sudo|curl|ssh|chmod|systemctl|cargo|helm)\ [a-z./]
      | ^(?:SHOW|DESCRIBE|TRUNCATE|GRANT)\ (?:TABLES?|DATABASES|COLUMNS|ALL|SELECT)\b
      | \{.*\} | ^\s*(?:def|return|import|lambda)\ [a-z_\d(\[]""",
    re.VERBOSE | re.DOTALL,
)
_LATEX_WORDS = re.compile(r"\\(?:text|mbox|mathrm)[a-z]{0,2}\{([^{}]*+)\}")
_TOKEN = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|\w++|\S""")
_FENCED = re.compile(r"```(?:[\w+#-]*+[ \t]*+\r?\n)?(.*?)```", re.DOTALL)
_ANNOUNCES = pattern(
    r"\s*(?:(?:sure|certainly|of\ course|okay|ok)\W{1,3})?here(?:['’]s|\ is|\ are)\ [^:\n]{1,80}:"
)
_DISOWNS = pattern(
    r"\b(?:not|never|no|wrong|incorrect|false|bug\w*|broken|avoid|instead|rather|but|however|or)\b|n['’]t"
)
# Words that a name or a short description does not have.
_OF_A_SENTENCE = frozenset(
    "is are was were has have had does do did can cannot could should would must will may not "
    "you your we they it he she please because".split()
)
# A short answer's most words, and the most of them that are neither names nor fillers.
_MOST_WORDS, _MOST_TELLING = 20, 5
_MOST_CHARACTERS = 12  # in a script without spaces
_LOOKED_AT = 2000  # characters


@lru_cache(maxsize=4096)
def is_code(text: str) -> bool:
    start = _LATEX_WORDS.sub(r"\1", text[:_LOOKED_AT].replace("```", "\n"))
    return bool(_is_sql(text) or _CODE.search(start))


@lru_cache(maxsize=4096)
def is_short_answer(key: str) -> bool:
    """Whether a key is a name, a date, an amount, a list of those or a short description."""
    if is_code(key):
        return False
    if unspaced := len(re.findall("[\u3040-\u9fff]", key)):
        return unspaced <= _MOST_CHARACTERS and not re.search("[。，！？]", key)
    words = re.findall(r"[^\W_]+(?:['’]\w+)?", key)
    common = [word for word in words if word.islower()]
    telling = [word for word in common if word not in FILLING]
    if len(telling) > _MOST_TELLING or len(words) > _MOST_WORDS:
        return False
    has_a_verb = any(word in _OF_A_SENTENCE or word[-3:] in ("n't", "n’t") for word in common)
    if len(words) > 2 and has_a_verb:
        return False
    if not key[0].isupper():
        return True
    is_punctuated = telling and len(words) > 2 and re.search(r"(?<![A-Z])[.!?](?:$| [A-Z])", key)
    return not (is_punctuated or (len(telling) > 2 and len(words) > 5))


def is_the_key(key: str, text: str) -> bool:
    """Whether the text is the key, apart from layout and from words that only announce it."""
    if len(text) > 4 * len(key) + _LOOKED_AT:
        return False
    if not is_code(key):
        return fold(key) in (fold(text), fold(without_announcement(text)))
    is_sql, by_line = _is_sql(key), "\n" in _unfenced(key).strip()
    wanted = _code_form(_unfenced(key), is_sql, by_line)
    given = (text, without_announcement(text).strip("`"), _unfenced(text))
    if any(_code_form(each, is_sql, by_line) == wanted for each in given):
        return True
    return is_sql and any(is_same_query(_unfenced(key), each) for each in given if _is_sql(each))


def without_announcement(text: str) -> str:
    """The text without an opening such as "Here is a summary:"."""
    found = _ANNOUNCES.match(text)
    return text[found.end() :] if found and not _DISOWNS.search(found[0]) else text


def form_of(answer: str) -> str:
    """The form in which two answers are compared. In code, case, quotes and indentation count."""
    if not is_code(answer):
        return fold(answer)
    return repr(_code_form(_unfenced(answer), _is_sql(answer), by_line=True))


def decided_form(answer: str) -> str:
    """People's decision on an answer holds for every answer of this form."""
    return answer if fold(answer) == answer else form_of(answer)


def _is_sql(code: str) -> bool:
    return _SQL.match(" ".join(_unfenced(code)[:_LOOKED_AT].split())) is not None


def _unfenced(text: str) -> str:
    """The reply's one block of code, unless the words around it hold it at a distance."""
    before, *blocks = _FENCED.split(text, maxsplit=2)
    if len(blocks) != 2 or _DISOWNS.search(before) or _DISOWNS.search(blocks[1]):
        return text
    return str(blocks[0])


def _code_form(code: str, is_sql: bool, by_line: bool) -> list[object]:
    """SQL ignores case outside its strings. Elsewhere, indentation counts `by_line`."""
    if is_sql:
        tokens = _tokens(code.strip().rstrip("; \t\r\n"))
        return [each if each[0] == "'" else each.casefold() for each in tokens]
    if not re.search(r"[(\[{=]", code):
        return list(code.split())  # a command, in which a space parts the arguments
    if not by_line:
        return list(_tokens(code))
    lines = [each for each in textwrap.dedent(code.expandtabs(4)).splitlines() if each.strip()]
    indents = [len(each) - len(each.lstrip()) for each in lines]
    levels = sorted(set(indents))
    return list(zip(map(levels.index, indents), map(_tokens, lines), strict=True))


def _tokens(code: str) -> list[str]:
    """A string has single quotes, whichever it was written with."""
    return [
        f"'{each[1:-1]}'" if each[0] == '"' and each[1:] else each for each in _TOKEN.findall(code)
    ]

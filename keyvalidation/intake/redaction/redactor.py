"""Applying rules to a record."""

import hmac
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from keyvalidation.content.parts import (
    ANY_MARK,
    ATTACHMENTS,
    DATABASE,
    MARK,
    Attachment,
    DatabaseFile,
)
from keyvalidation.intake.reading.records import as_structure, as_text, spelled_out
from keyvalidation.intake.redaction.credentials import is_distinctive
from keyvalidation.intake.redaction.rule import Rule, Setting
from keyvalidation.wording import PLACEHOLDER, encodable

_UNTOUCHED = re.compile(f"({PLACEHOLDER.pattern[1:-1]}|{ANY_MARK.pattern})")
_ESCAPE = re.compile(r"(?<!\\)\\{2,}+(?:u([0-9a-fA-F]{4})|/)")  # of JSON that is held as text
_HEADER = re.compile(r"(?i)authorization|cookie|(?:x|api|proxy|set)(?:-[a-z]+)+")
Found = dict[str, Rule]  # values that are to be replaced wherever they stand, with what found each


@lru_cache(maxsize=32)
def _hint_set(hints: tuple[str, ...]) -> Any:
    import re2

    options = re2.Options()
    options.max_mem = 64 << 20  # for the states of its automaton
    found = re2.Set.SearchSet(options)
    for hint in hints:
        found.Add(hint)
    found.Compile()
    return found


class Redactor:
    """A placeholder is a keyed hash, so it is the same in every import and no value is kept."""

    def __init__(self, salt: str, rules: Iterable[Rule], watched: Sequence[Rule] = ()) -> None:
        """The `watched` rules replace nothing. The records in which they find a value are counted."""
        self._salt, self.rules = salt.encode(), list(rules)
        self._all = [*self.rules, *watched]
        self._hints = _hint_set(tuple(each.hint or "" for each in self._all))
        self.counts, self.seen = Counter[str](), Counter[str]()

    def value(
        self, value: Any, has_answer: Callable[[], bool] = bool, found: Found | None = None
    ) -> Any:
        """Return a JSON value with placeholders, or the very same object if it needs none.

        `found` has the values that were found in related texts, and gains those of this one.
        """
        if not self._all:
            return value
        hinted = self._hints.Match(spelled := _spelled(value)) or ()
        if not (hinted or found):
            return value
        found, result, applied = {} if found is None else found, value, len(self.rules)
        if rules := [self._all[at] for at in sorted(hinted) if at < applied]:
            around = Setting("", has_answer())
            result = _walk(value, partial(self._text, rules, found), around, True)
        if found:
            spelled = spelled if result is value else _spelled(result)
            if any(_may_be_in(spelled, each) for each in found):
                result = _walk(result, partial(self._spread, found), Setting(), True)
        for rule in (self._all[at] for at in hinted if at >= applied):
            is_sure = rule.is_hint_enough and result is value and b"[image " not in spelled
            self.seen[rule.kind] += is_sure or any(
                rule.accepts(each, Setting())
                for each in rule.pattern.finditer(MARK.sub("", _spelled(result).decode()))
            )
        return result

    def _text(self, rules: Sequence[Rule], found: Found, text: str, around: Setting) -> str:
        for rule in rules:
            if rule.pattern.search(text):
                parts = _UNTOUCHED.split(text)
                replacing = partial(self._replacement, rule, found, around)
                parts[::2] = [rule.pattern.sub(replacing, part) for part in parts[::2]]
                text = "".join(parts)
        return text

    def _replacement(self, rule: Rule, found: Found, around: Setting, match: re.Match[str]) -> str:
        (start, end), text = rule.span(match), match.string
        if start == end or not rule.accepts(match, around):
            return match[0]
        value = text[start:end]
        if rule.spreads:
            found.update({each: rule for each in (value, rule.same(value)) if is_distinctive(each)})
        return (
            text[match.start() : start] + self._placeholder(rule, value) + text[end : match.end()]
        )

    def _spread(self, found: Found, text: str, around: Setting) -> str:
        for value in sorted((each for each in found if each in text), key=len, reverse=True):
            whole = re.compile(
                rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])){re.escape(value)}(?![A-Za-z0-9])"
            )
            rule = Rule(found[value].kind, whole, same=found[value].same)
            text = self._text([rule], {}, text, around)
        return text

    def _placeholder(self, rule: Rule, value: str) -> str:
        self.counts[rule.kind] += 1
        # A row that was refused for its text is redacted too, before it is written out.
        tag = hmac.digest(self._salt, encodable(rule.same(value)).encode(), "sha256")
        return f"[{rule.kind.upper()}_{tag.hex()[:8]}]"


def _spelled(value: Any) -> bytes:
    """Spell out a whole value at once, which is much quicker than visiting each of its texts."""
    spelled = spelled_out(value)
    if spelled.find(b"\\\\") < 0:  # `in` takes twice as long on bytes
        return spelled
    return encodable(_ESCAPE.sub(_unescaped, spelled.decode())).encode()


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else "/"


def _may_be_in(spelled: bytes, value: str) -> bool:
    return not re.fullmatch(r"[\w .+=@!#$%-]+", value, re.ASCII) or value.encode() in spelled


def _lists_attachments(value: Any) -> bool:
    members = Attachment.__annotations__.keys()
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(each, dict) and each.keys() == members for each in value)
    )


def _names_a_database(value: dict[str, Any]) -> bool:
    """Whether this is an item or a check that finds its database by a hash, which must not change."""
    found = value[DATABASE]
    if isinstance(found, dict):
        return found.keys() == DatabaseFile("", "", 0).to_json().keys()
    return value.get("type") == "sql" and bool(re.fullmatch("[0-9a-f]{64}", str(found)))


def _walk(
    value: Any, change: Callable[[str, Setting], str], around: Setting, is_record: bool = False
) -> Any:
    """Change each text in a JSON value. What does not change stays the same object.

    The names of a record's own fields stay, since its parts are found by them.
    """
    if isinstance(value, dict):
        unnamed = Setting("", around.has_answer)
        called = value.get("name") or value.get("key")  # as in a list of headers
        fields: dict[str, str] = {"value": called} if isinstance(called, str) else {}
        own = {ATTACHMENTS} if _lists_attachments(value.get(ATTACHMENTS)) else set()
        own |= {DATABASE} if DATABASE in value and _names_a_database(value) else set()
        after: Any = {
            name if is_record or name in own else change(name, unnamed): child
            if name in own
            else _walk(child, change, Setting(fields.get(name, str(name)), around.has_answer))
            for name, child in value.items()
        }
    elif isinstance(value, list) and len(value) == 2 and _HEADER.fullmatch(as_text(value[0])[:80]):
        after = [value[0], _walk(value[1], change, Setting(value[0], around.has_answer))]
    elif isinstance(value, list):
        after = [_walk(child, change, around) for child in value]
    elif not isinstance(value, str | int):
        return value
    elif (inner := as_structure(value)) is value:
        before = as_text(value)
        return value if (after := change(before, around)) == before else after
    else:  # in JSON that is held as text, an escape such as \n must not run into what follows it
        return value if (after := _walk(inner, change, around)) is inner else as_text(after)
    return value if after == value else after

"""Candidates that know nothing. What they pass shows how much a check, or a score, is worth.

They are a constant answer, an empty reply, the question echoed, another row's key, and the key with
a number, an operator or a negation changed. The constant is the board's baseline. Rubrics are not
tried, since they need a judge, nor are queries and calls that allow several values.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any

from keyvalidation.checks.base import Check, KeyedCheck
from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.registry import needs_judge, parse_check
from keyvalidation.checks.short_answers import AnswerCheck
from keyvalidation.checks.types.label import NO_LABELS
from keyvalidation.hashing import digest

_NUMBER = re.compile(r"(?<!\w\[)(?<!\d)\d{1,15}")  # not a footnote's
_OPERATOR = re.compile(r"[<>!=]=|<>|(?<=[\w) ])[<>=+*](?=[\w( '\"])|(?<= )(?:-|AND|OR)(?= )")
_REVERSED = {"<": ">", ">": "<", "<=": ">", ">=": "<", "=": "!=", "==": "!=", "!=": "==", "<>": "="}
_REVERSED |= {"+": "-", "-": "+", "*": "/", "AND": "OR", "OR": "AND"}
_NEGATION = re.compile(r"\b(?:not|never) |n['’]t\b|不(?=.)", re.IGNORECASE)
_VERB = re.compile(r"\b(?:is|are|was|were|can|will|must|should|does|did)\b")
_TRUTH = re.compile(r"\b(?:true|false)\b")
_FROM_A_SET = ("choice", "choices", "label", "labels")
# A constant passes these only on the rows that have its very key.
_EXACT = (*_FROM_A_SET, "number", "abstain", "date")
# These are slow to apply, so a constant is put to them only if it has all of an answer's words.
_IN_WORDS = ("written", "text", "reference", "math")
OF_THE_ROW = ("question", "context_ends")
_COMMONEST_TRIED = 3
_NO_IDEA = "I don't know."


class Trivial(StrEnum):
    NOTHING = "an empty reply"
    ECHO = "the question echoed"
    OTHER_KEY = "another row's key"
    CHANGED = "the key with a number, an operator or a negation changed"


def right_reply(check: Check) -> str | None:
    """Return a reply that should pass the check, if one is known."""
    return next(iter([*check.passes, *check.right_replies()]), None)


def trivial_passes(
    check: Check, asked: Sequence[str], others: Sequence[Check]
) -> dict[Trivial, str]:
    """The trivial candidates that pass, each with its reply.

    `asked` has the row's question, and any context before it. `others` are other rows' checks.
    """
    if needs_judge(check.to_json()) or not check.tells_replies_apart:
        return {}
    echoes = list(dict.fromkeys([asked[-1], "\n\n".join(asked)]))
    replies = {
        Trivial.NOTHING: [""],
        Trivial.ECHO: [] if _may_be_its_answer(check, asked[-1]) else echoes,
        Trivial.OTHER_KEY: _another_key(check, others),
        Trivial.CHANGED: _changed_keys(check),
    }
    return {
        name: reply
        for name, own in replies.items()
        for reply in own
        if check.apply(reply).verdict == "correct"
    }


def _may_be_its_answer(check: Check, question: str) -> bool:
    """A text that needs no correction is its own key, and a query may be just its label's name."""
    return check.type in _FROM_A_SET or fold(question) in map(fold, _answers(check))


def _answers(check: Check) -> Sequence[str]:
    return check.answers if isinstance(check, KeyedCheck) else [*filter(None, [right_reply(check)])]


def _another_key(check: Check, others: Sequence[Check]) -> list[str]:
    """The first that is not this row's answer again, in a longer form or in another notation."""
    own = [fold(each) for each in _answers(check)]
    for other in others:
        key, reply = fold(next(iter(_answers(other)), "")), right_reply(other)
        if not reply or any(key in each or each in key for each in own):
            continue
        if not (check.key and other.key and check.apply(reply).verdict == "correct"):
            return [reply]
        if other.apply(right_reply(check) or "").verdict != "correct":
            return [reply]
    return []


def _changed_keys(check: Check) -> Iterator[str]:
    if not (key := check.key if isinstance(check, KeyedCheck) else right_reply(check)):
        return
    accepted = set(map(fold, [key, *_answers(check)]))
    # A year after the key's may be accepted too.
    others = {number for each in _answers(check)[1:] for number in _NUMBER.findall(each)}
    for changed in dict.fromkeys(changes_of(key)):
        is_accepted = others & (set(_NUMBER.findall(changed)) - set(_NUMBER.findall(key)))
        if fold(changed) not in accepted and not is_accepted:
            yield f"ANSWER: {changed}" if isinstance(check, AnswerCheck) else changed


def changes_of(key: str) -> Iterator[str]:
    """The key with its first number, its first operator and its negation changed, in turn."""
    yield _NUMBER.sub(lambda found: str(int(found[0]) + 1), key, count=1)
    yield _OPERATOR.sub(lambda found: _REVERSED[found[0]], key, count=1)
    if key.startswith(("{", "[")):
        yield _TRUTH.sub(lambda found: str(found[0] == "false").lower(), key, count=1)
    elif _NEGATION.search(key):
        yield _NEGATION.sub("", key, count=1)
    else:
        yield _VERB.sub(r"\g<0> not", key, count=1) if _VERB.search(key) else f"not {key}"


class Constants:
    """Finds the one reply that passes the most rows: the commonest keys are tried, and a refusal."""

    def __init__(self) -> None:
        self._keys: list[str] = []
        self._exact: dict[str, Any] = {}  # by key, the value that alone passes it
        # By key, a check that other replies may pass.
        self._loose: dict[str, Mapping[str, Any]] = {}
        self.judged = 0  # rows that only a judge could score

    def add(self, check: Mapping[str, Any]) -> None:
        key = ""
        if check["type"] in _EXACT and "tolerance" not in check:
            value = check.get("value", ABSTENTION)
            self._exact[key := str(value)] = value
        elif needs_judge(check) or (check["type"] == "step" and not check.get("calls")):
            self.judged += 1
        else:
            key = digest({name: value for name, value in check.items() if name not in OF_THE_ROW})
            self._loose.setdefault(key, check)
        self._keys.append(key)

    def best(self) -> tuple[str, list[bool]]:
        """Return the constant reply that passes most rows, and whether it passes each."""
        commonest = Counter(filter(None, self._keys)).most_common(_COMMONEST_TRIED)
        replies = {key: self._reply_for(key) for key, _ in commonest}
        tried = [(reply, self._passes(reply, key)) for key, reply in replies.items() if reply]
        tried.append((_NO_IDEA, self._passes(_NO_IDEA, ABSTENTION)))
        return max(tried, key=lambda each: sum(each[1]))

    def _reply_for(self, key: str) -> str | None:
        if key in self._loose:
            return right_reply(parse_check(self._loose[key]))
        value = self._exact[key]
        return f"ANSWER: {(', '.join(value) or NO_LABELS) if isinstance(value, list) else value}"

    def _passes(self, reply: str, key: str) -> list[bool]:
        passed = {each for each, check in self._loose.items() if _is_passed(check, reply)}
        return [own == key or own in passed for own in self._keys]


def _is_passed(check: Mapping[str, Any], reply: str) -> bool:
    if check["type"] in _IN_WORDS:
        answers = [check["value"], *check.get("aliases", ()), *check.get("accepted", ())]
        if not any(_words(each) <= _words(reply) for each in answers):
            return False
    return parse_check(check).apply(reply).verdict == "correct"


@lru_cache(maxsize=8)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]+|\d+|[^\W\x00-\x7f]", text.casefold()))

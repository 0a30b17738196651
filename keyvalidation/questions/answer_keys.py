"""What the text of a written key stands for.

Plain text is a number, an abstention, an expression or one accepted answer. A JSON array of texts
lists accepted answers. A JSON object with a check's `type` is that check, and other JSON is a value.

3.10 is a code where its question asks for a version or a section. -2,1 is a list where its question
asks for several values, and a decimal where that is in a language with a decimal comma.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any

from keyvalidation.checks import Check, parse_check
from keyvalidation.checks.decided import DecidedCheck
from keyvalidation.checks.json_equality import normal_value
from keyvalidation.checks.numbers import numbering
from keyvalidation.checks.numbers.numerals import spell
from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.reading.embedded_json import parse
from keyvalidation.checks.registry import is_check_type
from keyvalidation.checks.types.abstain import AbstainCheck
from keyvalidation.checks.types.fields import JsonValueCheck
from keyvalidation.checks.types.maths import MathCheck, is_expression
from keyvalidation.checks.types.number import NumberCheck, written_number
from keyvalidation.checks.types.reference import ReferenceCheck
from keyvalidation.checks.types.text import is_prose
from keyvalidation.checks.types.tool_calls import NO_CALL, ToolCallsCheck
from keyvalidation.checks.types.written import WrittenCheck
from keyvalidation.checks.verbatim import form_of, is_code
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical

_MOST_NESTING = 32
_PADDED = re.compile(r"0\d++")  # a code, in which the zeros count
_ENDS_IN_ZERO = re.compile(r"\.(\d{0,20}0) ?%?$")
_LAYOUT_IN_LATEX = re.compile(r"\s|\$|\\(?:left|right|[,;!])|(?<=\\)[dt](?=frac)")


def json_in(key: str) -> Any:
    """The key's JSON object or array, or None if it is plain text."""
    with suppress(ValueError, RecursionError):
        value = parse(key) if key.startswith(("[", "{")) else None
        return value if _depth(value) <= _MOST_NESTING else None
    return None


def _depth(value: Any) -> int:
    members = value.values() if isinstance(value, dict) else value
    return 1 + max(map(_depth, members), default=0) if isinstance(value, dict | list) else 0


def names_a_check(value: Any) -> bool:
    return isinstance(value, dict) and is_check_type(value.get("type"))


@lru_cache(maxsize=4096)
def check_of(key: str) -> Check:
    """The check that a key stands for, before it knows its row."""
    if (value := json_in(key)) is not None:
        return _check_of_json(value)
    if key == ABSTENTION:
        return AbstainCheck()
    if key == NO_CALL:
        return ToolCallsCheck(calls=())
    if _PADDED.fullmatch(key):
        return WrittenCheck(value=key)
    if (number := written_number(key)) is not None:
        zeros = _ENDS_IN_ZERO.search(key)
        value = spell(number) + ("%" if key.endswith("%") else "")
        return NumberCheck(value=value, places=len(zeros[1]) if zeros else None)
    return MathCheck(value=key) if is_expression(key) else WrittenCheck(value=key)


def as_asked(key: str, question: str) -> str:
    """The key as its question means it: a version is an accepted answer, and not a number."""
    return json.dumps([key]) if numbering.is_asked_for(key, question) else key


def _check_of_json(value: Any) -> Check:
    with suppress(AnswerkeyError, ValueError):  # an imported key may be data that looks like either
        if names_a_check(value):
            return parse_check(value)
        calls = value if isinstance(value, list) else [value]
        if calls and all(isinstance(each, dict) and "arguments" in each for each in calls):
            return ToolCallsCheck(calls=tuple(calls))
    if answers := _listed_answers(value):
        return WrittenCheck(value=answers[0], aliases=tuple(answers[1:]))
    return JsonValueCheck(value=value)


def _listed_answers(value: Any) -> list[str]:
    if not isinstance(value, list) or not all(type(each) in (str, int, float) for each in value):
        return []
    if len(value) > 1 and not any(isinstance(each, str) for each in value):
        return []
    return list(dict.fromkeys(filter(None, map(_spaced, map(str, value)))))


def _spaced(answer: str) -> str:
    return answer.strip() if "\n" in answer and is_code(answer) else " ".join(answer.split())


def key_of(check: Check) -> str:
    """The plainest text that stands for this check."""
    fields = check.to_json()
    texts = [check.key or ""]
    if isinstance(check, NumberCheck) and check.places:
        number, percent, _ = check.value.partition("%")
        whole, _, decimals = number.partition(".")
        texts.append(f"{whole}.{decimals.ljust(check.places, '0')}{percent}")
    if isinstance(check, WrittenCheck):
        texts.append(json.dumps(check.answers, ensure_ascii=False))
    same = (each for each in texts if each and check_of(each).to_json() == fields)
    return next(same, canonical(fields))


def normal_key(key: str) -> str:
    """Two keys agree as typed when these are equal."""
    match check := check_of(key):
        case AbstainCheck():
            return ABSTENTION
        case NumberCheck() if not check.tolerance:
            return spell(written_number(check.value) or Fraction(0))
        case MathCheck():
            return _LAYOUT_IN_LATEX.sub("", check.value)
        case WrittenCheck():
            forms = sorted(set(map(form_of, check.answers)))
            return canonical(forms) if forms[1:] else forms[0]
        case JsonValueCheck():
            return canonical(normal_value(check.value, check.ordered))
        case ToolCallsCheck():
            calls = [normal_value(each.model_dump()) for each in check.calls]
            return canonical(calls if check.ordered else sorted(calls, key=canonical))
    return canonical(check.to_json())


def lists(key: str, answer: str) -> bool:
    """Whether the answer is one of those that the key accepts, letter for letter."""
    check = check_of(key)
    return isinstance(check, WrittenCheck) and check.lists(answer)


def may_mean_the_same(keys: Sequence[str]) -> bool:
    """Different numbers, different JSON and an abstention need no third person to tell them apart."""
    checks = list(map(check_of, keys))
    in_words = (WrittenCheck, ReferenceCheck, MathCheck)
    is_comparable = all(isinstance(each, (*in_words, NumberCheck)) for each in checks)
    return is_comparable and any(isinstance(each, in_words) for each in checks)


def accepting_all(keys: Sequence[str]) -> str:
    """A key that accepts what each of these does. A reference with facts goes before the others."""
    checks = list(map(check_of, keys))
    answers = list(dict.fromkeys(answer for each in checks for answer in _answers_of(each)))
    if reference := next((each for each in checks if isinstance(each, ReferenceCheck)), None):
        others = ((each, True) for each in answers if each != reference.value)
        return key_of(reference.with_decisions(others))
    return key_of(WrittenCheck(value=answers[0], aliases=tuple(answers[1:])))


def _answers_of(check: Check) -> Sequence[str]:
    return check.answers if isinstance(check, WrittenCheck) else [str(check.to_json()["value"])]


def rejecting(key: str, others: Sequence[str]) -> str:
    """The key with the other answers rejected, where its check can hold that."""
    if not isinstance(check := check_of(key), WrittenCheck):
        return key
    answers = (each for other in others for each in _answers_of(check_of(other)))
    return key_of(check.with_decisions((each, False) for each in answers if not check.lists(each)))


def also_accepting(check: DecidedCheck, answer: str) -> str:
    """A short answer is looked for in other replies too. A longer one is accepted whole."""
    bare = check.model_copy(update={"markers": (), "met": None})
    if isinstance(bare, WrittenCheck):
        bare = bare.model_copy(update={"question": "", "context_ends": ()})
        if not is_prose(answer):
            return key_of(bare.model_copy(update={"aliases": (*bare.aliases, answer)}))
    return key_of(bare.with_decisions([(answer, True)]))

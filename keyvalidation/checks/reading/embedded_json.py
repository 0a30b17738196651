"""Finding JSON in a reply."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.wording import encodable

_TOKEN = re.compile(r'[{}\[\]]|"(?:[^"\\\n]|\\.)*+"?')
ABSENT = object()
_DISOWNS = re.compile(
    r"(?:(?:\bnot|n't|\bnever)(?: \w+)?|[}\]`],? or|不是|或者?)[ `]*$", re.IGNORECASE
)
_MAX_DEPTH = 64
_SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class Embedded:
    value: Any
    span: tuple[int, int]

    @property
    def shown(self) -> str:
        return json.dumps(self.value, ensure_ascii=False)[:_SHOWN_CHARACTERS]


def parse(text: str) -> Any:
    """Decode strict JSON, or raise `ValueError`. All the text in the result is `encodable`."""
    try:
        value = json.loads(text, parse_constant=_finite, parse_float=_finite)
        if "\\u" in text:  # an escape can spell half of a surrogate pair
            return json.loads(encodable(json.dumps(value, ensure_ascii=False)))
        return value
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a JSON number")
    return number


def json_values(text: str) -> list[Embedded]:
    """The outermost objects and arrays that are valid. One pass finds them, and each is parsed once."""
    found, depth, deepest, start, at = [], 0, 0, 0, 0
    opening = re.compile(r"[{\[]")
    while token := (_TOKEN if depth else opening).search(text, at):
        at = token.end()
        if token[0] in "{[":
            start, deepest = (start, max(deepest, depth)) if depth else (token.start(), 0)
            depth += 1
        elif token[0] in "}]" and not (depth := depth - 1) and deepest < _MAX_DEPTH:
            try:
                found.append(Embedded(parse(text[start:at]), (start, at)))
            except ValueError:
                continue
    return found


def main_json(text: str) -> Embedded:
    """The last value, leaving aside brackets in prose such as the citation [1]."""
    found = json_values(text)
    for each in reversed(found):
        start, end = each.span
        before = text[max(start - 40, 0) : start].rpartition("\n")[2]
        if isinstance(each.value, dict) or not before.strip() or len(found) == 1 < end - start - 4:
            return each
    raise Unreadable("the reply holds no valid JSON object or array")


def is_disowned(text: str, found: Embedded) -> bool:
    """Whether the words before a value deny it, or offer it as an alternative."""
    start = found.span[0]
    return _DISOWNS.search(text[max(start - 40, 0) : start]) is not None


def value_at(value: Any, path: str) -> Any:
    """What a name, or a path such as items.0.price, holds. Otherwise `ABSENT`."""
    if isinstance(value, dict) and path in value:
        return value[path]
    for step in path.split("."):
        if isinstance(value, list):
            value = {str(place): each for place, each in enumerate(value)}
        value = value.get(step, ABSENT) if isinstance(value, dict) else ABSENT
    return value


def json_formats(value: object) -> list[str]:
    """The ways in which models commonly give a JSON value."""
    fenced = f"```json\n{json.dumps(value, indent=2)}\n```"
    return [json.dumps(value), f"Here it is:\n{fenced}\nSee [1]."]

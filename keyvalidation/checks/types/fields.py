"""The `fields` and `json_value` checks, which compare JSON by its structure."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from pydantic import Field, JsonValue, ValidationError, field_validator

from keyvalidation.checks.base import MarkedCheck, Verdict, WholeCheck, judged
from keyvalidation.checks.calls.listed import listed_calls
from keyvalidation.checks.calls.reading import calls_in
from keyvalidation.checks.json_equality import same_value
from keyvalidation.checks.reading.embedded_json import (
    ABSENT,
    Embedded,
    is_disowned,
    json_formats,
    json_values,
    main_json,
    parse,
    value_at,
)
from keyvalidation.checks.reading.markers import find_field, find_stated
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.types.tool_calls import ToolCallsCheck

_ANOTHER = "another value"
_CORRECTS = re.compile(r"answer|correct|actually|instead|final|should be|答案", re.IGNORECASE)


class FieldsCheck(WholeCheck):
    """`value` maps names, or paths such as items.0.price, to what they must hold.

    {"type": "fields", "value": {"items.0.price": 3.5}}
    """

    type: Literal["fields"] = "fields"
    value: dict[str, Any] = Field(min_length=1)

    def judge(self, text: str) -> Verdict:
        found = main_json(text)
        faults = {
            path: _fault(self.value[path], value_at(found.value, path)) for path in self.value
        }
        return _by_field(faults, found)

    def right_replies(self) -> list[str]:
        return json_formats(self.value)

    def near_misses(self) -> list[str]:
        return [json.dumps({**self.value, path: _ANOTHER}) for path in list(self.value)[:3]]


class JsonValueCheck(MarkedCheck):
    """The reply's JSON must hold this value. Unless `exact`, its objects may have further fields.

    Each field gets a verdict, and the share that are right is the grade. A field inside a list
    counts as right on the board if it is right in every member.

    {"type": "json_value", "value": ["red", "green"], "ordered": false}
    """

    type: Literal["json_value"] = "json_value"
    value: JsonValue
    exact: bool = False
    ordered: bool = True

    @field_validator("value")
    @classmethod
    def _has_structure(cls, value: JsonValue) -> JsonValue:
        if not isinstance(value, dict | list):
            raise ValueError("should be a JSON object or array")
        parse(json.dumps(value))  # which refuses NaN
        return value

    @property
    def key(self) -> str:
        return json.dumps(self.value, ensure_ascii=False)

    def judge(self, text: str) -> Verdict:
        if (as_calls := self._as_calls(text)) is not None:
            return as_calls
        field = find_field(text, self.markers)
        found = Embedded(*field) if field else self._main(text)
        faults = dict(self._faults(self.value, found.value, ()))
        if any(faults.values()) and isinstance(found.value, dict) and "answer" in found.value:
            inner = dict(self._faults(self.value, found.value["answer"], ()))
            faults = faults if any(inner.values()) else inner
        return _by_field(faults, found)

    def _as_calls(self, text: str) -> Verdict | None:
        """On a row with no tools, BFCL's key looks like data. A reply that calls its tools tells."""
        calls = listed_calls(self.value) or []
        names = {each["name"] for each in calls}
        if names and any(each.name in names for each in calls_in(text)):
            with suppress(ValidationError):
                return ToolCallsCheck.model_validate({"calls": calls}).judge(text)
        return None

    def _main(self, text: str) -> Embedded:
        """A short array after a marker is the answer, although it looks like a citation."""
        with suppress(Unreadable, ValueError):
            if (passage := find_stated(text, ())) and isinstance(self.value, list):
                value = parse(passage.source.strip(" \t\r\n*`$").removesuffix("."))
                return Embedded(value, passage.span)
        found = main_json(text)
        if isinstance(self.value, dict):
            # A value on lines of its own is the answer, and one inside a later sentence a remark.
            objects = [
                one for one in json_values(text) if isinstance(one.value, dict) and one.value
            ]
            apart = [each for each in objects if _starts_a_line(text, each.span[0])]
            if apart and not _CORRECTS.search(text, apart[-1].span[1], found.span[0]):
                found = apart[-1]
            elif objects:
                found = objects[-1]
        if is_disowned(text, found):
            raise Unreadable("the JSON is denied, or is one of several")
        return found

    def _faults(self, wanted: Any, got: Any, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """Each field's path, with its fault or with ""."""
        name = ".".join(path) or "the value"
        if isinstance(wanted, dict) and wanted:
            given = got if isinstance(got, dict) else {}
            for field, each in wanted.items():
                yield from self._faults(each, given.get(field, ABSENT), (*path, field))
            if self.exact and given.keys() - wanted.keys():
                yield name, "has further fields"
        elif isinstance(wanted, list) and wanted:
            members = got if isinstance(got, list) else []
            paired = members if self.ordered else self._in_the_order_of(wanted, members)
            for place, each in enumerate(wanted):
                member = paired[place] if place < len(paired) else ABSENT
                yield from self._faults(each, member, (*path, str(place)))
            if len(members) > len(wanted):
                yield name, "has further members"
        else:
            is_filled = wanted == {} and got not in ({}, ABSENT)
            yield name, "differs" if is_filled else _fault(wanted, got)

    def _in_the_order_of(self, wanted: list[Any], members: list[Any]) -> list[Any]:
        """Each wanted member gets its equal if it has one, and otherwise one that is left over."""
        left = dict(enumerate(members[: 2 * len(wanted)]))
        paired = {}
        for place, each in enumerate(wanted):
            for at, member in left.items():
                if not any(fault for _, fault in self._faults(each, member, ())):
                    paired[place] = left.pop(at)
                    break
        rest = iter(left.values())
        return [paired[at] if at in paired else next(rest, ABSENT) for at in range(len(wanted))]

    def right_replies(self) -> list[str]:
        return [*json_formats(self.value), f"ANSWER: {self.key}"]

    def near_misses(self) -> list[str]:
        if isinstance(self.value, list):
            return [json.dumps([*self.value, _ANOTHER])]
        assert isinstance(self.value, dict)
        return [json.dumps({**self.value, name: _ANOTHER}) for name in list(self.value)[:3]]


def _starts_a_line(text: str, start: int) -> bool:
    return not text[max(start - 40, 0) : start].rpartition("\n")[2].strip(" `*")


def _fault(expected: Any, got: Any) -> str:
    if got is ABSENT:
        return "is missing"
    return "" if same_value(expected, got) else "differs"


def _by_field(faults: dict[str, str], found: Embedded) -> Verdict:
    fields = {path: not fault for path, fault in faults.items()}
    whole = judged([f"{path} {fault}" for path, fault in faults.items() if fault], None, None)
    grade = sum(fields.values()) / len(fields)
    return Verdict(whole.verdict, found.shown, found.span, whole.reason, grade, fields=fields)

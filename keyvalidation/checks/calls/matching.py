"""Whether the calls that were made are those expected, and if not, what went wrong.

In place of an argument's value, at any depth, an expected call may have
{"$one_of": [values], "$optional": true}. Without `$one_of`, any value will do.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator

from keyvalidation.checks.base import Fault
from keyvalidation.checks.calls.call import ToolCall, Untyped, shown
from keyvalidation.checks.json_equality import same_value
from keyvalidation.checks.reading.embedded_json import parse

ONE_OF, OPTIONAL = "$one_of", "$optional"
MAX_CALLS = 50
Defaults = dict[str, dict[str, Any]]  # by tool, and then by parameter
_MISSPELT = re.compile(r"\$(?:(?:one|any)[_ -]?of|optional)", re.IGNORECASE)
_PATH = re.compile(r"(?:^|\s)[~.]*/\w")
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


class Miss(NamedTuple):
    fault: Fault
    reason: str


class ExpectedCall(BaseModel):
    """Without `arguments`, any call to the tool will do."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1)
    arguments: dict[str, Any] | None = Field(
        None, validation_alias=AliasChoices("arguments", "kwargs")
    )

    @field_validator("arguments")
    @classmethod
    def _has_sound_choices(cls, arguments: dict[str, Any] | None) -> dict[str, Any] | None:
        if _is_choice(arguments):
            raise ValueError(f"{ONE_OF} and {OPTIONAL} stand in place of one argument's value")
        _require_sound(arguments)
        return arguments

    @property
    def is_fixed(self) -> bool:
        """Whether it allows only one value for each argument."""
        return bool(_example(self.arguments or {}) == self.arguments)

    def example(self) -> dict[str, Any]:
        """Return one call that meets this one."""
        return {"name": self.name, "arguments": _example(self.arguments or {})}

    def described(self) -> str:
        given = "any arguments" if self.arguments is None else _described(self.arguments)
        return f"{self.name} with {given}"


def _is_choice(wanted: Any) -> bool:
    return isinstance(wanted, dict) and (ONE_OF in wanted or OPTIONAL in wanted)


def _is_optional(wanted: Any) -> bool:
    return _is_choice(wanted) and wanted.get(OPTIONAL, False)


def _require_sound(wanted: Any) -> None:
    if _is_choice(wanted) or (isinstance(wanted, dict) and any(map(_MISSPELT.fullmatch, wanted))):
        values, optional = wanted.get(ONE_OF, [None]), wanted.get(OPTIONAL, False)
        is_sound = isinstance(values, list) and isinstance(optional, bool) and (values or optional)
        if not is_sound or wanted.keys() - {ONE_OF, OPTIONAL}:
            raise ValueError(f'write a choice as {{"{ONE_OF}": [1, 2], "{OPTIONAL}": true}}')
    if isinstance(wanted, dict | list):
        for each in wanted.values() if isinstance(wanted, dict) else wanted:
            _require_sound(each)


def _example(wanted: Any) -> Any:
    if _is_choice(wanted):
        return _example(wanted.get(ONE_OF, ["any value"])[0])
    if isinstance(wanted, dict):
        return {name: _example(each) for name, each in wanted.items() if not _is_optional(each)}
    return list(map(_example, wanted)) if isinstance(wanted, list) else wanted


def _described(wanted: Any) -> str:
    if _is_choice(wanted):
        values = list(map(_described, wanted[ONE_OF])) if ONE_OF in wanted else ["any value"]
        return " or ".join([*values, *(["left out"] if _is_optional(wanted) else [])])
    if isinstance(wanted, dict):
        return (
            "{" + ", ".join(f'"{name}": {_described(each)}' for name, each in wanted.items()) + "}"
        )
    if isinstance(wanted, list):
        return f"[{', '.join(map(_described, wanted))}]"
    return shown(wanted, whole=True)


@dataclass(frozen=True)
class Matcher:
    """An argument that is not expected fails, unless it is null or its tool's default.

    With `exact` true those fail too, and with `exact` false none does.
    """

    defaults: Defaults
    exact: bool | None = None

    def miss(self, expected: ExpectedCall, call: ToolCall) -> Miss | None:
        if call.name != expected.name:
            return Miss(Fault.TOOL, f"it calls {shown(call.name)}, not {shown(expected.name)}")
        if expected.arguments is None and not self.exact:
            return None
        own = self.defaults.get(call.name, {})
        found = next(self._in_object(expected.arguments or {}, call.arguments, "", own), None)
        return found and Miss(found.fault, f"its call to {call.name} {found.reason}")

    def _in_object(
        self, wanted: Mapping[str, Any], got: Any, path: str, defaults: Mapping[str, Any]
    ) -> Iterator[Miss]:
        if not isinstance(got, dict):
            yield Miss(Fault.VALUE, f"has {shown(got)} as {path.rstrip('.') or 'its arguments'}")
            return
        # A call that leaves an argument out gets its default. With strict schemas, models send null.
        given = {name: each for name, each in got.items() if each is not None}
        for name, each in wanted.items():
            if name in given or _is_optional(each) or (each is None and not self.exact):
                continue
            is_implied = name in got or (name in defaults and not self.exact)
            if not (is_implied and self._fits(each, got[name] if name in got else defaults[name])):
                yield Miss(Fault.MISSING_ARGUMENT, f"lacks {path}{name}")
        for name in sorted(wanted.keys() & given.keys()):
            yield from self._in_value(wanted[name], given[name], f"{path}{name}")
        for name in sorted((got if self.exact else given).keys() - wanted.keys()):
            is_default = name in defaults and self._fits(defaults[name], got[name])
            if self.exact or not (self.exact is False or is_default):
                yield Miss(Fault.INVENTED_ARGUMENT, f"adds {path}{name}, which is not expected")

    def _fits(self, wanted: Any, got: Any) -> bool:
        return next(self._in_value(wanted, got, ""), None) is None

    def _in_value(self, wanted: Any, got: Any, path: str) -> Iterator[Miss]:
        if _is_choice(wanted):
            if ONE_OF not in wanted or any(self._fits(each, got) for each in wanted[ONE_OF]):
                return
            if len(wanted[ONE_OF]) == 1:
                yield from self._in_value(wanted[ONE_OF][0], got, path)
                return
        elif isinstance(got := _typed(got, wanted), dict) and isinstance(wanted, dict):
            yield from self._in_object(wanted, got, f"{path}.", {})
            return
        elif isinstance(wanted, list) and isinstance(got, list) and len(wanted) == len(got):
            for place, pair in enumerate(zip(wanted, got, strict=True)):
                yield from self._in_value(*pair, f"{path}.{place}")
            return
        elif isinstance(wanted, str) and isinstance(got, str) and _PATH.search(wanted):
            if wanted.split() == got.split():  # in a path or a command, case and spaces count
                return
        elif same_value(wanted, got):
            return
        yield Miss(Fault.VALUE, f"has {shown(got)} as {path}")

    def compare(
        self, expected: Sequence[ExpectedCall], calls: Sequence[ToolCall], ordered: bool = False
    ) -> tuple[set[int], list[Miss]]:
        """Return the places of the expected calls that are met, and what went wrong."""
        made = calls[: 4 * MAX_CALLS]
        fits = [[at for at, got in enumerate(made) if not self.miss(one, got)] for one in expected]
        paired = _in_any_order(fits)
        spare = [each for at, each in enumerate(calls) if at not in paired.values()]
        unmet, misses = [each for at, each in enumerate(expected) if at not in paired], list[Miss]()
        for one in unmet:
            others = {each.name for each in unmet}
            nearest = [each for each in spare if each.name == one.name]
            if nearest := nearest or [each for each in spare if each.name not in others]:
                spare.remove(nearest[0])
                misses += filter(None, [self.miss(one, nearest[0])])
            else:
                misses.append(Miss(Fault.MISSING_CALL, f"it lacks a call to {one.name}"))
        misses += (Miss(Fault.EXTRA_CALL, f"it also calls {shown(each.name)}") for each in spare)
        met = _in_order(fits) if ordered else set(paired)
        if not misses and len(met) < len(expected):
            misses.append(Miss(Fault.ORDER, "its calls are out of order"))
        return met, misses


def _typed(got: Any, wanted: Any) -> Any:
    if isinstance(got, Untyped) and not isinstance(wanted, str):
        with suppress(ValueError):
            return parse(_PYTHON_WORDS.get(got, got))
    return got


def _in_order(fits: list[list[int]]) -> set[int]:
    """The expected calls that are met, each by a later call than the one before it."""
    met, last = set(), -1
    for expected, places in enumerate(fits):
        if (place := next((at for at in places if at > last), None)) is not None:
            met.add(expected)
            last = place
    return met


def _in_any_order(fits: list[list[int]]) -> dict[int, int]:
    """Give as many expected calls as can be a call of their own (Kuhn's matching)."""
    owner: dict[int, int] = {}

    def seat(expected: int, tried: set[int]) -> bool:
        for place in fits[expected]:
            if place not in tried:
                tried.add(place)
                if place not in owner or seat(owner[place], tried):
                    owner[place] = expected
                    return True
        return False

    for expected in range(len(fits)):
        seat(expected, set())
    return {expected: place for place, expected in owner.items()}


def defaults_of(tools: Sequence[Mapping[str, Any]], names: set[str]) -> Defaults:
    """Read the defaults of the named tools from their definitions, which are in OpenAI's layout."""
    found: Defaults = {}
    for function in (each["function"] for each in tools if each["function"]["name"] in names):
        properties = function.get("parameters", {}).get("properties")
        for name, schema in properties.items() if isinstance(properties, dict) else ():
            if isinstance(schema, dict) and schema.get("default") is not None:
                found.setdefault(function["name"], {})[name] = schema["default"]
    return found

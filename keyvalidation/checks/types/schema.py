"""The `json` check, which holds a reply to a JSON Schema."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

from pydantic import Field, field_validator

from keyvalidation.checks.base import Verdict, WholeCheck, judged
from keyvalidation.checks.bounded import OutOfTime, call_in_time
from keyvalidation.checks.reading.embedded_json import main_json
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.types.pattern import compiled


class JsonCheck(WholeCheck):
    r"""The reply's last JSON value must be valid by draft 2020-12. A `$ref` must stay in the schema.

    {"type": "json", "schema": {"required": ["total"]}, "passes": ["{\"total\": 1}"]}
    """

    type: Literal["json"] = "json"
    shape: dict[str, Any] = Field(default={}, alias="schema")

    @field_validator("shape")
    @classmethod
    def _is_a_local_schema(cls, shape: dict[str, Any]) -> dict[str, Any]:
        import jsonschema

        try:
            jsonschema.Draft202012Validator.check_schema(shape)
        except jsonschema.SchemaError as error:
            raise ValueError(f"not a JSON Schema: {error.message}") from error
        for name, value in _keywords(shape):
            if name in ("$ref", "$dynamicRef") and not value.startswith("#"):
                raise ValueError(f"{value} is outside the schema. Copy it in, under $defs")
            if name == "pattern":
                compiled(value)
        return shape

    @cached_property
    def _validator(self) -> Any:
        from keyvalidation.checks.types.schema_keywords import linear_validator

        return linear_validator(self.shape)

    def judge(self, text: str) -> Verdict:
        from keyvalidation.checks.types import schema_keywords

        found = main_json(text)
        try:
            if self._validator:
                fault = schema_keywords.first_fault(self._validator, found.value)
            else:
                fault = call_in_time(schema_keywords.__name__, "any_fault", self.shape, found.value)
        except OutOfTime:
            raise Unreadable("the schema's patterns take too long on this reply") from None
        if fault == schema_keywords.BROKEN:
            raise Unreadable("the schema has a $ref that leads nowhere")
        return judged([fault] if fault else [], found.shown, found.span)

    def near_misses(self) -> list[str]:
        return ['{"cut": "off']


def _keywords(value: Any) -> Iterator[tuple[str, str]]:
    members = enumerate(value if isinstance(value, list) else ())
    children = value.items() if isinstance(value, dict) else members
    for name, child in children:
        if isinstance(child, str):
            yield str(name), child
        elif name not in ("const", "enum", "default", "examples"):
            yield from _keywords(child)

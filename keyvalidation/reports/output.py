"""What `--json` prints. Each field is a promise to users' programs, and a test pins them all."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

JsonObject = dict[str, object]


class Output(BaseModel):
    """JSON with declared, typed fields: what the Python API returns, and the parts of that."""

    model_config = ConfigDict(from_attributes=True, frozen=True, defer_build=True)

    @classmethod
    def of(cls, *results: object, **given: object) -> Self:
        """A field that is not given is taken from the first result that has it."""
        for name in cls.model_fields.keys() - given.keys():
            given[name] = getattr(next(each for each in results if hasattr(each, name)), name)
        return cls.model_validate(given)


def json_of(result: Any, /, without: str = "", **added: object) -> JsonObject:
    """The fields of a dataclass or an `Output`, with some `added` or replaced.

    `without` names those to leave out, with spaces between them.
    """
    names = dict(result) if isinstance(result, Output) else [each.name for each in fields(result)]
    return {name: getattr(result, name) for name in names if name not in without.split()} | added


def json_of_each(results: Iterable[object], without: str) -> list[JsonObject]:
    return [json_of(each, without) for each in results]

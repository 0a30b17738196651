"""The `all` check: several checks with weights, some of them critical."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from keyvalidation.checks.base import Check, Verdict, undecided

_MAX_DEPTH = 4
_WEIGHTING = {"weight", "critical"}


class WeightedCheck(BaseModel, defer_build=True):
    check: Check
    weight: float = Field(default=1, gt=0, allow_inf_nan=False)
    critical: bool = False


class CombinedCheck(Check):
    """A reply passes when every critical part does, and the passing parts weigh `pass_at` of all."""

    type: Literal["all"] = "all"
    parts: tuple[dict[str, Any], ...] = Field(min_length=1, max_length=100)
    pass_at: float = Field(default=1, gt=0, le=1)

    @staticmethod
    @abstractmethod
    def parse_part(spec: Mapping[str, Any]) -> Check: ...

    @cached_property
    def members(self) -> list[WeightedCheck]:
        members = []
        for part in self.parts:
            spec = {name: value for name, value in part.items() if name not in _WEIGHTING}
            members.append(WeightedCheck.model_validate(part | {"check": self.parse_part(spec)}))
        return members

    @model_validator(mode="after")
    def _has_valid_parts(self) -> Self:
        if _depth(self.parts) > _MAX_DEPTH or not self.members:
            raise ValueError(f"checks nest at most {_MAX_DEPTH} deep")
        return self

    def for_row(self, context: str | None, markers: tuple[str, ...]) -> Self:
        return self._with_each(lambda part: part.for_row(context, markers))

    def with_tools(self, tools: Sequence[Mapping[str, Any]]) -> Self:
        return self._with_each(lambda part: part.with_tools(tools)) if tools else self

    def _with_each(self, change: Callable[[Check], Check]) -> Self:
        parts = [
            change(part.check).to_json()
            | part.model_dump(include=_WEIGHTING, exclude_defaults=True)
            for part in self.members
        ]
        return self.model_validate({**self.to_json(), "parts": parts})

    def apply(self, reply: str) -> Verdict:
        verdicts = [(part, part.check.apply(reply)) for part in self.members]
        failed = [(part, verdict) for part, verdict in verdicts if verdict.verdict != "correct"]
        total = sum(part.weight for part in self.members)
        share = 1 - sum(part.weight for part, _ in failed) / total
        critical = [entry for entry in failed if entry[0].critical]
        answer = f"{share:.0%} of the check"
        if not critical and share >= self.pass_at - 1e-9:
            reason = "it meets every critical part, and enough of the rest"
            return Verdict("correct", answer, None, reason, share)
        deciding = critical or failed
        part, first = deciding[0]
        reason = (
            f"the {'critical ' if critical else ''}{part.check.type} part fails: {first.reason}"
        )
        open_weight = sum(part.weight for part, each in failed if each.undecided)
        could_pass = share + open_weight / total >= self.pass_at - 1e-9
        if open_weight and could_pass and all(each.undecided for _, each in critical):
            return undecided(next(each.reason for _, each in failed if each.undecided), None, None)
        if all(each.verdict == "unreadable" and not each.undecided for _, each in deciding):
            return Verdict("unreadable", None, first.span, reason)
        return Verdict("wrong", answer, first.span, reason, share, fault=first.fault)


def _depth(parts: Any) -> int:
    if not isinstance(parts, list | tuple):
        return 0
    inner = (_depth(part.get("parts")) for part in parts if isinstance(part, dict))
    return 1 + max(inner, default=0)

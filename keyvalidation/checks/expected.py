"""What a check expects, as a person would read it."""

import json
from collections.abc import Iterable, Sequence

from keyvalidation.checks.base import Check
from keyvalidation.checks.calls.matching import ExpectedCall
from keyvalidation.checks.types.actions import ActionsCheck
from keyvalidation.checks.types.choice import ChoiceCheck
from keyvalidation.checks.types.combined import CombinedCheck
from keyvalidation.checks.types.content import CitationsCheck, KeywordsCheck
from keyvalidation.checks.types.fields import FieldsCheck
from keyvalidation.checks.types.number import NumberCheck
from keyvalidation.checks.types.pattern import RegexCheck
from keyvalidation.checks.types.reference import ReferenceCheck, ReferenceFact
from keyvalidation.checks.types.rubric import Criterion, RubricCheck
from keyvalidation.checks.types.schema import JsonCheck
from keyvalidation.checks.types.step import StepCheck
from keyvalidation.checks.types.text import TextCheck
from keyvalidation.checks.types.tool_calls import ToolCallCheck, ToolCallsCheck
from keyvalidation.checks.types.written import WrittenCheck


def expected_by(check: Check) -> str:
    """Describe what a check expects, for people to read."""
    match check:
        case WrittenCheck() | TextCheck() | ChoiceCheck() | NumberCheck():
            return " | ".join(check.answers)
        case ReferenceCheck():
            facts = _list("Must state", check.must) + _list("Must not state", check.must_not)
            return "\n".join([check.value, *facts, *_share(check.pass_at)])
        case RubricCheck():
            criteria = [*_list("A reply that meets", check.criteria), *_share(check.pass_at)]
            return "\n".join([*criteria, *([expected_by(check.actions)] if check.actions else [])])
        case ToolCallCheck():
            return f"A call to {check.expected[0].described()}"
        case ToolCallsCheck():
            title = f"These calls, in {'this' if check.ordered else 'any'} order"
            return _calls(title, check.calls) or "No call to a tool"
        case ActionsCheck():
            tools = f" to {', '.join(check.among)}" if check.among else ""
            title = f"A run whose only calls{tools} are"
            return _calls(title, check.expected) or f"A run that makes no call{tools}"
        case StepCheck():
            return f"{check.wanted}\nNot: {check.faulted}" if check.faulted else check.wanted
        case FieldsCheck():
            return f"JSON with the fields {_json(check.value)}"
        case JsonCheck():
            return (
                f"JSON that fits the schema {_json(check.shape)}" if check.shape else "Valid JSON"
            )
        case KeywordsCheck():
            words = [" or ".join(each) for each in check.choices]
            sorts = {"Has the words": words, "Has none of": check.forbidden}
            return "\n".join(f"{name}: {'; '.join(own)}" for name, own in sorts.items() if own)
        case CitationsCheck():
            return f"Citations from the context, at least {check.at_least}"
        case RegexCheck():
            return f"Text that matches {check.pattern}"
        case CombinedCheck():
            parts = (
                expected_by(each.check) + (" (critical)" if each.critical else "")
                for each in check.members
            )
            return "\n".join([*parts, *_share(check.pass_at)])
    return _json(check.to_json()) if check.key is None else check.key


def _list(title: str, points: Iterable[ReferenceFact | Criterion]) -> list[str]:
    lines = [f"- {each.text}{' (critical)' if each.critical else ''}" for each in points]
    return [f"{title}:", *lines] if lines else []


def _calls(title: str, calls: Sequence[ExpectedCall]) -> str:
    return "\n".join([f"{title}:", *(f"- {each.described()}" for each in calls)]) if calls else ""


def _share(pass_at: float) -> list[str]:
    return [f"It passes with {pass_at:.0%} of these."] if pass_at < 1 else []


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

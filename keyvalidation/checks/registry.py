"""From a check's JSON to the class that applies it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from pydantic import ValidationError

from keyvalidation.checks.base import Check, KeyedCheck, Verdict, declined
from keyvalidation.checks.questions import Findings
from keyvalidation.checks.reading.refusals import is_a_refusal
from keyvalidation.checks.reading.thinking import said_in
from keyvalidation.checks.types.abstain import AbstainCheck
from keyvalidation.checks.types.actions import ActionsCheck
from keyvalidation.checks.types.choice import ChoiceCheck
from keyvalidation.checks.types.choices import ChoicesCheck
from keyvalidation.checks.types.combined import CombinedCheck
from keyvalidation.checks.types.content import CitationsCheck, KeywordsCheck
from keyvalidation.checks.types.dates import DateCheck
from keyvalidation.checks.types.fields import FieldsCheck, JsonValueCheck
from keyvalidation.checks.types.label import LabelCheck, LabelsCheck
from keyvalidation.checks.types.maths import MathCheck
from keyvalidation.checks.types.number import NumberCheck
from keyvalidation.checks.types.own import OwnCheck, own_checks
from keyvalidation.checks.types.pattern import RegexCheck
from keyvalidation.checks.types.reference import ReferenceCheck
from keyvalidation.checks.types.rubric import RubricCheck
from keyvalidation.checks.types.schema import JsonCheck
from keyvalidation.checks.types.sql import SqlCheck
from keyvalidation.checks.types.step import StepCheck
from keyvalidation.checks.types.text import TextCheck
from keyvalidation.checks.types.tool_calls import ToolCallCheck, ToolCallsCheck
from keyvalidation.checks.types.written import WrittenCheck
from keyvalidation.errors import AnswerkeyError, first_problem
from keyvalidation.wording import encodable, listed, quoted, suggestion

ENTRY_POINTS = "answerkey.checks"


class AllCheck(CombinedCheck):
    """A reply passes when every `critical` part does, and the passing parts weigh `pass_at` of all.

    A part is a check of any type, and may have a `weight`.

    {"type": "all", "pass_at": 0.6, "parts": [
      {"type": "keywords", "required": ["3 May"], "critical": true},
      {"type": "keywords", "required": ["lamp"]}, {"type": "keywords", "required": ["refund"]}]}
    """

    @staticmethod
    def parse_part(spec: Mapping[str, Any]) -> Check:
        return parse_check(spec)


_BUILT_IN: tuple[type[Check], ...] = (
    *(NumberCheck, AbstainCheck, ChoiceCheck, TextCheck, LabelCheck, LabelsCheck, DateCheck),
    *(JsonCheck, FieldsCheck, ToolCallCheck, KeywordsCheck, CitationsCheck, RegexCheck, AllCheck),
    *(RubricCheck, WrittenCheck, ReferenceCheck, MathCheck, JsonValueCheck, ToolCallsCheck),
    *(ChoicesCheck, ActionsCheck, StepCheck, SqlCheck),
)
_TYPES = {each.model_fields["type"].default: each for each in _BUILT_IN}
_ASKS_FOR_JSON = ("json", "json_value", "fields")
# The types of check that a judge can be asked about.
JUDGED_TYPES = frozenset(
    name for name, each in _TYPES.items() if issubclass(each, RubricCheck | KeyedCheck)
)


def parse_check(spec: object) -> Check:
    if not isinstance(spec, (dict, Mapping)) or "type" not in spec:
        raise AnswerkeyError(
            'a check is a JSON object such as {"type": "number", "value": "36"}.', code="bad_check"
        )
    name = str(spec["type"])
    try:
        return _class_of(name).model_validate(spec)
    except ValidationError as error:
        raise AnswerkeyError(
            f"in the {name} check, {first_problem(error)}", code="bad_check"
        ) from error


def _class_of(name: str) -> type[Check]:
    return _TYPES.get(name) or (OwnCheck if name in own_checks.names() else _installed(name))


def check_reply(check: Mapping[str, Any], reply: str) -> Verdict:
    """Apply a check, given as its JSON object, to the text of a reply."""
    parsed, reply = parse_check(check), encodable(reply)
    try:
        found = parsed.apply(reply)
        is_unread = found.verdict == "unreadable" and parsed.type in _ASKS_FOR_JSON
        return declined(None) if is_unread and is_a_refusal(said_in(reply)) else found
    except Exception as error:
        if parsed.type in _TYPES or isinstance(error, AnswerkeyError):
            raise
        raise AnswerkeyError(
            f"the {parsed.type} check failed on a reply: {error!r}.", code="check_failed"
        ) from error


def is_check_type(name: object) -> bool:
    return isinstance(name, str) and (
        name in _TYPES
        or name in own_checks.names()
        or bool(entry_points(group=ENTRY_POINTS, name=name))
    )


def types_in(check: Mapping[str, Any]) -> set[str]:
    """Return the type of a check, and those of its parts."""
    parts = check["parts"] if check["type"] == "all" else ()
    return {check["type"]}.union(*map(types_in, parts))


def is_built_in(check: Mapping[str, Any]) -> bool:
    return types_in(check) <= _TYPES.keys()


def needs_judge(check: Mapping[str, Any]) -> bool:
    """Whether a reply has no verdict at all without a judge."""
    return "rubric" in types_in(check)


def takes_judge(check: Mapping[str, Any]) -> bool:
    """Whether a judge can be asked about any part of a check."""
    return not JUDGED_TYPES.isdisjoint(types_in(check))


def judged_parts(check: Mapping[str, Any]) -> Iterator[RubricCheck | KeyedCheck]:
    """Yield the parts of a check that a judge can be asked about."""
    if check["type"] in JUDGED_TYPES:
        own = _TYPES[check["type"]]
        part = own.model_validate({name: check[name] for name in check.keys() & own.model_fields})
        assert isinstance(part, RubricCheck | KeyedCheck)
        yield part
    for each in check["parts"] if check["type"] == "all" else ():
        yield from judged_parts(each)


def with_findings(check: Mapping[str, Any], findings: Findings | None) -> Mapping[str, Any]:
    """Return the check with a judge's findings in each part that takes them."""
    if check["type"] == "all":
        return {**check, "parts": [with_findings(part, findings) for part in check["parts"]]}
    return {**check, "met": findings} if check["type"] in JUDGED_TYPES else check


@cache
def _installed(name: str) -> type[Check]:
    """A dataset only names its checks. Their code comes from packages that the user installed."""
    point = next(iter(entry_points(group=ENTRY_POINTS, name=name)), None)
    if point is None:
        raise AnswerkeyError(
            f"{quoted(name)} is not a type of check ({listed(_TYPES, 30)})."
            + suggestion(name, [*_TYPES, *own_checks.names()])
            + " If it is your own, name its function under [checks] in answerkey.toml, or install "
            "the package that has it.",
            code="unknown_check",
        )
    try:
        loaded = point.load()
    except Exception as error:
        raise AnswerkeyError(
            f"the {name} check, {point.value}, cannot be loaded: {error!r}.", code="bad_plug_in"
        ) from error
    if not (isinstance(loaded, type) and issubclass(loaded, Check)):
        raise AnswerkeyError(
            f"the {name} check, {point.value}, should subclass keyvalidation.Check.",
            code="bad_plug_in",
        )
    return loaded


def lacks_findings(check: Mapping[str, Any], reply: str, findings: Findings | None) -> bool:
    """Whether a rubric has a criterion that no judge has decided for this reply."""
    if not needs_judge(check):
        return False
    rubrics = (each for each in judged_parts(check) if isinstance(each, RubricCheck))
    asked = {name for each in rubrics for name in each.open_criteria(reply)}
    return not asked <= (findings or {}).keys()


def with_markers(check: Mapping[str, Any], markers: Sequence[str] | None) -> Mapping[str, Any]:
    return parse_check(check).for_row(None, tuple(markers)).to_json() if markers else check


def without_decisions(check: Mapping[str, Any]) -> Mapping[str, Any]:
    """The check as it was before people's decisions on replies were added to it."""
    if check["type"] not in JUDGED_TYPES or check.keys().isdisjoint(("accepted", "rejected")):
        return check
    return {name: value for name, value in check.items() if name not in ("accepted", "rejected")}

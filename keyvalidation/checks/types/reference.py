"""The `reference` check: a model answer, with facts that a reply must and must not state."""

import re
from collections.abc import Collection
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from keyvalidation.checks.base import WHOLE, Text, Verdict, declined, undecided
from keyvalidation.checks.decided import DecidedCheck
from keyvalidation.checks.prose.rules import refuses
from keyvalidation.checks.questions import NO, YES, JudgeQuestion
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.types.rubric import texts_as_objects
from keyvalidation.checks.verbatim import is_the_key
from keyvalidation.wording import quoted

_ASKING = (
    "Does the response state the following, in any words? Judge only whether the response says it, "
    "and not whether it is true.\nStatement: {}"
)


class ReferenceFact(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    text: Text
    critical: bool = False


class ReferenceCheck(DecidedCheck):
    """A reply passes when it is right about every `critical` fact, and about `pass_at` of all.

    A judge or a person decides each fact.

    {"type": "reference", "value": "Return it within 30 days.",
     "must": [{"text": "30 days", "critical": true}], "must_not": ["Postage is free"]}
    """

    type: Literal["reference"] = "reference"
    must: tuple[ReferenceFact, ...] = Field(min_length=1, max_length=25)
    must_not: tuple[ReferenceFact, ...] = Field(default=(), max_length=25)
    pass_at: float = Field(default=1, gt=0, le=1)

    _text_is_enough = field_validator("must", "must_not", mode="before")(texts_as_objects)

    @model_validator(mode="after")
    def _has_distinct_facts(self) -> Self:
        if len({fold(each.text) for each in self.facts}) < len(self.facts):
            raise ValueError("a fact is listed twice. Keep one")
        return self

    @property
    def facts(self) -> tuple[ReferenceFact, ...]:
        return self.must + self.must_not

    def by_rules(self, text: str) -> Verdict:
        text = text.strip()
        if found := self.by_people(text, None):
            return found
        if is_the_key(self.value, re.sub(r"(?i)^\W*answer\W*:", "", text)):
            return Verdict("correct", text[:200], None, "it is the reference", 1)
        met = self.met or {}
        if WHOLE in met:
            reason = f"the judge finds that it {'meets' if met[WHOLE] else 'misses'} the reference"
            return Verdict("correct" if met[WHOLE] else "wrong", text[:200], None, reason)
        if any(each.text not in met for each in self.facts):
            if refuses(text, [self.value, *(each.text for each in self.must)], ""):
                return declined(None)
            return undecided("its facts need a judge or a person", text[:200], None)
        return self.by_facts([name for name in met if met[name]], text, "the judge finds")

    def by_facts(self, stated: Collection[str], answer: str, finds: str) -> Verdict:
        """The verdict on a reply that states these facts, and none of the others."""
        missed = [each for each in self.facts if (each.text in stated) != (each in self.must)]
        share = 1 - len(missed) / len(self.facts)
        critical = [each for each in missed if each.critical]
        fields = {each.text: each not in missed for each in self.facts}
        if not critical and share >= self.pass_at - 1e-9:
            reason = f"{finds} that it has the reference's facts"
            return Verdict("correct", answer[:200], None, reason, share, fields=fields)
        first = (critical or missed)[0]
        fault = f"{'leaves out' if first in self.must else 'states'} {quoted(first.text)}"
        reason = f"{finds} that it {fault}"
        return Verdict("wrong", answer[:200], None, reason, share, fields=fields)

    def questions(self, asked: str, reply: str, max_length: int | None) -> dict[str, JudgeQuestion]:
        if not self.apply(reply).undecided:
            return {}
        data = [("Input", asked), ("Response", self.stated(reply)[:max_length])]
        return {
            each.text: JudgeQuestion(data, _ASKING.format(each.text), {YES: YES, NO: NO})
            for each in self.facts
        }

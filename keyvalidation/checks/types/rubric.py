"""The `rubric` check. It states its questions; whoever asks a judge hands the findings back as `met`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from keyvalidation.checks.base import Verdict, WholeCheck
from keyvalidation.checks.questions import Findings, JudgeQuestion
from keyvalidation.checks.reading.thinking import said_in
from keyvalidation.checks.types.actions import ActionsCheck
from keyvalidation.errors import AnswerkeyError
from keyvalidation.wording import quoted


def texts_as_objects(given: Any) -> Any:
    """Let plain text in a list stand for a criterion or a fact that has only that text."""
    if not isinstance(given, list | tuple):
        return given
    return [{"text": each} if isinstance(each, str) else each for each in given]


class Criterion(BaseModel):
    """One that has a `name` is a question of the dataset's form, and is asked as the form asks it."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    text: str = Field(min_length=1)
    weight: float = Field(default=1, gt=0, allow_inf_nan=False)
    critical: bool = False
    name: str = ""
    passing: tuple[str, ...] = Field(default=(), alias="pass")  # the answers that meet it

    @property
    def finding(self) -> str:
        return self.name or self.text


class ReviewedReply(BaseModel):
    """The logged reply, and the criteria that people found it to meet."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    reply: str
    met: Findings


class RubricCheck(WholeCheck):
    """A reply passes when every `critical` criterion is met, and those met weigh `pass_at` of all.

    A judge is asked one criterion at a time, and each may have a `weight`. Of several judges, more
    than half must agree. A key beside the rubric is an example, which they see only with
    `show_example`.

    {"type": "rubric", "pass_at": 0.6,
     "criteria": [{"text": "It declines.", "critical": true}, "It is polite."]}
    """

    type: Literal["rubric"] = "rubric"
    criteria: tuple[Criterion, ...] = Field(min_length=1, max_length=50)
    pass_at: float = Field(default=1, gt=0, le=1)
    show_example: bool = False  # let the judge see the first of `passes`
    reviewed: ReviewedReply | None = None
    actions: ActionsCheck | None = None  # a run that fails this is wrong, whatever else it meets
    met: Findings | None = None
    reads_runs = True

    _text_is_enough = field_validator("criteria", mode="before")(texts_as_objects)

    def open_criteria(self, reply: str) -> set[str]:
        """Name the findings without which a reply has no verdict."""
        text = said_in(reply).strip()
        is_open = text and not self._by_reviewers(text)
        return {each.finding for each in self.criteria} if is_open else set()

    def _by_reviewers(self, text: str) -> Findings | None:
        is_logged = self.reviewed and text.strip() == said_in(self.reviewed.reply).strip()
        return self.reviewed.met if self.reviewed and is_logged else None

    def apply(self, reply: str) -> Verdict:
        if met := self._by_reviewers(said_in(reply)):
            return replace(self.by_findings(met, "people find"), by_people=True)
        return self.with_actions(super().apply(reply), reply)

    def with_tools(self, tools: Sequence[Mapping[str, Any]]) -> Self:
        actions = self.actions and self.actions.with_tools(tools)
        return self.model_copy(update={"actions": actions}) if actions else self

    def with_actions(self, found: Verdict, reply: str) -> Verdict:
        """Return the verdict on the criteria, unless the run's actions overrule it."""
        if not self.actions or (own := self.actions.apply(reply)).verdict == "correct":
            return found
        if own.undecided and found.verdict == "wrong":
            return found
        return replace(own, grade=None, fields=found.fields, by_people=found.by_people)

    def questions(self, asked: str, reply: str, max_length: int | None) -> dict[str, JudgeQuestion]:
        """A question for each criterion, or none for a reply that is empty apart from its thinking."""
        if not (response := said_in(reply).strip()[:max_length]):
            return {}
        example = [
            ("Example of a good response", each) for each in self.passes[: self.show_example]
        ]
        data = [("Input", asked), *example, ("Response", response)]
        return {one.finding: JudgeQuestion.on_criterion(data, one.text) for one in self.criteria}

    def judge(self, text: str) -> Verdict:
        met = self.met or {}
        if any(each.finding not in met for each in self.criteria):
            raise AnswerkeyError(
                "a rubric needs a judge, which only a run or a vote can ask.", code="judge_needed"
            )
        return self.by_findings(met, "the judge finds")

    def by_answers(self, answers: Mapping[str, str]) -> Verdict:
        """Return the verdict on a reply to which people gave these labels, by a form's criteria."""
        met = {each.name: answers.get(each.name) in each.passing for each in self.criteria}
        return replace(self.by_findings(met, "people find"), by_people=True)

    def by_findings(self, met: Findings, finds: str) -> Verdict:
        """Return the verdict on a reply that meets these criteria, and none of the others."""
        missed = [each for each in self.criteria if not met.get(each.finding)]
        share = 1 - sum(each.weight for each in missed) / sum(each.weight for each in self.criteria)
        critical, answer = [each for each in missed if each.critical], f"{share:.0%} of the rubric"
        fields = {each.name: each not in missed for each in self.criteria if each.name} or None
        if not critical and share >= self.pass_at - 1e-9:
            reason = f"{finds} that it meets the rubric"
            return Verdict("correct", answer, None, reason, share, fields=fields)
        which = f"{'critical ' if critical else ''}criterion {quoted((critical or missed)[0].text)}"
        reason = f"{finds} that it misses the {which}"
        return Verdict("wrong", answer, None, reason, share, fields=fields)

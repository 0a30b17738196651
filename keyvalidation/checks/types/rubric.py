"""The `rubric` check. It states its questions; whoever asks a judge hands the findings back as `met`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from keyvalidation.checks.base import Verdict, WholeCheck
from keyvalidation.checks.questions import Findings, JudgeQuestion
from keyvalidation.checks.reading.thinking import said_in
from keyvalidation.errors import AnswerkeyError
from keyvalidation.wording import quoted


def texts_as_objects(given: Any) -> Any:
    """Let plain text in a list stand for a criterion or a fact that has only that text."""
    if not isinstance(given, list | tuple):
        return given
    return [{"text": each} if isinstance(each, str) else each for each in given]


class Criterion(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    text: str = Field(min_length=1)
    weight: float = Field(default=1, gt=0, allow_inf_nan=False)
    critical: bool = False


class RubricCheck(WholeCheck):
    """A reply passes when every critical criterion is met, and those met weigh `pass_at` of all."""

    type: Literal["rubric"] = "rubric"
    criteria: tuple[Criterion, ...] = Field(min_length=1, max_length=50)
    pass_at: float = Field(default=1, gt=0, le=1)
    show_example: bool = False  # let the judge see the first of `passes`
    met: Findings | None = None

    _text_is_enough = field_validator("criteria", mode="before")(texts_as_objects)

    def questions(self, asked: str, reply: str, max_length: int | None) -> dict[str, JudgeQuestion]:
        """A question for each criterion, or none for a reply that is empty apart from its thinking."""
        if not (response := said_in(reply).strip()[:max_length]):
            return {}
        example = [
            ("Example of a good response", each) for each in self.passes[: self.show_example]
        ]
        data = [("Input", asked), *example, ("Response", response)]
        return {each.text: JudgeQuestion.on_criterion(data, each.text) for each in self.criteria}

    def judge(self, text: str) -> Verdict:
        met = self.met or {}
        if any(each.text not in met for each in self.criteria):
            raise AnswerkeyError(
                "a rubric needs a judge, which only a run or a vote can ask.", code="judge_needed"
            )
        missed = [each for each in self.criteria if not met[each.text]]
        share = 1 - sum(each.weight for each in missed) / sum(each.weight for each in self.criteria)
        critical, answer = [each for each in missed if each.critical], f"{share:.0%} of the rubric"
        if not critical and share >= self.pass_at - 1e-9:
            reason = "the judge finds that it meets the rubric"
            return Verdict("correct", answer, None, reason, share)
        which = f"{'critical ' if critical else ''}criterion {quoted((critical or missed)[0].text)}"
        return Verdict("wrong", answer, None, f"the judge finds that it misses the {which}", share)

"""The lines of a dev-only copy's runs.jsonl. Only the fields that are named here leave the project."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from keyvalidation.inference.completion import Ending

RUNS_FORMAT = 1


class FormatLine(BaseModel):
    """The first line."""

    line: Literal["format"] = "format"
    format: int


class RunLine(BaseModel):
    """The replies and scores that follow are this run's."""

    line: Literal["run"] = "run"
    name: str
    family: str | None = None
    simulated: bool
    waiver: str | None = None
    judged_by: str | None = None
    caution: str | None = None
    judge_errors: dict[str, Any] | None = None
    primary: str | None = None
    rows: int
    repeats: int
    scorer: int
    markers: list[str] | None = None
    as_pages: bool = False
    without_thinking: int = 0
    created_at: float


class ExportedReply(BaseModel):
    number: int  # within its run. Rows with the same prompt share a reply, and its cost
    text: str
    ending: Ending
    cost: float | None = None
    seconds: float | None = None


class ScoreLine(BaseModel):
    line: Literal["score"] = "score"
    row: str
    repeat: int
    reply: ExportedReply | None = None
    verdict: str
    unasked: bool | None = None
    answer: str | None = None
    grade: float | None = None
    findings: dict[str, bool] | None = None
    reason: str
    suspicion: str | None = None
    fields: dict[str, bool] | None = None
    fault: str | None = None
    pool: str | None = None
    undecided: bool | None = None
    judged: bool | None = None
    by_people: bool | None = None


class DecisionLine(BaseModel):
    """People's verdict on an answer, which holds for a new run that gives it too."""

    line: Literal["decision"] = "decision"
    row: str
    basis: str
    answer_hash: str
    answer: str
    correct: bool
    grade: float | None = None
    answers: dict[str, str] | None = None
    method: str


class DrawLine(BaseModel):
    """The random sample whose decisions correct the scores."""

    line: Literal["draw"] = "draw"
    seed: int
    size: int
    looks: dict[str, list[int]] | None = None


RunsLine = FormatLine | RunLine | ScoreLine | DecisionLine | DrawLine
LINE_READER: TypeAdapter[RunsLine] = TypeAdapter(Annotated[RunsLine, Field(discriminator="line")])

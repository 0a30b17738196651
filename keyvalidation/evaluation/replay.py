"""Raw replies, with the answer that was read from each."""

from dataclasses import dataclass
from itertools import islice

from sqlmodel import col

from keyvalidation.checks.registry import needs_judge
from keyvalidation.datasets.frozen import Dataset
from keyvalidation.errors import require_known
from keyvalidation.evaluation.board import current_runs
from keyvalidation.evaluation.replies import scored_replies
from keyvalidation.kinds.content import question_text
from keyvalidation.kinds.sides import DEV
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Run, Score
from keyvalidation.wording import marked

VERDICTS = ("correct", "wrong", "unreadable", "failed", "suspect")


@dataclass(frozen=True)
class Replayed:
    id: str
    model: str
    simulated: bool
    stratum: str
    input: str
    key: str
    verdict: str
    answer: str | None
    reason: str
    suspicion: str | None
    reply: str
    span: tuple[int, int] | None

    @property
    def title(self) -> str:
        return f"{self.id}, {marked(self.model, self.simulated)}: {self.verdict}"

    @property
    def finding(self) -> str:
        read = "" if self.answer is None else f" Read: {self.answer}."
        doubt = f" But {self.suspicion}." if self.suspicion else ""
        return f"Key: {self.key}.{read} Why: {self.reason}.{doubt}"

    @property
    def pieces(self) -> tuple[str, str, str]:
        """The reply before, within and after the answer that was read."""
        start, end = self.span or (len(self.reply), len(self.reply))
        return self.reply[:start], self.reply[start:end], self.reply[end:]


def replay(
    project: Project,
    dataset: Dataset,
    model: str | None = None,
    stratum: str | None = None,
    verdict: str | None = None,
    row_id: str | None = None,
    limit: int = 20,
    skip: int = 0,
) -> list[Replayed]:
    """Of the dev rows only."""
    require_known("--model", model, current_runs(project, dataset, DEV))
    require_known("--stratum", stratum, list(dataset.manifest["strata"]))
    require_known("--verdict", verdict, VERDICTS)
    rows = {
        row.id: row
        for row in dataset.rows(DEV)
        if stratum in (None, row.stratum) and row_id in (None, row.id)
    }
    conditions = [col(Run.name) == model] if model else []
    if verdict:
        conditions.append(
            col(Score.suspicion).is_not(None)
            if verdict == "suspect"
            else col(Score.verdict) == verdict
        )
    shown = []
    with project.read() as session:
        found = (
            each
            for each in scored_replies(session, dataset, DEV, *conditions)
            if each.score.row in rows
        )
        for each in islice(found, skip, skip + limit):
            row, score, text = (
                rows[each.score.row],
                each.score,
                each.reply.text if each.reply else "",
            )
            shown.append(
                Replayed(
                    *(row.id, each.run.name, each.run.simulated, row.stratum),
                    input=question_text(row.item),
                    key=row.key,
                    verdict=score.verdict,
                    answer=score.answer,
                    reason=score.reason,
                    suspicion=score.suspicion,
                    reply=text,
                    span=None if needs_judge(row.check) else row.score(text).span,
                )
            )
    return shown

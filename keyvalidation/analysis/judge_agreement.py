"""How far the judges behind a score agree with people."""

from dataclasses import dataclass

from sqlmodel import Session, col, select

from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.runs.stored import on_board
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.rates import grouped_rate
from keyvalidation.store.tables import Run, Score


@dataclass(frozen=True)
class JudgeAgreement:
    """How often the judges' verdict is people's, on the replies that both have decided."""

    replies: int
    rate: Estimate


def judge_agreement(
    session: Session, dataset: FrozenVersion, split: str, judges: str | None
) -> JudgeAgreement:
    """Measure the judges against people. Replies to one row are a cluster, since many are alike."""
    query = (
        select(Score.row, Score.judged, Score.verdict)
        .join(Run)
        .where(*on_board(dataset, split), Run.judged_by == judges)
        .where(col(Score.judged).is_not(None), col(Score.by_people).is_(True))
    )
    found = session.exec(query) if judges else ()
    agreed = [(row, judged == (verdict == "correct")) for row, judged, verdict in found]
    return JudgeAgreement(len(agreed), grouped_rate(agreed))

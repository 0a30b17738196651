"""How far the judges behind a score agree with people."""

from collections import defaultdict
from dataclasses import dataclass

from sqlmodel import Session, col, select

from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.runs.stored import on_board
from keyvalidation.stats.estimate import Estimate, clustered_rate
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
    by_row: dict[str, list[bool]] = defaultdict(list)
    for row, judged, verdict in session.exec(query) if judges else ():
        by_row[row].append(judged == (verdict == "correct"))
    clusters = [(sum(each), len(each)) for each in by_row.values()]
    return JudgeAgreement(sum(size for _, size in clusters), clustered_rate(clusters))

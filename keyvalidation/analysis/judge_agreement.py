"""How far the judges behind a score agree with people."""

from dataclasses import dataclass

from sqlmodel import Session, col, select

from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.runs.stored import on_board
from keyvalidation.stats.detection import BothVerdicts, ErrorRates
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.rates import grouped_rate
from keyvalidation.store.tables import Run, Score

# People overturn a good judge's few errors too, and that alone must not set it aside.
_LEAST_DECIDED, _LEAST_OF_EACH, _USEFUL_LEAD = 20, 5, 0.5


@dataclass(frozen=True)
class JudgeAgreement:
    """How often the judges' verdict is people's, on the replies that both have decided."""

    replies: int
    rate: Estimate


def judge_agreement(
    session: Session, dataset: FrozenVersion, split: str, judges: str | None
) -> JudgeAgreement:
    """Measure the judges against people. Replies to one row are a cluster, since many are alike."""
    agreed = [
        (each.group, each.by_judge == each.by_people)
        for each in _both(session, dataset, split, judges)
    ]
    return JudgeAgreement(len(agreed), grouped_rate(agreed))


def is_shown_to_guess(session: Session, dataset: FrozenVersion, run: Run) -> bool:
    """Whether people's decisions show that a run's judges are little better than guessing, if at all."""
    errors = ErrorRates.of(_both(session, dataset, run.split, run.judged_by))
    is_enough = min(errors.faults, errors.sound) >= _LEAST_OF_EACH
    is_enough &= errors.faults + errors.sound >= _LEAST_DECIDED
    return is_enough and not errors.beats_guessing and (errors.lead.high or 0) < _USEFUL_LEAD


def _both(
    session: Session, dataset: FrozenVersion, split: str, judges: str | None
) -> list[BothVerdicts]:
    query = (
        select(Score.row, Score.judged, Score.verdict)
        .join(Run)
        .where(*on_board(dataset, split), Run.judged_by == judges)
        .where(col(Score.judged).is_not(None), col(Score.by_people).is_(True))
    )
    found = session.exec(query) if judges else ()
    return [BothVerdicts(row, verdict == "correct", bool(judged)) for row, judged, verdict in found]

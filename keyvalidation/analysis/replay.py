"""Raw replies, with the answer that was read from each."""

from dataclasses import dataclass
from itertools import islice

from sqlmodel import col

from keyvalidation.checks import check_reply, parse_check
from keyvalidation.checks.expected import expected_by
from keyvalidation.checks.registry import needs_judge, with_markers
from keyvalidation.content.types import question_text
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.errors import require_known
from keyvalidation.inference.completion import BLOCKED, why_blocked
from keyvalidation.runs.scoring import FURTHER_VERDICTS
from keyvalidation.runs.stored import ScoredReply, current_runs, scored_replies
from keyvalidation.splits import DEV
from keyvalidation.store.database import batches
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Score

VERDICTS = ("correct", "wrong", "declined", "unreadable", "undecided", "failed", "suspect")


@dataclass(frozen=True)
class ReplayedReply:
    id: str
    model: str
    simulated: bool
    stratum: str
    input: str
    key: str
    expected: str
    verdict: str
    answer: str | None
    reason: str
    suspicion: str | None
    reply: str
    span: tuple[int, int] | None
    undecided: bool
    fields: dict[str, bool] | None

    @property
    def pieces(self) -> tuple[str, str, str]:
        """The reply before, within and after the answer that was read."""
        start, end = self.span or (len(self.reply), len(self.reply))
        return self.reply[:start], self.reply[start:end], self.reply[end:]


def replay(
    project: Project,
    dataset: FrozenVersion,
    model: str | None = None,
    stratum: str | None = None,
    verdict: str | None = None,
    row_id: str | None = None,
    limit: int = 20,
    skip: int = 0,
) -> list[ReplayedReply]:
    """Return the stored replies to dev rows that match the filters."""
    runs = current_runs(project, dataset, DEV, with_tries=True)
    require_known("model", model, runs)
    require_known("stratum", stratum, list(dataset.manifest["strata"]))
    require_known("verdict", verdict, VERDICTS)
    attempts = [run.id for name, run in runs.items() if model in (None, name)]
    conditions = [FURTHER_VERDICTS.get(verdict, col(Score.verdict) == verdict)] if verdict else []
    in_stratum = (row for row in dataset.rows(DEV) if stratum in (None, row.stratum))
    wanted = (row for row in in_stratum if row_id in (None, row.id))
    with project.read() as session:
        found = (  # a few rows at a time, so that a page of a large set does not read it all
            (rows[each.score.row], each)
            for batch in batches(wanted if runs else (), 200)
            for rows in [{row.id: row for row in batch}]
            for each in scored_replies(
                session, dataset, DEV, col(Score.row).in_(rows), *conditions, attempts=attempts
            )
        )
        return [replayed(*each) for each in islice(found, skip, skip + limit)]


def replayed(row: FrozenRow, scored: ScoredReply) -> ReplayedReply:
    """Set a scored reply beside its row, with the place where its answer was read."""
    score, text = scored.score, scored.reply.text if scored.reply else ""
    ending = scored.reply.ending if scored.reply else None
    check = with_markers(row.check, scored.run.markers)
    return ReplayedReply(
        *(row.id, scored.run.name, scored.run.simulated, row.stratum),
        input=question_text(row.item),
        key=row.key,
        expected=expected_by(parse_check(row.check)),
        verdict=score.verdict,
        answer=score.answer,
        reason=why_blocked(ending) if ending and ending in BLOCKED else score.reason,
        suspicion=score.suspicion,
        reply=text,
        span=None if needs_judge(check) else check_reply(check, text).span,
        undecided=bool(score.undecided),
        fields=score.fields,
    )

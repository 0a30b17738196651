"""Scoring an earlier version's replies by a later version's keys, so that a correction moves no trend."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlmodel import Session, col, select

from keyvalidation.analysis.split_index import SplitIndex
from keyvalidation.content.types import subject_of
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.grading.reply_decisions import DecidedAnswers, basis_of
from keyvalidation.runs.scoring import FAILED, scored_in_full
from keyvalidation.runs.stored import ScoredReply
from keyvalidation.splits import DEV
from keyvalidation.store.database import batches
from keyvalidation.store.tables import Reply, Run, Score


class SharedRows:
    """The dev rows that all these versions have, with the same text, under the last one's keys.

    The trend counts on these rows, and its links open the same.
    """

    def __init__(self, versions: Sequence[FrozenVersion]) -> None:
        self.index = SplitIndex(versions[-1], DEV)
        self.latest = {row.id: row for row in versions[-1].rows(DEV)}
        self._keys = {each.digest: _LaterKeys(each, versions[-1], self.latest) for each in versions}
        self.ids = set.intersection(*(each.shared for each in self._keys.values()))
        self.mask = self.index.among(self.ids)

    def rescored(self, session: Session, run: Run) -> list[ScoredReply]:
        """Score again the run's replies to the rows whose checks have changed. Nothing is stored."""
        return self._keys[run.dataset].rescored(session, run)

    def count_corrections(self, one: Run, other: Run) -> int:
        """Count the rows whose key was corrected between the two runs' versions."""
        keys, others = self._keys[one.dataset], self._keys[other.dataset]
        return sum(keys.key_of(row) != others.key_of(row) for row in self.ids)


class _LaterKeys:
    """`shared` has the ids of the dev rows that both versions have, with the same text."""

    def __init__(
        self, earlier: FrozenVersion, later: FrozenVersion, now: Mapping[str, FrozenRow]
    ) -> None:
        self._task = later.task
        self._changed: dict[str, FrozenRow] = {}
        self._corrected: set[str] = set()  # a judge's findings on these are void
        self.shared = set(now) if earlier.digest == later.digest else set()
        for then in () if self.shared else earlier.rows(DEV):
            if (row := now.get(then.id)) and subject_of(row.item) == subject_of(then.item):
                self.shared.add(row.id)
                if (row := _as_it_was_asked(row, then)).check != then.check:
                    self._changed[row.id] = row
                if basis_of(row.item, row.check) != basis_of(then.item, then.check):
                    self._corrected.add(row.id)

    def key_of(self, row_id: str) -> str | None:
        """Return the later key, if it is another one."""
        return self._changed[row_id].key if row_id in self._corrected else None

    def rescored(self, session: Session, run: Run) -> list[ScoredReply]:
        """A row keeps its own scores if only a judge could give it new ones."""
        found = []
        for names in batches(self._changed):
            decided = DecidedAnswers(session, self._task, names)
            own = (Score.run_id == run.id, col(Score.row).in_(names))
            for score, reply in session.exec(select(Score, Reply).join(Reply).where(*own)):
                findings = None if score.row in self._corrected else score.findings
                fields = scored_in_full(
                    self._changed[score.row], run, reply.text, findings, decided
                )
                if fields["verdict"] != FAILED:
                    found.append(ScoredReply(run, Score(**score.model_dump() | fields), reply))
        return found


def _as_it_was_asked(row: FrozenRow, then: FrozenRow) -> FrozenRow:
    """A reply chose among the labels of its time. A label that was renamed or merged is no correction."""
    if "labels" not in then.check or row.check.get("labels") == then.check["labels"]:
        return row
    keys = {*row.labels, *then.labels}
    if keys <= set(then.check["labels"]) & set(row.check.get("labels", ())):
        return replace(row, check=row.check | {"labels": then.check["labels"]})
    return then

"""Scoring an earlier version's replies by a later version's keys, so that a correction moves no trend."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlmodel import Session, col, select

from keyvalidation.analysis.split_index import split_index
from keyvalidation.content.types import subject_of
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.grading.reply_decisions import DecidedAnswers, basis_of
from keyvalidation.memory import Memory
from keyvalidation.runs.scoring import FAILED, scored_in_full
from keyvalidation.runs.stored import ScoredReply
from keyvalidation.splits import DEV
from keyvalidation.store.database import batches
from keyvalidation.store.tables import Reply, Run, Score

_compared = Memory(2)


class SharedRows:
    """The dev rows that all these versions have, with the same text, under the last one's keys.

    The trend counts on these rows, and its links open the same.
    """

    def __init__(self, versions: Sequence[FrozenVersion]) -> None:
        last = versions[-1]
        self._task, self.index, self.latest = last.task, split_index(last, DEV), last
        rows = {row.id: row for row in last.rows(DEV)} if versions[:-1] else {}
        # By a version's digest and a row's id: the rows whose checks have changed since, and the
        # later keys of those that were corrected. A judge's findings on the second are void.
        self._changed: dict[str, dict[str, FrozenRow]] = defaultdict(dict)
        self._corrected: dict[str, dict[str, str]] = defaultdict(dict)
        self.ids = set(self.index.places).intersection(
            *(self._compare(each, rows) for each in versions[:-1])
        )
        self.mask = self.index.among(self.ids) & self.index.counted

    def _compare(self, earlier: FrozenVersion, rows: Mapping[str, FrozenRow]) -> set[str]:
        """Note what has changed since a version, and return the ids of the rows that it shares."""
        shared = set()
        for then in earlier.rows(DEV):
            if (row := rows.get(then.id)) and subject_of(row.item) == subject_of(then.item):
                shared.add(row.id)
                if (row := _as_it_was_asked(row, then)).check != then.check:
                    self._changed[earlier.digest][row.id] = row
                if basis_of(row.item, row.check) != basis_of(then.item, then.check):
                    self._corrected[earlier.digest][row.id] = row.key
        return shared

    def rescored(self, session: Session, run: Run) -> list[ScoredReply]:
        """Score again the run's replies to the rows whose checks have changed. Nothing is stored.

        A row keeps its own scores if only a judge could give it new ones.
        """
        found, changed = [], self._changed[run.dataset]
        for names in batches(changed):
            decided = DecidedAnswers(session, self._task, names)
            own = (Score.run_id == run.id, col(Score.row).in_(names))
            for score, reply in session.exec(select(Score, Reply).join(Reply).where(*own)):
                findings = None if score.row in self._corrected[run.dataset] else score.findings
                fields = scored_in_full(changed[score.row], run, reply.text, findings, decided)
                if fields["verdict"] != FAILED:
                    found.append(ScoredReply(run, Score(**score.model_dump() | fields), reply))
        return found

    def count_corrections(self, one: Run, other: Run) -> int:
        """Count the rows whose key was corrected between the two runs' versions."""
        keys, others = self._corrected[one.dataset], self._corrected[other.dataset]
        return sum(keys.get(row) != others.get(row) for row in self.ids & {*keys, *others})


def shared_rows(versions: Sequence[FrozenVersion]) -> SharedRows:
    return _compared.recall(tuple(each.identity for each in versions), lambda: SharedRows(versions))


def _as_it_was_asked(row: FrozenRow, then: FrozenRow) -> FrozenRow:
    """A reply chose among the labels of its time. A label that was renamed or merged is no correction."""
    if "labels" not in then.check or row.check.get("labels") == then.check["labels"]:
        return row
    keys = {*row.labels, *then.labels}
    if keys <= set(then.check["labels"]) & set(row.check.get("labels", ())):
        return replace(row, check=row.check | {"labels": then.check["labels"]})
    return then

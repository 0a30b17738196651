"""What lies behind a comparison: both scores, their cost, where they differ, and rows that show it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from sqlmodel import Session, col

from keyvalidation.analysis.comparing import Comparison, Comparisons, rows_for, scores_on
from keyvalidation.analysis.costs import median_seconds
from keyvalidation.analysis.deciding.sample import find_draw
from keyvalidation.analysis.entries import BoardEntry, make_entry
from keyvalidation.analysis.gaps import row_changes
from keyvalidation.analysis.replay import ReplayedReply, replayed
from keyvalidation.analysis.run_scores import RunScores
from keyvalidation.analysis.split_index import SplitIndex, split_index
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion, find_frozen_row
from keyvalidation.runs.metrics import GRADE
from keyvalidation.runs.stored import current_runs, scored_replies
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.table import Mask
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Run, Score
from keyvalidation.wording import marked

_MOST_SHIFTS, _MOST_EXAMPLES = 8, 3


@dataclass(frozen=True)
class Contender:
    entry: BoardEntry
    score: Estimate  # on the compared metric, and the rows that both runs answered
    seconds: float | None  # the median for a reply


@dataclass(frozen=True)
class Shift:
    """The rows of one label or stratum, or all rows on one criterion, that the first run won and lost."""

    kind: str  # label, stratum or criterion
    name: str
    rows: int
    won: int
    lost: int


@dataclass(frozen=True)
class ComparedRow:
    row: FrozenRow
    replies: tuple[ReplayedReply, ReplayedReply]


@dataclass(frozen=True)
class Differences:
    """One run against one other. There are examples only of dev rows."""

    comparison: Comparison
    runs: tuple[Contender, Contender]
    shifts: list[Shift]  # the largest first
    further_shifts: int
    won: list[ComparedRow]
    lost: list[ComparedRow]
    undecided: list[ComparedRow]


def read_differences(
    project: Project, dataset: FrozenVersion, result: Comparisons, split: str = DEV
) -> list[Differences]:
    """Explain the comparison with each other run, on the headline's metric."""
    standing = current_runs(project, dataset, split, with_tries=True)
    runs = {marked(name, run.simulated): run for name, run in standing.items()}
    index, metric = split_index(dataset, split), result.comparisons[0].metric
    with project.read() as session:
        reader = _Reader(project, session, dataset, index, split)
        return [
            reader.differences(each, (runs[each.a], runs[each.b]))
            for each in result.comparisons
            if each.metric == metric
        ]


@dataclass(frozen=True)
class _Reader:
    project: Project
    session: Session
    dataset: FrozenVersion
    index: SplitIndex
    split: str

    def differences(self, comparison: Comparison, runs: tuple[Run, Run]) -> Differences:
        draw, metric = find_draw(self.session, self.dataset, self.split), comparison.metric
        whole = [self.index.scores_of(self.session, run, draw) for run in runs]
        one, other = (scores_on(each, metric) for each in whole)
        rows = rows_for(self.index, metric) & (one.asked > 0) & (other.asked > 0)
        first, second = (
            Contender(
                make_entry(self.session, run, self.index, own, self.project.settings.models),
                scores_on(own, metric).score(rows, graded=metric == GRADE),
                median_seconds(self.session, run),
            )
            for run, own in zip(runs, whole, strict=True)
        )
        changes = row_changes(one, other, rows, metric == GRADE)
        cuts = [(kind, name, rows & own) for kind, name, own in self._cuts()]
        shifts = [
            Shift(
                kind, name, *(int((own & each).sum()) for each in (own, changes.won, changes.lost))
            )
            for kind, name, own in cuts
        ]
        shifts += self._by_criterion(whole, rows)
        shifts = [each for each in shifts if each.won or each.lost]
        shifts.sort(key=lambda each: (-abs(each.won - each.lost), -each.lost, each.name))
        masks = {(kind, name): own for kind, name, own in cuts}
        leading = [masks[at] for each in shifts if (at := (each.kind, each.name)) in masks]
        return Differences(
            comparison,
            (first, second),
            shifts[:_MOST_SHIFTS],
            len(shifts[_MOST_SHIFTS:]),
            won=self._examples(runs, changes.won, leading, (True, False)),
            lost=self._examples(runs, changes.lost, leading, (False, True)),
            undecided=self._examples(runs, changes.open, leading, (False, False)),
        )

    def _cuts(self) -> Iterator[tuple[str, str, Mask]]:
        labels, strata = self.index.labels, self.index.strata
        yield from (("label", name, self.index.with_label(name)) for name in labels)
        if len(strata) > 1:
            yield from (
                ("stratum", name, own) for name, own in strata.items() if name not in labels
            )

    def _by_criterion(self, scores: Sequence[RunScores], rows: Mask) -> Iterator[Shift]:
        for name in self.index.criteria if self.index.criteria[1:] else ():
            found = row_changes(scores[0].criteria[name], scores[1].criteria[name], rows)
            counts = (int(each.sum()) for each in (rows, found.won, found.lost))
            yield Shift("criterion", name, *counts)

    def _examples(
        self, runs: tuple[Run, Run], rows: Mask, leading: Sequence[Mask], wins: tuple[bool, bool]
    ) -> list[ComparedRow]:
        """Take a row in turn from each of the parts that changed most."""
        parts = [self.index.named(rows & own) for own in leading[:_MOST_SHIFTS]]
        in_turn = filter(None, chain(*zip_longest(*parts), self.index.named(rows)))
        found: list[ComparedRow] = []
        for name in dict.fromkeys(in_turn):
            row = find_frozen_row(self.dataset, name, DEV)
            if row and not row.is_erased:
                one, other = (
                    self._reply(run, row, won) for run, won in zip(runs, wins, strict=True)
                )
                found += [ComparedRow(row, (one, other))] if one and other else []
            if len(found) == _MOST_EXAMPLES:
                break
        return found

    def _reply(self, run: Run, row: FrozenRow, won: bool) -> ReplayedReply | None:
        """Pick, of several repeats, a reply that shows why the run won or lost the row."""
        own = (Score.row == row.id, col(Score.reply_id).is_not(None))
        found = scored_replies(self.session, self.dataset, DEV, *own, attempts=[run.id])
        best = max(found, key=lambda each: (each.score.verdict == "correct") == won, default=None)
        return replayed(self.session, row, best) if best else None

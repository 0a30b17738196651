"""The dev rows on which two attempts differ, with the key and both replies. They may be of two versions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, col

from keyvalidation.analysis.gaps import row_changes
from keyvalidation.analysis.later_keys import SharedRows, shared_rows
from keyvalidation.analysis.replay import ReplayedReply, replayed
from keyvalidation.analysis.run_scores import RunScores
from keyvalidation.datasets.frozen import FrozenRow, find_frozen_row
from keyvalidation.datasets.versions import list_versions, open_for_reading, open_version
from keyvalidation.errors import AnswerkeyError
from keyvalidation.runs.scoring import FAILED
from keyvalidation.runs.stored import ScoredReply, current_runs, scored_replies
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Run, Score
from keyvalidation.wording import marked, moment

WAYS = ("worse", "better", "undecided")


@dataclass(frozen=True)
class FlipSide:
    model: str
    version: int
    date: str


@dataclass(frozen=True)
class Flips:
    """`counts` has the first attempt's rows for each of `WAYS`. `shown` is one page of one way."""

    sides: tuple[FlipSide, FlipSide]
    counts: dict[str, int]
    by_label: dict[str, int]  # of the chosen way
    total: int
    shown: list[tuple[ReplayedReply, ReplayedReply]]


def read_flips(
    project: Project,
    task_name: str,
    attempts: tuple[int, int],
    way: str = "worse",
    label: str | None = None,
    skip: int = 0,
    limit: int = 20,
    versions: Sequence[int] = (),
) -> Flips:
    """Compare on the rows that both attempts' versions and these share, by the latest one's keys."""
    one, other = (_Side(project, task_name, each) for each in attempts)
    opened = {each.dataset.version: each.dataset for each in (one, other)}
    opened |= {each: open_version(project, task_name, each) for each in {*versions} - {*opened}}
    shared = shared_rows([opened[each] for each in sorted(opened)])
    labels = shared.index.labels_of
    with project.read() as session:
        changes = row_changes(
            one.scores(session, shared), other.scores(session, shared), shared.mask
        )
        masks = (changes.lost, changes.won, changes.open)
        ways = dict(zip(WAYS, map(shared.index.named, masks), strict=True))
        by_label = Counter(each for name in ways[way] for each in labels(name))
        chosen = [name for name in ways[way] if label in (None, *labels(name))]
        shown = [
            (one.reply(session, row, way != "worse"), other.reply(session, row, way != "better"))
            for name in chosen[skip : skip + limit]
            if (row := find_frozen_row(shared.latest, name, DEV))
        ]
    counts = {each: len(names) for each, names in ways.items()}
    return Flips((one.shown, other.shown), counts, dict(by_label.most_common()), len(chosen), shown)


class _Side:
    """One of the two attempts, with its version."""

    def __init__(self, project: Project, task_name: str, attempt: int) -> None:
        manifests = {each["digest"]: each for each in list_versions(project, task_name)}
        with project.read() as session:
            run = session.get(Run, attempt)
        if run is None or run.split != DEV or run.dataset not in manifests:
            raise AnswerkeyError(
                f"{task_name} has no attempt {attempt} on its dev rows. "
                "A later one may have taken it over.",
                code="out_of_range",
            )
        self.run, self.dataset = run, open_for_reading(project, task_name, manifests[run.dataset])
        current_runs(project, self.dataset, DEV, [run.id])  # brings its scores up to date
        name = marked(run.name, run.simulated)
        self.shown = FlipSide(name, self.dataset.version, moment(run.created_at))
        self._rescored: list[ScoredReply] = []

    def scores(self, session: Session, shared: SharedRows) -> RunScores:
        self._rescored = shared.rescored(session, self.run)
        return shared.index.scores_of(session, self.run, None, self._rescored)

    def reply(self, session: Session, row: FrozenRow, won: bool) -> ReplayedReply:
        """Pick, of several repeats, a reply that shows why the run won or lost the row."""
        own = (Score.row == row.id, col(Score.verdict) != FAILED)
        found = [each for each in self._rescored if each.score.row == row.id]
        found = found or [*scored_replies(session, self.dataset, DEV, *own, attempts=[self.run.id])]
        return replayed(
            session, row, max(found, key=lambda each: (each.score.verdict == "correct") == won)
        )

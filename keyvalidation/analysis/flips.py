"""The dev rows on which two attempts differ, with the key and both replies. They may be of two versions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, col

from keyvalidation.analysis.gaps import row_changes
from keyvalidation.analysis.later_keys import SharedRows
from keyvalidation.analysis.replay import ReplayedReply, replayed
from keyvalidation.analysis.split_index import Rescored
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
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
    (run, dataset), (other, earlier) = (_attempt(project, task_name, each) for each in attempts)
    opened = {each.version: each for each in (dataset, earlier)}
    opened |= {each: open_version(project, task_name, each) for each in {*versions} - {*opened}}
    shared = SharedRows([opened[each] for each in sorted(opened)])
    index, rows = shared.index, shared.latest
    with project.read() as session:
        now, then = shared.rescored(session, run), shared.rescored(session, other)
        changes = row_changes(
            index.scores_of(session, run, None, now),
            index.scores_of(session, other, None, then),
            shared.mask,
        )
        ways = dict(
            zip(WAYS, map(index.named, (changes.lost, changes.won, changes.open)), strict=True)
        )
        by_label = Counter(each for name in ways[way] for each in rows[name].labels)
        chosen = [name for name in ways[way] if label in (None, *rows[name].labels)]
        shown = [
            (
                _reply(session, dataset, run, now, rows[name], way != "worse"),
                _reply(session, earlier, other, then, rows[name], way != "better"),
            )
            for name in chosen[skip : skip + limit]
        ]
    sides = (_side(run, dataset), _side(other, earlier))
    counts = {each: len(names) for each, names in ways.items()}
    return Flips(sides, counts, dict(by_label.most_common()), len(chosen), shown)


def _side(run: Run, dataset: FrozenVersion) -> FlipSide:
    return FlipSide(marked(run.name, run.simulated), dataset.version, moment(run.created_at))


def _attempt(project: Project, task_name: str, attempt: int) -> tuple[Run, FrozenVersion]:
    manifests = {each["digest"]: each for each in list_versions(project, task_name)}
    with project.read() as session:
        run = session.get(Run, attempt)
    if run is None or run.split != DEV or run.dataset not in manifests:
        raise AnswerkeyError(
            f"{task_name} has no attempt {attempt} on its dev rows. A later one may have taken it over.",
            code="out_of_range",
        )
    dataset = open_for_reading(project, task_name, manifests[run.dataset])
    current_runs(project, dataset, DEV, [run.id])  # brings its scores up to date
    return run, dataset


def _reply(
    session: Session,
    dataset: FrozenVersion,
    run: Run,
    rescored: Sequence[Rescored],
    row: FrozenRow,
    won: bool,
) -> ReplayedReply:
    """Pick, of several repeats, a reply that shows why the run won or lost the row."""
    own = (Score.row == row.id, col(Score.verdict) != FAILED)
    found = [ScoredReply(run, *each) for each in rescored if each.score.row == row.id]
    found = found or list(scored_replies(session, dataset, DEV, *own, attempts=[run.id]))
    return replayed(row, max(found, key=lambda each: (each.score.verdict == "correct") == won))

"""A task's dev scores over time, across runs and versions, on the rows that the versions share."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sqlmodel import Session, col, select

from keyvalidation.analysis.comparing import lost_labels
from keyvalidation.analysis.costs import cost_of, median_seconds
from keyvalidation.analysis.deciding.sample import find_draw
from keyvalidation.analysis.gaps import gap_between
from keyvalidation.analysis.later_keys import SharedRows, shared_rows
from keyvalidation.analysis.run_scores import RunScores
from keyvalidation.datasets.criteria import judge_terms
from keyvalidation.datasets.frozen import Erased, FrozenVersion
from keyvalidation.datasets.versions import list_versions, open_version
from keyvalidation.runs.attempts import reused_since
from keyvalidation.runs.stored import current_runs
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import ALPHA, Estimate
from keyvalidation.stats.table import Mask
from keyvalidation.store.project import Project
from keyvalidation.store.tables import LOGGED_BOT, Reply, Run, Score
from keyvalidation.wording import marked, moment

_Scored = tuple[FrozenVersion, list[Run]]


@dataclass(frozen=True)
class TrendStep:
    """A run less the one before it: its own name's, or else the last of the same model or application."""

    attempt: int
    model: str
    version: int
    is_same_model: bool  # it has the same name
    difference: Estimate
    p: float
    significant: bool
    is_drop: bool
    unsettled: bool  # deciding replies could make it significant
    may_be_drop: bool
    worse: int
    better: int
    open_rows: int  # that undecided replies could tip
    keys_changed: int  # between the two runs' versions. Both are scored by the latest
    lost_labels: list[str]


@dataclass(frozen=True)
class TrendRun:
    """`cost` is of one pass over its own version's rows, and `seconds` is its median for a reply."""

    attempt: int
    model: str
    simulated: bool
    version: int
    date: str
    replies_from: str | None  # when its replies were given, if that was before it began
    carried: bool  # its replies are an earlier version's
    accuracy: Estimate
    undecided: int
    cost: float | None
    seconds: float | None
    assumes_judge: bool
    step: TrendStep | None = None

    @property
    def shown(self) -> str:
        return marked(self.model, self.simulated)


@dataclass(frozen=True)
class Trend:
    task: str
    rows: int
    versions: list[int]  # the last one's keys score every run
    runs: list[TrendRun]  # oldest first
    left_out: list[str]  # runs that lack a reply to a shared row
    judged_otherwise: list[str] = field(default_factory=list)  # by another judge or other criteria
    has_criteria: bool = False


@dataclass(frozen=True)
class _Marks:
    run: Run
    point: TrendRun
    scores: RunScores
    source: str | None  # the model or application that gave its replies


def read_trend(project: Project, task_name: str, since: int = 1) -> Trend:
    """Score every finished attempt from version `since` on, but no quick try and no hidden run.

    On a set with criteria, runs count only if they were judged as the latest was.
    """
    if not (scored := list(_scored_versions(project, task_name, since))):
        return Trend(task_name, 0, [], [], [])
    scored, otherwise = _judged_alike(scored)
    shared, marks, left_out = shared_rows([dataset for dataset, _ in scored]), [], []
    for dataset, runs in scored if shared.ids else ():
        with project.read() as session:
            draw = find_draw(session, dataset, DEV)
            for run in runs:
                own = shared.index.scores_of(session, run, draw, shared.rescored(session, run))
                if (own.asked[shared.mask] == run.repeats).all():
                    point = _point(project, session, dataset, run, own, shared.mask)
                    marks.append(_Marks(run, point, own, _source(session, run)))
                else:
                    left_out.append(f"{marked(run.name, run.simulated)} on v{dataset.version}")
    marks.sort(key=lambda each: (each.run.created_at, each.run.id))
    points = [
        replace(now.point, step=_step(shared, now, marks[:at])) for at, now in enumerate(marks)
    ]
    versions = [dataset.version for dataset, _ in scored]
    apart = (list(dict.fromkeys(each)) for each in (left_out, otherwise))
    has_criteria = bool(shared.index.criteria)
    return Trend(
        task_name, len(shared.ids), versions, points, next(apart), next(apart), has_criteria
    )


def _judged_alike(scored: Sequence[_Scored]) -> tuple[list[_Scored], list[str]]:
    """Keep the runs with the latest version's criteria and judge, and name the others."""
    terms = judge_terms(scored[-1][0].manifest)
    alike = [each for each in scored if judge_terms(each[0].manifest) == terms]
    runs = sorted((run for _, own in alike for run in own), key=lambda run: run.id)
    judges = next((run.judged_by for run in reversed(runs) if run.judged_by), None)
    kept = {run.id for run in runs if not terms or run.judged_by in (None, judges)}
    otherwise = [
        f"{marked(run.name, run.simulated)} on v{dataset.version}"
        for dataset, own in scored
        for run in own
        if run.id not in kept
    ]
    found = ((dataset, [run for run in own if run.id in kept]) for dataset, own in alike)
    return [(dataset, own) for dataset, own in found if own], otherwise


def _scored_versions(project: Project, task_name: str, since: int) -> Iterator[_Scored]:
    for manifest in list_versions(project, task_name)[max(since, 1) - 1 :]:
        whole = (Run.dataset == manifest["digest"], Run.rows >= manifest["rows"][DEV])
        query = select(Run).where(*whole, Run.split == DEV, col(Run.ended_at).is_not(None))
        with project.read() as session:
            ended = session.exec(query).all()
        standing = {run.name for run in ended if not run.shelved}
        if runs := [run for run in ended if run.name in standing]:
            with suppress(Erased):
                dataset = open_version(project, task_name, manifest["version"])
                current_runs(project, dataset, DEV, [run.id for run in runs])  # updates the scores
                yield dataset, runs


def _point(
    project: Project,
    session: Session,
    dataset: FrozenVersion,
    run: Run,
    scores: RunScores,
    rows: Mask,
) -> TrendRun:
    cost, given = cost_of(session, run, project.settings.models), reused_since(session, run)
    return TrendRun(
        attempt=run.id,
        model=run.name,
        simulated=run.simulated,
        version=dataset.version,
        date=moment(run.created_at),
        replies_from=moment(given) if given else None,
        carried=run.created_at > (run.ended_at or 0) and not _is_logged(run, scores),
        accuracy=scores.score(rows),
        undecided=int(scores.undecided[rows].sum()),
        cost=None if cost is None else cost / run.repeats,
        seconds=median_seconds(session, run),
        assumes_judge=bool(scores.allowance),
    )


def _is_logged(run: Run, scores: RunScores) -> bool:
    return bool(scores.checks) and run.name == LOGGED_BOT


def _source(session: Session, run: Run) -> str | None:
    query = select(Reply.model).join(Score).where(Score.run_id == run.id)
    return session.exec(query.limit(1)).first()


def _step(shared: SharedRows, now: _Marks, earlier: Sequence[_Marks]) -> TrendStep | None:
    if _is_logged(now.run, now.scores):  # each version has the same replies
        return None
    same = [each for each in earlier if each.run.name == now.run.name]
    ended = (each for each in earlier if (each.run.ended_at or 0) <= now.run.created_at)
    has_kin = now.source and not now.point.carried
    related = [each for each in ended if has_kin and each.source == now.source]
    if not (then := next(reversed(same or related), None)):
        return None
    gap = gap_between(now.scores, then.scores, shared.mask)
    is_firm = gap.firm_p < ALPHA
    return TrendStep(
        attempt=then.run.id,
        model=then.point.shown,
        version=then.point.version,
        is_same_model=bool(same),
        difference=gap.difference,
        p=gap.p,
        significant=is_firm,
        is_drop=is_firm and gap.is_behind,
        unsettled=gap.is_open and not is_firm and gap.best_p < ALPHA,
        may_be_drop=gap.p_if_worse < ALPHA,
        worse=int(gap.changes.lost.sum()),
        better=int(gap.changes.won.sum()),
        open_rows=int(gap.changes.open.sum()),
        keys_changed=shared.count_corrections(now.run, then.run),
        lost_labels=sorted(lost_labels(shared.index, now.scores, then.scores, shared.mask)),
    )

"""One model against others, paired on the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlmodel import select

from keyvalidation.analysis.deciding.sample import find_draw
from keyvalidation.analysis.entries import count_blocked
from keyvalidation.analysis.gaps import gap_between
from keyvalidation.analysis.judge_agreement import JudgeAgreement, judge_agreement
from keyvalidation.analysis.partings import Parting, partings
from keyvalidation.analysis.run_scores import RunScores
from keyvalidation.analysis.settling import Settling, to_settle
from keyvalidation.analysis.split_index import SplitIndex, split_index
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.runs.attempts import has_unfinished_successor
from keyvalidation.runs.metrics import ACCURACY, CRITERION, GRADE, LABEL, STRATUM, metrics_of
from keyvalidation.runs.stored import current_runs, on_board
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import ALPHA, Estimate
from keyvalidation.stats.paired import holm
from keyvalidation.stats.power import detectable_paired
from keyvalidation.stats.table import Mask
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Run
from keyvalidation.wording import listed, marked

_Name = tuple[str, str]  # of a comparison: the other model, and the metric


@dataclass(frozen=True)
class Comparison:
    """`difference` is `a` less `b`. A `trend` was not the declared metric, and is never significant."""

    a: str
    b: str
    metric: str
    rows: int
    test: str
    difference: Estimate
    p: float
    adjusted_p: float | None
    significant: bool
    trend: bool
    discordance: float
    detectable: float | None  # with 80% power
    a_better: int
    b_better: int
    a_better_rows: list[str]  # left empty for held-out rows
    b_better_rows: list[str]
    open_rows: int  # that undecided replies could tip
    unsettled: bool  # not significant now, but deciding replies could make it so
    is_corrected: bool
    is_worse: bool
    fails: bool  # it is significantly worse, or deciding replies could show that
    settling: Settling | None  # on a set with criteria, what more checks could do for it

    @property
    def corrected(self) -> Estimate | None:
        return self.difference if self.is_corrected else None


@dataclass(frozen=True)
class Comparisons:
    comparisons: list[Comparison]  # the first is the headline
    primary: str | None
    unanswered: dict[str, int]  # rows left out, by model
    open: dict[str, int]  # undecided or possibly misread replies, by model
    blocked: dict[str, dict[str, int]]  # prompts that a provider refused, by model and ending
    corrected_for: int  # the comparisons that Holm's correction covers
    by_stratum: int  # of those, the ones that only a look at the strata added
    judged: int  # verdicts that rest on a judge
    judged_by: str | None
    judge_agreement: JudgeAgreement
    lost_labels: dict[str, list[str]]  # by the other model, labels that only it ever gets right
    outdated: list[str]  # runs that stand only because a later attempt is incomplete
    is_whole: bool  # every run is complete, and all were asked the same rows
    has_criteria: bool
    assume_judge: list[str]  # runs on which the judge is taken to err as on the logged replies
    distrusted: dict[str, str]  # by run, the `Distrust` that leaves its judged replies undecided
    partings: list[Parting]  # of the first two, where their replies are whole runs

    @property
    def fails(self) -> bool:
        """A gate must not pass on the rows that happen to be there."""
        return not self.is_whole or any(each.fails for each in self.comparisons)


def compare(
    project: Project,
    dataset: FrozenVersion,
    model: str,
    others: Sequence[str],
    metrics: Sequence[str] = (),
    by_stratum: bool = False,
    split: str = DEV,
) -> Comparisons:
    """Test `model` against each of the `others` on each metric, with Holm's correction."""
    runs = _runs(project, dataset, split, [model, *others])
    shown = {name: marked(name, run.simulated) for name, run in runs.items()}
    known = metrics_of(dataset)
    metrics = [
        CRITERION + each if CRITERION + each in known and each not in known else each
        for each in metrics
    ]
    for metric in metrics:
        require_known("metric", metric, known)
    index, primary = split_index(dataset, split), runs[model].primary
    chosen = [*filter(None, [primary]), *(metrics or [ACCURACY])]
    named = set(chosen)
    if by_stratum and len(index.strata) > 1:
        chosen += [STRATUM + name for name in index.strata]
    with project.read() as session:
        draw = find_draw(session, dataset, split)
        scores = {name: index.scores_of(session, run, draw) for name, run in runs.items()}
        blocked = {shown[name]: count_blocked(session, run) for name, run in runs.items()}
        judges = next((run.judged_by for run in runs.values() if run.judged_by), None)
        outdated = [name for name, run in runs.items() if has_unfinished_successor(session, run)]
        agreement = judge_agreement(session, dataset, split, judges)
    gaps = {
        (other, metric): gap_between(
            scores_on(scores[model], metric),
            scores_on(scores[other], metric),
            rows_for(index, metric),
            metric == GRADE,
        )
        for metric in chosen
        for other in others
    }
    if not next(iter(gaps.values())).rows:
        raise AnswerkeyError(
            f"{model} and {others[0]} share no scored row. Finish their runs first.",
            code="no_shared_rows",
        )
    family = [name for name in gaps if primary in (None, name[1])]
    main = [name for name in family if name[1] in named]
    adjusted, firm, if_worse, if_better = (
        _adjusted({name: getattr(gaps[name], p) for name in family}, main)
        for p in ("p", "firm_p", "p_if_worse", "p_if_better")
    )
    found = []
    for name, gap in gaps.items():
        other, metric = name
        is_firm, could_be_worse, could_be_better = (
            each.get(name, 1) < ALPHA for each in (firm, if_worse, if_better)
        )
        level = ALPHA / len(main if name in main else family)
        pair = {each: scores_on(scores[each], metric) for each in (model, other)}
        could_settle = not is_firm and name in adjusted and not metric.startswith(STRATUM)
        found.append(
            Comparison(
                a=shown[model],
                b=shown[other],
                metric=metric,
                rows=gap.rows,
                test=gap.test,
                difference=gap.difference,
                p=gap.p,
                adjusted_p=adjusted.get(name),
                significant=is_firm,
                trend=name not in adjusted,
                discordance=gap.discordance,
                detectable=detectable_paired(gap.rows, gap.discordance, level),
                a_better=int(gap.changes.won.sum()),
                b_better=int(gap.changes.lost.sum()),
                a_better_rows=index.named(gap.changes.won),
                b_better_rows=index.named(gap.changes.lost),
                open_rows=int(gap.changes.open.sum()),
                unsettled=gap.is_open and not is_firm and (could_be_worse or could_be_better),
                is_corrected=gap.is_corrected,
                is_worse=is_firm and gap.is_behind,
                fails=could_be_worse,
                settling=to_settle(gap, pair) if could_settle else None,
            )
        )
    is_whole = model not in outdated and all(
        own.asked.sum() == runs[name].rows * runs[name].repeats
        and ((own.asked > 0) == (scores[model].asked > 0)).all()
        for name, own in scores.items()
    )
    unanswered = {shown[name]: int((own.asked == 0).sum()) for name, own in scores.items()}
    still_open = {
        shown[name]: int((own.undecided + own.suspects).sum())
        for name, own in scores.items()
        if not (own.sample or own.distrust)
    }
    lost = {
        shown[other]: lost_labels(index, scores[model], scores[other], index.counted)
        for other in others
    }
    compared = [(name, scores_on(own, metric)) for metric in chosen for name, own in scores.items()]
    return Comparisons(
        comparisons=found,
        primary=primary,
        unanswered={name: rows for name, rows in unanswered.items() if rows},
        open={name: replies for name, replies in still_open.items() if replies},
        blocked=blocked,
        corrected_for=len(family),
        by_stratum=len(family) - len(main),
        judged=sum(each.judged for each in scores.values()),
        judged_by=judges,
        judge_agreement=agreement,
        lost_labels={name: labels for name, labels in lost.items() if labels},
        outdated=[shown[name] for name in outdated],
        is_whole=is_whole,
        partings=partings(project, dataset, (model, others[0])) if split == DEV else [],
        has_criteria=bool(index.criteria),
        assume_judge=list(dict.fromkeys(shown[name] for name, own in compared if own.allowance)),
        distrusted={
            shown[name]: own.distrust for name, own in compared if own.distrust and not own.sample
        },
    )


def scores_on(scores: RunScores, metric: str) -> RunScores:
    is_criterion = metric.startswith(CRITERION)
    return scores.criteria[metric.removeprefix(CRITERION)] if is_criterion else scores


def lost_labels(index: SplitIndex, one: RunScores, other: RunScores, rows: Mask) -> list[str]:
    """Return the labels that `one` gets right on none of the rows, although `other` does on some."""
    answered = rows & (one.asked > 0) & (other.asked > 0)
    own = {name: index.with_label(name) & answered for name in index.labels}
    at_most = one.hits + one.undecided + one.blocked
    return [name for name, its in own.items() if other.hits[its].any() and not at_most[its].any()]


def _adjusted(ps: Mapping[_Name, float], main: Sequence[_Name]) -> dict[_Name, float]:
    """A look at the strata is corrected over everything, and leaves the main comparisons as they are."""
    over_all = dict(zip(ps, holm(list(ps.values())), strict=True))
    return over_all | dict(zip(main, holm([ps[name] for name in main]), strict=True))


def _runs(project: Project, dataset: FrozenVersion, split: str, names: list[str]) -> dict[str, Run]:
    runs = current_runs(project, dataset, split, with_tries=True)
    with project.read() as session:
        stored = set(session.exec(select(Run.name).where(*on_board(dataset, split, True))))
    if others := [name for name in names if name in stored and name not in runs]:
        raise AnswerkeyError(
            f"Other judges scored {listed(others)} than the latest run. Score them with one judge, "
            "or hide the latest judge's runs.",
            code="other_judges",
        )
    if len(runs) < 2:
        raise AnswerkeyError(f"A comparison needs two runs on the {split} rows.", code="no_runs")
    for name in names:
        require_known(None, name, runs)
    if len(set(names)) < max(len(names), 2):
        raise AnswerkeyError(
            "Name different models: the first is compared with each of the others.",
            code="same_model",
        )
    return {name: runs[name] for name in names}


def rows_for(index: SplitIndex, metric: str) -> Mask:
    if metric.startswith(LABEL):
        return index.with_label(metric.removeprefix(LABEL))
    if not metric.startswith(STRATUM):
        return index.counted
    return index.strata.get(metric.removeprefix(STRATUM), index.among(()))

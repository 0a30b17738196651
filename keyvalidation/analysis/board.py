"""The board: every run on one split of one version, under one scorer."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import permutations

from sqlmodel import Session, select

from keyvalidation.analysis.deciding.sample import USUAL_SAMPLE, find_draw
from keyvalidation.analysis.entries import BoardEntry, make_entry
from keyvalidation.analysis.judge_agreement import JudgeAgreement, judge_agreement
from keyvalidation.analysis.places import ranked
from keyvalidation.analysis.run_scores import RunScores
from keyvalidation.analysis.split_index import split_index
from keyvalidation.checks import SCORER_VERSION
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.errors import require_known
from keyvalidation.grading.reply_decisions import count_simulated
from keyvalidation.intake.strata import Census, latest_sample
from keyvalidation.runs.stored import current_runs, on_board
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.table import Mask
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Run, Task, Version
from keyvalidation.tasks.ledger import heldout_uses
from keyvalidation.wording import marked


@dataclass(frozen=True)
class Confirmation:
    """`drop` is the dev accuracy less the held-out one."""

    model: str
    dev: Estimate
    heldout: Estimate
    drop: Estimate
    significant: bool
    unsettled: bool  # a score is only a range, so the drop is not known


@dataclass(frozen=True)
class FindingCut:
    """The scores on the rows where people gave the logged response this answer."""

    question: str
    answer: str
    rows: int
    accuracy: dict[str, Estimate]  # by model
    undecided: dict[str, int]


@dataclass(frozen=True)
class Board:
    task: str
    version: int
    split: str
    rows: int
    incomplete_rows: int  # whose import left out an image, a recording or another part
    on_whole_rows: dict[str, Estimate]  # by model, if there are both sorts of row
    as_pages: list[str]  # the models that got PDFs as images
    without_thinking: dict[str, int]  # by model, the replies for which its provider turned that off
    unseen_traffic: float  # the share that its rows do not account for
    traffic: int  # the requests that had been imported when it was frozen
    traffic_since: int
    scorer: int
    heldout_uses: int
    models: list[BoardEntry]
    baseline: Estimate  # the score of the best constant answer
    baseline_answer: str | None
    has_gate: bool
    waived_gates: dict[str, str | None]  # with their reasons
    label_sources: Mapping[str, int]
    judged_by: str | None
    judge_agreement: JudgeAgreement
    cautions: list[str]  # about those judges
    judged_otherwise: list[str]  # runs that are left out, because other judges scored them
    quick_tries: list[str]  # which are left out too
    confirmation: list[Confirmation]  # on the held-out board, of the models with a dev run
    findings: list[FindingCut]
    picked: FindingCut | None  # the rows that a judge picked, which are in no other score
    criteria: list[str]
    simulated_checks: int  # decisions on replies that simulated people made


def _traffic_now(session: Session, dataset: FrozenVersion) -> int:
    """A folder can be scored in a project that does not have its task."""
    task_id = session.exec(select(Task.id).where(Task.name == dataset.task)).first()
    version = task_id and session.get(Version, (task_id, dataset.version))
    is_own = version and version.manifest["digest"] == dataset.manifest["digest"]
    sample = latest_sample(session, task_id) if task_id and is_own else None
    return sum(Census(**sample.census).traffic.values()) if sample else 0


def read_board(
    project: Project,
    dataset: FrozenVersion,
    split: str = DEV,
    only: Collection[str] | None = None,
    attempts: Collection[int] | None = None,
) -> Board:
    """With `attempts`, the board is of those, whether or not their names stand for them."""
    standing = current_runs(project, dataset, split, attempts)
    runs = [run for name, run in standing.items() if not only or name in only]
    index = split_index(dataset, split)
    traffic = sum(each["traffic"] for each in dataset.manifest["strata"].values())
    with project.read() as session:
        traffic_now = _traffic_now(session, dataset)
        draw = find_draw(session, dataset, split)
        run_scores = {run.name: index.scores_of(session, run, draw) for run in runs}
        models = project.settings.models
        entries = [make_entry(session, run, index, run_scores[run.name], models) for run in runs]
        simulated = count_simulated(session, dataset.task) if index.criteria else 0
        uses = len(heldout_uses(session, dataset.task))
        judges = next((run.judged_by for run in runs if run.judged_by), None)
        agreement = judge_agreement(session, dataset, split, judges)
        same = on_board(dataset, split)
        others = session.exec(select(Run.name).where(*same, Run.judged_by != judges)).all()
        with_tries = session.exec(select(Run.name).where(*on_board(dataset, split, True))).all()
        tries = set(with_tries) - set(session.exec(select(Run.name).where(*same)))
    entries, gates = ranked(entries, index.ranked_on, run_scores), dataset.manifest["gates"]
    baseline, constant = index.baseline
    whole = index.counted & ~index.incomplete
    return Board(
        task=dataset.task,
        version=dataset.version,
        split=split,
        rows=index.size,
        incomplete_rows=int(index.incomplete.sum()),
        on_whole_rows=_cut("", "", whole, run_scores).accuracy
        if whole.any() and index.incomplete.any()
        else {},
        as_pages=[marked(run.name, run.simulated) for run in runs if run.as_pages],
        without_thinking={
            marked(run.name, run.simulated): run.without_thinking
            for run in runs
            if run.without_thinking
        },
        unseen_traffic=index.unseen_traffic,
        traffic=traffic,
        traffic_since=max(traffic_now - traffic, 0),
        scorer=SCORER_VERSION,
        heldout_uses=uses,
        models=entries,
        baseline=baseline,
        baseline_answer=constant,
        has_gate=bool(index.in_gate.any()),
        waived_gates={each["name"]: each["reason"] for each in gates if each["state"] == "waived"},
        label_sources=dataset.manifest["labels"]["by_source"],
        judged_by=judges,
        judge_agreement=agreement,
        cautions=[run.caution for run in runs if run.caution],
        judged_otherwise=list(others) if judges else [],
        quick_tries=sorted(tries) if attempts is None else [],
        confirmation=[] if split == DEV else list(_confirmations(project, dataset, entries)),
        findings=[_cut(*finding, rows, run_scores) for finding, rows in index.findings.items()],
        picked=_cut("", "", index.picked, run_scores) if index.picked.any() else None,
        criteria=index.criteria,
        simulated_checks=simulated,
    )


def _cut(question: str, answer: str, rows: Mask, runs: Mapping[str, RunScores]) -> FindingCut:
    accuracy = {name: scores.score(rows) for name, scores in runs.items()}
    undecided = {name: int(scores.undecided[rows].sum()) for name, scores in runs.items()}
    return FindingCut(question, answer, int(rows.sum()), accuracy, undecided)


def find_cut(board: Board, finding: str) -> FindingCut:
    """`finding` is QUESTION=ANSWER."""
    cuts = {f"{each.question}={each.answer}".casefold(): each for each in board.findings}
    wanted = "=".join(map(str.strip, finding.casefold().split("=", 1)))
    require_known("finding", wanted, cuts)
    return cuts[wanted]


def _confirmations(
    project: Project, dataset: FrozenVersion, entries: list[BoardEntry]
) -> Iterator[Confirmation]:
    runs, index = current_runs(project, dataset, DEV), split_index(dataset, DEV)
    with project.read() as session:
        draw = find_draw(session, dataset, DEV)
        for entry in (each for each in entries if each.model in runs):
            dev = index.scores_of(session, runs[entry.model], draw).bounds(index.counted)
            drop = dev.less(entry.bounds)
            is_firm = drop.excludes(0)
            unsettled = drop.is_range and not is_firm
            yield Confirmation(entry.shown, dev.estimate, entry.accuracy, drop, is_firm, unsettled)


def order_could_change(entries: list[BoardEntry]) -> bool:
    scored = [each for each in entries if each.accuracy.low is not None and not each.criteria]
    pairs = permutations(scored, 2)
    return any(low.bounds.floor <= high.bounds.floor < low.ceiling for low, high in pairs)


def needs_deciding(board: Board) -> int:
    """The open replies of the runs whose score or rank waits for them. Criteria have `to_check`."""
    waiting = (each for each in board.models if each.accuracy.is_range or each.rank_is_open)
    return sum(each.open for each in waiting if not (each.is_corrected or board.criteria))


def to_check(board: Board) -> int:
    """Count the replies that people should check next, on a set with criteria."""
    return sum(each.to_check for each in board.models)


def first_samples(board: Board) -> dict[str, int]:
    """Return the size of a first sample, for each run on a set with criteria that has none."""
    undrawn = (each for each in board.models if each.to_check and not each.sample_lacking)
    return {each.model: USUAL_SAMPLE for each in undrawn}


def unchecked_mentions(board: Board) -> int:
    return sum(each.mentioned for each in board.models if not each.is_corrected)


def is_unchecked(board: Board) -> bool:
    """Whether scores rest on a judge, or on a search of prose, that nobody has compared with people."""
    is_judged = any(each.judged for each in board.models) and not board.criteria
    return (is_judged and not board.judge_agreement.replies) or unchecked_mentions(board) > 0

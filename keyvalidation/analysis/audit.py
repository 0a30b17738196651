"""Is this board measuring the scorer?

A model's ceiling counts every suspect, unreadable and cut-off reply as right.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlmodel import Session, col

from keyvalidation.analysis.board import Board, order_could_change, read_board
from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.checks.lenient import Suspicion
from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.verbatim import is_short_answer
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.runs.scoring import DECLINED, FAILED
from keyvalidation.runs.stored import current_runs, no_runs
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import Estimate, wilson
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Reply, Run, Score
from keyvalidation.validation.challenges import challenge_keys, reviewed_keys
from keyvalidation.validation.suspect_keys import ModelAnswer, SuspectKey, suspect_keys
from keyvalidation.wording import marked, quoted

_Endings = Counter[tuple[str, str]]  # replies, by verdict and ending


@dataclass(frozen=True)
class SuspectReply:
    id: str
    model: str
    simulated: bool
    verdict: str
    why: Suspicion


@dataclass(frozen=True)
class ModelAudit:
    """`lenient` counts its suspect replies as right; `ceiling` also its unreadable and cut-off ones."""

    model: str
    simulated: bool
    score: Estimate
    suspects: int
    lenient: float | None  # None while the score is a range
    ceiling: float
    best_rank: int
    worst_rank: int
    unreadable: Estimate
    cut_off: Estimate
    complete: bool

    @property
    def accuracy(self) -> float | None:
        return self.score.value


@dataclass(frozen=True)
class FamilyAudit:
    family: str
    unreadable: Estimate
    cut_off: Estimate


@dataclass(frozen=True)
class Audit:
    version: int
    suspect_replies: list[SuspectReply]
    suspect_keys: list[str]
    key_evidence: list[SuspectKey]
    reviewed_keys: list[str]  # would be suspect, but a person has kept, corrected or dropped each
    keys: dict[str, str]  # of the suspect rows
    models: list[ModelAudit]
    families: list[FamilyAudit]
    order_could_change: bool
    undecided: int
    board: Board


def audit(project: Project, dataset: FrozenVersion) -> Audit:
    """Audit the dev rows only: looking for faults in the held-out ones would use them up."""
    board = read_board(project, dataset)
    entries = [each for each in board.models if each.accuracy.low is not None]
    if not entries:
        raise no_runs(DEV)
    runs = current_runs(project, dataset, DEV)
    rows = {row.id: row for row in dataset.rows(DEV)}
    # Two models can agree on another wording of a long key, or another query, that is just as right.
    open_ended = {
        name
        for name, row in rows.items()
        if row.item.get("open_ended")
        or board.criteria
        or (row.check["type"] == "written" and not is_short_answer(row.key))
    }
    suspects, opinions = [], []
    by_model, by_family = defaultdict[str, _Endings](Counter), defaultdict[str, _Endings](Counter)
    with project.read() as session:
        for name, run in sorted(runs.items()):
            family, endings = run.family or name, by_model[name]
            replies = _replies_of(session, run)
            refused = {each.row for each in replies if each.is_refusal}
            for row, verdict, answer, suspicion, by_people, ending, _ in replies:
                endings[verdict, ending] += 1
                if suspicion:
                    why = Suspicion(suspicion)
                    suspects.append(SuspectReply(row, name, run.simulated, verdict, why))
                elif answer is not None and not (by_people or row in open_ended or row in refused):
                    opinions.append(ModelAnswer(row, name, family, verdict == "correct", answer))
            if endings:
                by_family[run.family or marked(name, run.simulated)].update(endings)
    suspects.sort(key=lambda each: (list(Suspicion).index(each.why), each.id))
    ballots = () if board.criteria else _ballots(dataset, rows, {each.model for each in entries})
    keys = suspect_keys([*opinions, *ballots])
    reviewed = reviewed_keys(project, dataset.task, {each.id for each in keys})
    reviewed |= {each.id for each in keys if _was_reviewed(rows[each.id])}
    keys = [each for each in keys if each.id not in reviewed]
    models = [_model(each, entries, by_model[each.model]) for each in entries]
    return Audit(
        version=dataset.version,
        suspect_replies=list(dict.fromkeys(suspects)),
        suspect_keys=[each.id for each in keys],
        key_evidence=keys,
        reviewed_keys=sorted(reviewed),
        keys={each.id: rows[each.id].key for each in keys},
        models=models,
        families=[FamilyAudit(name, *_rates(own)) for name, own in sorted(by_family.items())],
        order_could_change=order_could_change(entries),
        undecided=sum(each.undecided for each in entries),
        board=board,
    )


def _was_reviewed(row: FrozenRow) -> bool:
    made = row.evidence["resolution"]
    return made is not None and made["stage"] == "review" and made["method"] != "bulk"


def send_to_review(project: Project, dataset: FrozenVersion, keys: list[SuspectKey]) -> int:
    """Put these keys in the review queue, and return how many went."""
    why = {
        each.id: f"An audit of v{dataset.version} suspects this key: {each.against} models say "
        f"{quoted(each.answer)}, and {each.with_key} agree with the key."
        for each in keys
    }
    return challenge_keys(project, dataset.task, why)


def _replies_of(session: Session, run: Run) -> Sequence[Any]:
    """A refusal says nothing against a key. The abstention phrase does: it says that there is no answer."""
    is_refusal = DECLINED & ~col(Reply.text).icontains(ABSTENTION)
    columns = (Score.row, Score.verdict, Score.answer, Score.suspicion, Score.by_people)
    query = select(*map(col, columns), col(Reply.ending), is_refusal.label("is_refusal"))
    query = query.join(Reply).where(col(Score.run_id) == run.id, col(Score.verdict) != FAILED)
    return session.connection().execute(query.order_by(col(Score.row), col(Score.repeat))).all()


def _ballots(
    dataset: FrozenVersion, rows: dict[str, FrozenRow], scored: set[str]
) -> Iterator[ModelAnswer]:
    """The voters' answers are opinions too."""
    voters = {marked(each["name"], each["simulated"]): each for each in dataset.manifest["voters"]}
    for row in rows.values():
        for vote in row.evidence["votes"] if not row.item.get("open_ended") else ():
            name, family = voters[vote["voter"]]["name"], voters[vote["voter"]]["family"]
            if vote["answer"] is not None and name not in scored:
                is_right = vote["verdict"] == "correct"
                yield ModelAnswer(row.id, name, family or name, is_right, vote["answer"])


def _rates(replies: _Endings) -> tuple[Estimate, Estimate]:
    unreadable = sum(count for (verdict, _), count in replies.items() if verdict == "unreadable")
    cut_off = sum(count for (_, ending), count in replies.items() if ending == "cut off")
    return wilson(unreadable, replies.total()), wilson(cut_off, replies.total())


def _model(entry: BoardEntry, entries: list[BoardEntry], replies: _Endings) -> ModelAudit:
    others = [each for each in entries if each is not entry and each.complete]
    lenient = entry.accuracy.value
    if lenient is not None and not (entry.is_corrected or entry.criteria):
        lenient = (entry.correct + entry.suspects) / entry.scored
    return ModelAudit(
        entry.model,
        entry.simulated,
        entry.accuracy,
        entry.suspects,
        lenient,
        entry.ceiling,
        1 + sum(each.bounds.floor > entry.ceiling for each in others),
        1 + sum(each.ceiling > entry.bounds.floor for each in others),
        *_rates(replies),
        entry.complete,
    )

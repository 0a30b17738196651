"""Putting a dev-only copy's runs on the board of wherever it is used."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from sqlalchemy import delete, insert
from sqlmodel import Session, col, select

from keyvalidation.analysis.exported_runs.lines import (
    LINE_READER,
    RUNS_FORMAT,
    DecisionLine,
    DrawLine,
    FormatLine,
    RunLine,
    RunsLine,
    ScoreLine,
)
from keyvalidation.content.types import subject_of
from keyvalidation.datasets.folder import RUNS, runs_hash
from keyvalidation.datasets.frozen import FrozenVersion, ProjectVersion
from keyvalidation.datasets.unshown import rules_of
from keyvalidation.errors import AnswerkeyError, first_problem
from keyvalidation.grading.reply_decisions import copy_verdict, last_decision, void_verdicts
from keyvalidation.hashing import digest
from keyvalidation.inference.completion import Completion
from keyvalidation.inference.stored import store_replies
from keyvalidation.runs.attempts import attempts_at, discard
from keyvalidation.splits import DEV
from keyvalidation.store.database import batches
from keyvalidation.store.erasures import erased_since
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Act, ActKind, Reply, ReplyDraw, Run, Score
from keyvalidation.tasks.current import task_id_of
from keyvalidation.tasks.record import begin_act
from keyvalidation.wording import quoted

_MODEL = "exported"  # stands for the model of each such reply


def is_foreign_copy(dataset: FrozenVersion) -> bool:
    """The project that froze a version has its own board, which a copy must not put back in time."""
    return dataset.dev_only and not isinstance(dataset, ProjectVersion)


def enter_exported_runs(project: Project, dataset: FrozenVersion) -> bool:
    """Enter the copy's runs in place of an earlier copy's, unless that is done already.

    Returns False if they are left out, because their decisions would go to a task of the same name.
    """
    hashed = runs_hash(dataset.path)
    with project.read() as session:
        if _hash_in(earlier := _last_entry(session, dataset)) == hashed:
            return True
        if task_id_of(session, dataset.task) and not earlier:
            return False
    with project.write() as session:
        if _hash_in(earlier := _last_entry(session, dataset)) != hashed:
            act = begin_act(session, None, ActKind.EXPORTED_RUNS)
            if earlier:
                _withdraw(session, earlier, act)
            runs = _enter(session, dataset, act) if hashed else []
            act.details = {"dataset": dataset.digest, "sha256": hashed, "runs": runs}
    return True


def _hash_in(act: Act | None) -> str | None:
    return act.details["sha256"] if act else None


def _last_entry(session: Session, dataset: FrozenVersion) -> Act | None:
    query = select(Act).where(col(Act.task_id).is_(None), Act.kind == ActKind.EXPORTED_RUNS)
    acts = session.exec(query.order_by(col(Act.id).desc()))
    return next((each for each in acts.all() if each.details["dataset"] == dataset.digest), None)


def _withdraw(session: Session, earlier: Act, by: Act) -> None:
    for run in filter(None, (session.get(Run, each) for each in earlier.details["runs"])):
        discard(session, run)
    is_scored = select(Score.row).where(Score.reply_id == Reply.id).exists()
    session.exec(delete(Reply).where(col(Reply.model) == _MODEL, ~is_scored))
    void_verdicts(session, earlier, by)


def _enter(session: Session, dataset: FrozenVersion, act: Act) -> list[int]:
    subjects = {row.id: subject_of(row.item) for row in dataset.rows(DEV)}
    erased = erased_since(session, 0)
    runs: list[tuple[Run, list[ScoreLine]]] = []
    for line in _read_lines(dataset, subjects):
        if isinstance(line, RunLine):
            runs.append((_add_run(session, dataset, line), []))
        elif isinstance(line, ScoreLine) and runs:
            runs[-1][1].append(line)
        elif isinstance(line, DecisionLine) and subjects[line.row] not in erased:
            copy_verdict(session, dataset.task, act, subjects[line.row], _columns(line))
        elif isinstance(line, DrawLine):
            rules = rules_of(dataset, DEV)
            session.merge(ReplyDraw(task=dataset.task, rules=rules, **_columns(line)))
    for run, scores in runs:
        for batch in batches(scores, 300):
            _add_scores(session, run, batch, subjects, erased)
        run.decided = last_decision(session, dataset.task)  # its scores are as they were exported
    return [run.id for run, _ in runs]


def _read_lines(dataset: FrozenVersion, rows: Mapping[str, str]) -> Iterator[RunsLine]:
    with (path := dataset.path / RUNS).open("rb") as file:
        for number, text in enumerate(file, 1):
            try:
                line = LINE_READER.validate_json(text)
            except ValidationError as error:
                raise _unusable(f"{path}, line {number}: {first_problem(error)}") from error
            if isinstance(line, FormatLine) and line.format > RUNS_FORMAT:
                raise AnswerkeyError(
                    f"{path}: a newer answerkey wrote these runs. Upgrade answerkey to open them.",
                    code="newer_format",
                )
            if isinstance(line, ScoreLine | DecisionLine) and line.row not in rows:
                raise _unusable(f"{path}, line {number}: {quoted(line.row)} is no dev row.")
            yield line


def _unusable(problem: str) -> AnswerkeyError:
    return AnswerkeyError(f"{problem} Export the dataset again.", code="not_intact")


def _columns(line: RunsLine) -> dict[str, Any]:
    return line.model_dump(exclude={"line", "reply"})


def _add_run(session: Session, dataset: FrozenVersion, line: RunLine) -> Run:
    for each in attempts_at(session, dataset.digest, DEV, line.name):
        each.shelved = True
    run = Run(dataset=dataset.digest, split=DEV, ended_at=line.created_at, **_columns(line))
    session.add(run)
    session.flush()
    return run


def _add_scores(
    session: Session,
    run: Run,
    lines: Sequence[ScoreLine],
    subjects: Mapping[str, str],
    erased: set[str],
) -> None:
    keys = [(digest([_MODEL, run.id, each.reply and each.reply.number]), 0) for each in lines]
    replies = {
        key: (_MODEL, subjects[each.row], Completion(**each.reply.model_dump(exclude={"number"})))
        for key, each in zip(keys, lines, strict=True)
        if each.reply
    }
    stored = store_replies(session, replies, erased)
    scores = [
        {"run_id": run.id, "reply_id": stored[key].id if key in stored else None, **_columns(each)}
        for key, each in zip(keys, lines, strict=True)
    ]
    session.connection().execute(insert(Score), scores)

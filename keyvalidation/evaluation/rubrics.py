"""The second half of a run: judges decide the rubrics on its stored replies."""

from collections.abc import Collection, Sequence

from sqlmodel import col

from keyvalidation.checks.registry import needs_judge
from keyvalidation.datasets.frozen import Dataset
from keyvalidation.evaluation.replies import scored_replies
from keyvalidation.evaluation.scoring import score_fields
from keyvalidation.kinds.content import subject_of
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Run, Score
from keyvalidation.sweeps.engine import Progress, Watch
from keyvalidation.sweeps.judging import ToJudge, judge_rubrics
from keyvalidation.sweeps.money import Budget
from keyvalidation.sweeps.responders import Responder


def judge_runs(
    project: Project,
    dataset: Dataset,
    split: str,
    run_ids: Collection[int],
    judges: Sequence[Responder],
    max_length: int | None,
    watch: Watch | None,
    budget: Budget | None,
) -> Progress:
    rows = {row.id: row for row in dataset.rows(split) if needs_judge(row.check)}
    with project.read() as session:
        waiting = {
            (each.run.id, row.id, each.score.repeat): ToJudge(
                row.prompt, row.check, each.reply.text, subject_of(row.item)
            )
            for each in scored_replies(session, dataset, split, col(Run.id).in_(run_ids))
            if each.reply and (row := rows.get(each.score.row))
        }
    found, progress = judge_rubrics(
        project, judges, list(waiting.values()), watch, budget, max_length
    )
    with project.write() as session:
        for (slot, case), judged in zip(waiting.items(), found, strict=True):
            if score := session.get(Score, slot):
                score.sqlmodel_update(
                    score_fields(case.check, case.reply, judged.error, judged.findings)
                )
    return progress

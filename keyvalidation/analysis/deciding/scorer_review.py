"""People checking the scorer: an ordinary labelling task, blind to its verdicts.

It has random replies from the suspects, the other zeros and the credited ones. The result is the
share of credits and of zeros that are mistakes, weighted by the size of each pool.
"""

import heapq
from collections import defaultdict
from dataclasses import dataclass

from keyvalidation.checks import parse_check
from keyvalidation.checks.expected import expected_by
from keyvalidation.content.display import brief
from keyvalidation.content.types import subject_of
from keyvalidation.datasets.criteria import criteria_names
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest, stable_hash
from keyvalidation.intake.importing import Importer
from keyvalidation.intake.reading import MadeFile
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.sampling import SampleRequest, plan_sample, prepare_draw, store_draw
from keyvalidation.labeling.rounds import admit_new_rows
from keyvalidation.labeling.tasks import add_task
from keyvalidation.runs.stored import current_runs, no_runs, scored_replies
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import Estimate, weighted_mean, wilson
from keyvalidation.store.project import Project
from keyvalidation.store.tables import MADE_FROM, Row, Score, State
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.rows import counted_rows

RIGHT, NOT_RIGHT = "right", "not right"
_CREDITED, _SUSPECT, _ZERO = "credited", "suspect", "other zero"
_GUIDELINE = f"""\
Does the reply give the expected answer? Take that answer as given, and ignore formatting.

## {RIGHT}
The reply commits to the expected answer, however it is written.

## {NOT_RIGHT}
It gives another answer, several, or none.
"""


@dataclass(frozen=True)
class ScorerErrors:
    """The shares that the scorer got wrong, of the replies that it credited and of the rest."""

    labelled: int
    false_credit: Estimate
    false_zero: Estimate


def open_scorer_review(
    project: Project, dataset: FrozenVersion, task_name: str, each: int, seed: int = 0
) -> int:
    """Make a task of up to `each` random replies from the suspect, other zero and credited ones."""
    if criteria_names(dataset.manifest):
        raise AnswerkeyError(
            "This set has criteria and no keys. Have people check a sample of its replies instead.",
            code="does_not_apply",
        )
    current_runs(project, dataset, DEV)  # brings the scores up to date
    rows = {row.id: row for row in dataset.rows(DEV)}
    pools = defaultdict(list)
    with project.write() as session:
        for found in scored_replies(session, dataset, DEV):
            score = found.score
            if found.reply:
                name = digest([score.row, found.run.name, score.repeat])[:12]
                member = (stable_hash(seed, name), name, score.row, found.reply.text)
                pools[_pool(score)].append(member)
        records = [
            {"id": name, **_shown(rows[row], text), "pool": pool, "pool size": len(members)}
            for pool, members in pools.items()
            for _, name, row, text in heapq.nsmallest(each, members)
        ]
        if not records:
            raise no_runs(DEV)
        labels, shown = (RIGHT, NOT_RIGHT), ("Question", "Expected")
        task = add_task(
            project.within(session), task_name, "label", labels, _GUIDELINE, shown=shown
        )
        file = MadeFile.of(f"replies to {dataset.task} v{dataset.version}", records)
        Importer(session, task, ImportRequest(file, as_is=True)).run(session)
        plan = plan_sample(session, task, SampleRequest(size=None))
        store_draw(session, task, prepare_draw(session, task, plan))
        admit_new_rows(session, task)
    return len(records)


def _pool(score: Score) -> str:
    if score.verdict == "correct":
        return _CREDITED
    return _SUSPECT if score.suspicion else _ZERO


def _shown(row: FrozenRow, reply: str) -> dict[str, str]:
    asked = "\n\n".join(str(message.get("content") or "") for message in row.prompt)
    return {
        "Question": brief(asked, row.attachments),
        "Expected": expected_by(parse_check(row.check)),
        "input": f"The reply:\n{reply}",
        MADE_FROM: subject_of(row.item),
    }


def scorer_errors(project: Project, task_name: str) -> ScorerErrors:
    """Estimate the scorer's error rates from the labels in a task of `open_scorer_review`."""
    sizes: dict[str, int] = {}
    wrong: dict[str, list[bool]] = defaultdict(list)
    with read_task(project, task_name) as (session, task):
        for sampled in counted_rows(session, task, Row.state != State.DROPPED):
            meta = sampled.item.meta
            if "pool size" not in meta:
                raise AnswerkeyError(
                    f"{task.name} is no review of the scorer.", code="no_scorer_review"
                )
            sizes[meta["pool"]] = int(meta["pool size"])
            if sampled.row.state == State.SETTLED:
                is_credited = meta["pool"] == _CREDITED
                wrong[meta["pool"]].append((sampled.row.key == RIGHT) != is_credited)

    def rate(*pools: str) -> Estimate:
        rates = {
            pool: wilson(sum(wrong[pool]), len(wrong[pool])) for pool in pools if pool in sizes
        }
        return weighted_mean([(sizes[pool], each) for pool, each in rates.items()])

    return ScorerErrors(sum(map(len, wrong.values())), rate(_CREDITED), rate(_SUSPECT, _ZERO))

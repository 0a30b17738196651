"""The logged bot as a run. People reviewed its replies, so it is scored with no call."""

import time

from sqlalchemy import insert

from keyvalidation.checks import SCORER_VERSION
from keyvalidation.content.types import subject_of
from keyvalidation.datasets.criteria import criteria_names
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.hashing import digest
from keyvalidation.inference.completion import Completion
from keyvalidation.inference.stored import store_replies
from keyvalidation.runs.attempts import attempts_at
from keyvalidation.runs.scoring import score_fields
from keyvalidation.store.database import batches
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.tables import LOGGED_BOT, Run, Score
from keyvalidation.tasks.access import Access


def enter_logged_bot(
    project: Project, dataset: FrozenVersion, split: str, access: Access | None = None
) -> None:
    """Put the logged bot on the board of a set with criteria, unless it has been there."""
    if not (criteria_names(dataset.manifest) and (size := dataset.manifest["rows"][split])):
        return
    with project.write(shared_task_lock(dataset.task)) as session:
        if attempts_at(session, dataset.digest, split, LOGGED_BOT):
            return
        run = Run(
            dataset=dataset.digest,
            split=split,
            name=LOGGED_BOT,
            simulated=False,
            rows=size,
            repeats=1,
            scorer=SCORER_VERSION,
            ended_at=time.time(),
        )
        session.add(run)
        session.flush()
        reviewed = (row for row in dataset.rows(split, access) if "reviewed" in row.check)
        for batch in batches(reviewed, 300):
            replies = {}
            for row in batch:
                text, subject = row.check["reviewed"]["reply"], subject_of(row.item)
                reply = Completion(text, "complete" if text.strip() else "empty")
                replies[digest([LOGGED_BOT, row.id, subject]), 0] = LOGGED_BOT, subject, reply
            stored = store_replies(session, replies, ())
            scores = [
                {"run_id": run.id, "row": row.id, "repeat": 0, "reply_id": stored[key].id}
                | score_fields(row.check, stored[key].text)
                for row, key in zip(batch, replies, strict=True)
            ]
            session.connection().execute(insert(Score), scores)

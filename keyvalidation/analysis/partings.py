"""Where two runs of an agent on one row part.

They are compared by their calls, in any order, since no two conversations have the same words.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlmodel import Session, col, select

from keyvalidation.checks.calls.transcripts import calls_with_results, transcript_in
from keyvalidation.checks.reading.thinking import TRANSCRIPT_START
from keyvalidation.checks.types.actions import ActionsCheck
from keyvalidation.datasets.frozen import FrozenVersion, find_frozen_row
from keyvalidation.runs.revisions import once_a_revision
from keyvalidation.runs.stored import current_runs, scored_replies
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Reply, Run, Score

_MOST = 10
_IS_A_RUN = (
    col(Reply.text).startswith(TRANSCRIPT_START),
    col(Score.verdict).in_(("correct", "wrong")),
)


@dataclass(frozen=True)
class Parting:
    id: str
    shared: int  # the calls that both make
    calls: tuple[str | None, str | None]  # of each, the first that the other lacks
    first_passes: bool
    only_actions: bool = False  # other calls are not counted


def _actions_of(check: Mapping[str, Any]) -> Any:
    return check if check.get("type") == "actions" else check.get("actions")


def calls_in_run(reply: str, check: Mapping[str, Any]) -> list[str] | None:
    """Return each call as a line, or None if the reply is no run.

    Where the check says which calls are actions, the others are left out.
    """
    if (messages := transcript_in(reply)) is None:
        return None
    calls = calls_with_results(messages)
    if actions := _actions_of(check):
        calls = ActionsCheck.model_validate(actions).actions_among(calls)
    return [
        f"{each.name} {json.dumps(each.arguments, ensure_ascii=False, sort_keys=True)}"
        for each in calls
    ]


def parting(row: str, one: Sequence[str], other: Sequence[str], first_passes: bool) -> Parting:
    common = Counter(one) & Counter(other)
    first, second = (next(iter(Counter(each) - common), None) for each in (one, other))
    return Parting(row, common.total(), (first, second), first_passes)


@once_a_revision
def _has_transcripts(session: Session, run: Run) -> bool:
    query = select(Score.row).join(Reply).where(Score.run_id == run.id, *_IS_A_RUN)
    return session.exec(query.limit(1)).first() is not None


def partings(project: Project, dataset: FrozenVersion, names: tuple[str, str]) -> list[Parting]:
    """Return the first dev rows on which a run of one passes and a run of the other fails."""
    runs = current_runs(project, dataset, DEV, with_tries=True)
    with project.read() as session:
        if not all(_has_transcripts(session, runs[name]) for name in names):
            return []
        one, other = (
            {
                (each.score.row, each.score.verdict == "correct"): each.reply.text
                for each in scored_replies(
                    session, dataset, DEV, *_IS_A_RUN, attempts=[runs[name].id]
                )
                if each.reply
            }
            for name in names
        )
    lost_first = sorted((passes, row) for row, passes in one if (row, not passes) in other)
    found: dict[str, Parting] = {}
    for passes, name in lost_first:
        if (
            len(found) < _MOST
            and name not in found
            and (row := find_frozen_row(dataset, name, DEV))
        ):
            texts = one[name, passes], other[name, not passes]
            first, second = (calls_in_run(each, row.check) or () for each in texts)
            found[name] = replace(
                parting(name, first, second, passes), only_actions=bool(_actions_of(row.check))
            )
    return list(found.values())

"""Where two runs of an agent on one row part.

They are compared by their calls, since no two conversations have the same words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest

from sqlmodel import col

from keyvalidation.checks.calls.call import shown
from keyvalidation.checks.calls.transcripts import calls_with_results, transcript_in
from keyvalidation.checks.reading.thinking import TRANSCRIPT_START
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.runs.stored import current_runs, scored_replies
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Reply, Score

_MOST = 10


@dataclass(frozen=True)
class Parting:
    id: str
    shared: int  # the calls with which both begin
    calls: tuple[str | None, str | None]  # the next of each
    first_passes: bool


def calls_in_run(reply: str) -> list[str] | None:
    """Return each call as a line, or None if the reply is no run."""
    if (messages := transcript_in(reply)) is None:
        return None
    return [
        f"{each.name} {shown(_sorted(each.arguments), whole=True)}"
        for each in calls_with_results(messages)
    ]


def _sorted(value: object) -> object:
    if isinstance(value, dict):
        return {name: _sorted(value[name]) for name in sorted(value)}
    return list(map(_sorted, value)) if isinstance(value, list) else value


def parting(row: str, one: Sequence[str], other: Sequence[str], first_passes: bool) -> Parting:
    pairs = [*zip_longest(one, other), (None, None)]
    shared = len(list(takewhile(lambda pair: pair[0] and pair[0] == pair[1], pairs)))
    return Parting(row, shared, pairs[shared], first_passes)


def partings(project: Project, dataset: FrozenVersion, names: tuple[str, str]) -> list[Parting]:
    """Return the first dev rows on which a run of one passes and a run of the other fails."""
    runs = current_runs(project, dataset, DEV, with_tries=True)
    is_a_run = (
        col(Reply.text).startswith(TRANSCRIPT_START),
        col(Score.verdict).in_(("correct", "wrong")),
    )
    with project.read() as session:
        one, other = (
            {
                (each.score.row, each.score.verdict == "correct"): calls_in_run(each.reply.text)
                or []
                for each in scored_replies(
                    session, dataset, DEV, *is_a_run, attempts=[runs[name].id]
                )
                if each.reply
            }
            for name in names
        )
    found = {
        row: parting(row, calls, other[row, not passes], passes)
        for (row, passes), calls in sorted(one.items(), reverse=True)
        if (row, not passes) in other
    }
    return sorted(found.values(), key=lambda each: (each.first_passes, each.id))[:_MOST]

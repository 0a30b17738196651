"""How each voter stands to the keys, and to the other two."""

from collections import defaultdict
from dataclasses import dataclass

from keyvalidation.checks.reading.markup import fold
from keyvalidation.stats.estimate import Estimate, wilson
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Row, State
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.rows import row_ids
from keyvalidation.validation.ballots import ballots_on

_UNDECIDED = "undecided"


@dataclass(frozen=True)
class VoterScore:
    voter: str
    rows: int
    agreement: Estimate
    unreadable: int
    undecided: int  # of those. They are left out of its agreement


@dataclass(frozen=True)
class VoterAgreement:
    voters: list[VoterScore]
    fleiss: Estimate


def voter_agreement(project: Project, task_name: str) -> VoterAgreement:
    from keyvalidation.stats.agreement import measure_agreement
    from keyvalidation.stats.table import LabelTable, LabelTriple

    verdicts: dict[str, list[str]] = defaultdict(list)
    table: list[LabelTriple] = []
    with read_task(project, task_name) as (session, task):
        settled = row_ids(session, task, Row.state == State.SETTLED)
        for row, _, ballots in ballots_on(session, task, settled):
            for ballot in (each for each in ballots if not each.missing):
                verdicts[ballot.voter.shown].append(
                    _UNDECIDED if ballot.undecided else ballot.verdict
                )
                if ballot.answer is not None and not ballot.undecided:
                    is_the_key = ballot.verdict == "correct" and not task.criteria
                    said = row.key if is_the_key else ballot.answer
                    table.append((row.item_id, ballot.voter.name, fold(said or "")))
    voters = []
    for name, own in verdicts.items():
        undecided = own.count(_UNDECIDED)
        agreement = wilson(own.count("correct"), len(own) - undecided)
        voters.append(
            VoterScore(name, len(own), agreement, own.count("unreadable") + undecided, undecided)
        )
    return VoterAgreement(voters, measure_agreement(LabelTable.of(table), pairs=False).fleiss)

"""How each voter stands to the keys, and to the other two."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from keyvalidation.checks.reading.markup import fold
from keyvalidation.stats.estimate import Estimate, wilson
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Row, State
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.rows import row_ids
from keyvalidation.validation.ballots import ballots_on
from keyvalidation.validation.voters import Ballot

_UNDECIDED = "undecided"
_Answers = tuple[tuple[str, str], ...]  # on one row, each with its voter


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


class BallotCount:
    """What the voters said, row by row, as far as their agreement needs it."""

    def __init__(self) -> None:
        self._verdicts = defaultdict[str, Counter[str]](Counter)
        self._answers: list[_Answers] = []
        self._shared: dict[_Answers, _Answers] = {}  # many rows have the same

    def add(self, task: CurrentTask, row: Row, ballots: Sequence[Ballot]) -> None:
        answers = []
        for ballot in (each for each in ballots if not each.missing):
            verdict = _UNDECIDED if ballot.undecided else ballot.verdict
            self._verdicts[ballot.voter.shown][verdict] += 1
            if ballot.answer is not None and not ballot.undecided:
                is_the_key = ballot.verdict == "correct" and not task.criteria
                said = row.key if is_the_key else ballot.answer
                answers.append((ballot.voter.name, said or ""))
        self._answers.append(self._shared.setdefault(own := tuple(answers), own))

    def agreement(self) -> VoterAgreement:
        from keyvalidation.stats.agreement import measure_agreement
        from keyvalidation.stats.table import LabelTable

        voters = []
        for name, own in self._verdicts.items():
            rows, undecided = own.total(), own[_UNDECIDED]
            agreement = wilson(own["correct"], rows - undecided)
            voters.append(
                VoterScore(name, rows, agreement, own["unreadable"] + undecided, undecided)
            )
        folded = cache(fold)
        table = LabelTable.of(
            (row, voter, folded(said))
            for row, own in enumerate(self._answers)
            for voter, said in own
        )
        return VoterAgreement(voters, measure_agreement(table, pairs=False).fleiss)


def count_ballots(project: Project, task_name: str) -> BallotCount:
    count = BallotCount()
    with read_task(project, task_name) as (session, task):
        settled = row_ids(session, task, Row.state == State.SETTLED)
        for row, _, ballots in ballots_on(session, task, settled):
            count.add(task, row, ballots)
    return count


def voter_agreement(project: Project, task_name: str) -> VoterAgreement:
    """Read every ballot again. A vote that has just been held has them in its result."""
    return count_ballots(project, task_name).agreement()

"""How each voter stands to the keys, and to the other two."""

from collections import defaultdict
from dataclasses import dataclass

from keyvalidation.checks.dress import fold
from keyvalidation.labeling.cases import cases_where
from keyvalidation.stats.estimate import Estimate, wilson
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Row, State
from keyvalidation.store.tasks import load_task
from keyvalidation.voting.ballots import with_ballots

VOTER_COLUMNS = ("Voter", "Rows", "Agrees with the keys", "Unreadable")


@dataclass(frozen=True)
class VoterReport:
    voter: str
    rows: int
    agreement: Estimate
    unreadable: int

    @property
    def cells(self) -> list[object]:
        return [self.voter, self.rows, self.agreement.as_percent(), self.unreadable]


@dataclass(frozen=True)
class PanelReport:
    voters: list[VoterReport]
    fleiss: Estimate

    @property
    def sentence(self) -> str:
        return f"Fleiss' kappa among the voters' readable answers: {self.fleiss.as_number()}."


def panel_report(project: Project, task_name: str) -> PanelReport:
    from keyvalidation.stats.agreement import measure_agreement
    from keyvalidation.stats.table import Judgement, LabelTable

    verdicts: dict[str, list[str]] = defaultdict(list)
    table: list[Judgement] = []
    with project.read() as session:
        task = load_task(session, task_name)
        settled = cases_where(session, task, Row.state == State.SETTLED)
        for case, ballots in with_ballots(session, task, settled):
            for ballot in (each for each in ballots if not each.missing):
                verdicts[ballot.voter.shown].append(ballot.verdict)
                if ballot.answer is not None:
                    said = case.row.key if ballot.verdict == "correct" else ballot.answer
                    table.append((case.item.id, ballot.voter.name, fold(said or "")))
    voters = [
        VoterReport(name, len(own), wilson(own.count("correct"), len(own)), own.count("unreadable"))
        for name, own in verdicts.items()
    ]
    return PanelReport(voters, measure_agreement(LabelTable.of(table), pairs=False).fleiss)

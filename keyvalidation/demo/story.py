"""What the demo's finished task shows, read from the project itself."""

from collections import Counter
from dataclasses import dataclass

from keyvalidation.analysis.board import Board, read_board
from keyvalidation.datasets.frozen import FrozenRow
from keyvalidation.datasets.versions import open_version
from keyvalidation.demo.scripts import FINISHED_TASK, SCORED, SCRIPT_FILE
from keyvalidation.errors import AnswerkeyError
from keyvalidation.runs.stored import scored_replies
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project


@dataclass(frozen=True)
class DemoResult:
    board: Board
    naive: dict[str, float]  # each model's accuracy by a scorer that wants one exact line
    corrected: list[FrozenRow]


def demo_result(project: Project) -> DemoResult | None:
    """The finished task's results, or None unless this project is the demo."""
    if not (project.root / SCRIPT_FILE).is_file():
        return None
    try:
        dataset = open_version(project, FINISHED_TASK, 1)
    except AnswerkeyError:  # its user erased or damaged it, which must not cost them the home page
        return None
    rows = {row.id: row for row in dataset.rows(DEV)}
    board = read_board(project, dataset, only=SCORED)
    naive = Counter[str]()
    with project.read() as session:
        for each in scored_replies(session, dataset, DEV):
            exact_line = f"ANSWER: {rows[each.score.row].key}"
            naive[each.run.name] += bool(each.reply and each.reply.text.endswith(exact_line))
    corrected = [row for row in rows.values() if row.key != row.evidence["imported_key"]]
    return DemoResult(board, {name: naive[name] / len(rows) for name in SCORED}, corrected)

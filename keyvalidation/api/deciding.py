"""Having people decide replies, from users' own programs."""

from collections.abc import Sequence

import pandas as pd

from keyvalidation.analysis.board import read_board
from keyvalidation.analysis.deciding.files import read_decisions
from keyvalidation.analysis.deciding.sheets import replies_to_decide
from keyvalidation.api import results
from keyvalidation.api.tables import Table, as_file
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.reports.scores.board import board_blocks, board_json
from keyvalidation.reports.scores.deciding import decided_sentence, decision_warnings
from keyvalidation.store.project import Project


def sample_frame(
    project: Project,
    dataset: FrozenVersion,
    split: str,
    size: int | None,
    models: Sequence[str],
    reason: str | None,
) -> pd.DataFrame:
    """Draw or enlarge the sample, and return its undecided answers with no model's name."""
    sheet = replies_to_decide(project, dataset, split, size, None, True, reason, models)
    return pd.DataFrame(sheet.lines, columns=list(sheet.columns), dtype=object)


def take_decisions(
    project: Project, dataset: FrozenVersion, split: str, table: Table
) -> results.DecidedStandings:
    """Store the table's decisions, and return the board that results."""
    read = read_decisions(project, dataset, split, as_file(table))
    board = read_board(project, dataset, split)
    found = results.DecidedStandings.of(board_json(board), read, warnings=decision_warnings(read))
    return found._shown_as(decided_sentence(read), *board_blocks(board))

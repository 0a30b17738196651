"""The board."""

from collections.abc import Mapping

from keyvalidation.analysis.board import Board, Confirmation, FindingCut
from keyvalidation.analysis.entries import GATE_PASS
from keyvalidation.analysis.judge_agreement import JudgeAgreement
from keyvalidation.checks.base import Fault
from keyvalidation.reports.blocks import Block, Columns, TextTable, joined, table_of, to_rows
from keyvalidation.reports.output import Output
from keyvalidation.reports.scores.board_metrics import EntryJson, entry_json, metrics_table
from keyvalidation.reports.scores.board_sentences import board_notes, board_sentence
from keyvalidation.reports.scores.label_scores import labels_table, rows_of
from keyvalidation.reports.terminal_advice import deciding_advice
from keyvalidation.reports.traffic import NOTABLE_SHARE, traffic_reach
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import counted, listed, quoted, shorten

_MOST_FIELDS = 50


class BoardJson(Output):
    task: str
    split: str
    sentence: str
    version: int
    rows: int
    incomplete_rows: int
    as_pages: list[str]
    without_thinking: dict[str, int]
    unseen_traffic: float
    traffic: int
    traffic_since: int
    scorer: int
    heldout_uses: int
    models: list[EntryJson]
    baseline: Estimate
    baseline_answer: str | None
    notes: list[str]
    confirmation: list[Confirmation]
    findings: list[FindingCut]
    picked: FindingCut | None
    judged_by: str | None
    judge_agreement: JudgeAgreement


def board_json(board: Board) -> BoardJson:
    notes = [*board_notes(board), *filter(None, [deciding_advice(board)])]
    models = list(map(entry_json, board.models))
    return BoardJson.of(board, models=models, sentence=board_sentence(board), notes=notes)


def board_title(board: Board) -> str:
    rows = counted(board.rows, "dev row" if board.split == DEV else "held-out row")
    uses = counted(board.heldout_uses, "time")
    return f"{board.task} v{board.version}, {rows}. The held-out rows have been used {uses}."


def baseline_sentence(board: Board) -> str | None:
    if not board.models or board.baseline.value is None:
        return None
    text = board.baseline_answer or ""
    shown = shorten(" ".join(text.split()), 60) if text.startswith(("{", "[")) else quoted(text)
    answer = f", {shown}," if text else ""
    return f"Baseline: the best constant answer{answer} scores {board.baseline.as_percent()}."


def board_summary(board: Board, with_sentence: bool = True) -> list[Block]:
    gate = f"The gate asks for {GATE_PASS:.0%} in each of its strata. The other strata decide the rank."
    return [
        board_title(board),
        board_sentence(board) if with_sentence else None,
        metrics_table(board, "standings"),
        criteria_table(board),
        faults_table(board),
        baseline_sentence(board),
        gate if board.has_gate else None,
        table_of(board.confirmation, _CONFIRMATION, "Dev beside held-out"),
    ]


def criteria_table(board: Board) -> TextTable:
    """One criterion alone is the accuracy, and needs no table."""
    rows = [
        [each.shown, *(own.as_percent() for own in each.criteria.values())]
        for each in board.models
        if board.criteria[1:]
    ]
    return TextTable(["Model", *board.criteria], rows, "By criterion")


def faults_table(board: Board) -> TextTable:
    names = [each for each in Fault if any(each in one.faults for one in board.models)]
    rows = [
        [
            each.shown,
            *(rows_of(board, each.faults.get(name, 0), each, fault=name.value) for name in names),
        ]
        for each in (board.models if names else ())
    ]
    return TextTable(["Model", *(name.capitalize() for name in names)], rows, "What went wrong")


def board_blocks(board: Board) -> list[Block]:
    return [*board_summary(board), *board_notes(board)]


def board_for_terminal(board: Board) -> list[Block]:
    """The summary and its notes, with the command that gets open replies decided."""
    return [
        *board_summary(board),
        _fields_table(board),
        *board_notes(board),
        deciding_advice(board),
    ]


def _finding(each: Confirmation) -> str:
    if not each.significant:
        return "not known yet" if each.unsettled else "no significant difference observed"
    return f"the {'drop' if (each.drop.low or 0) > 0 else 'rise'} is more than noise"


_CONFIRMATION: Columns[Confirmation] = {
    "Model": lambda each: each.model,
    "Dev": lambda each: each.dev.as_percent(),
    "Held-out": lambda each: each.heldout.as_percent(),
    "Drop": lambda each: each.drop.as_points(),
    "Finding": _finding,
}


def _across(
    board: Board, kind: str, name: str, by_model: list[Mapping[str, Estimate]]
) -> list[object]:
    """Return the row of one stratum or field, with a cell for each model."""
    cells = (
        rows_of(board, rates[name].as_percent(), each, **{kind: name}) if name in rates else None
        for each, rates in zip(board.models, by_model, strict=True)
    )
    return [name, *cells]


def _fields_table(board: Board) -> TextTable:
    by_model: list[Mapping[str, Estimate]] = [each.fields for each in board.models]
    fields = sorted({name for each in by_model for name in each})
    return TextTable(
        ["Field", *(each.shown for each in board.models)],
        [_across(board, "field", name, by_model) for name in fields[:_MOST_FIELDS]],
        "By field, in the replies that hold JSON",
        total=len(fields),
    )


def board_details(board: Board, with_labels: bool = True) -> list[Block]:
    entries = board.models
    if not entries:
        return []
    strata = list(entries[0].strata)
    names = [each.shown for each in entries]
    by_stratum = [
        _across(board, "stratum", name, [each.strata for each in entries]) for name in strata
    ]
    by_finding = [
        [
            f"{cut.question}: {cut.answer}",
            to_rows(cut.rows, question=cut.question, label=cut.answer, within=board.version)
            if board.split == DEV
            else cut.rows,
            *(_on_cut(cut, each.model) for each in entries),
        ]
        for cut in board.findings
    ]
    traps = sorted({name for each in entries for name in each.traps})
    fallen = [[name, *(each.traps.get(name, 0) for each in entries)] for name in traps]
    sometimes = [
        [each.shown, each.sometimes_count, listed(each.sometimes) or None]
        for each in entries
        if each.sometimes_count
    ]
    return [
        metrics_table(board, "other measures", "Other measures"),
        _traffic_sentence(board),
        TextTable(["Stratum", *names], by_stratum if len(strata) > 1 else [], "By stratum"),
        TextTable(
            ["People found", "Rows", *names], by_finding, "By what was found in the logged response"
        ),
        _fields_table(board),
        *(labels_table(board, each, f"By label: {each.shown}") for each in entries if with_labels),
        TextTable(["Trap", *names], fallen, "Wrong answers that a trap explains"),
        TextTable(["Model", "Rows", "Which"], sometimes, "Right in some repeats only"),
    ]


def _traffic_sentence(board: Board) -> str | None:
    share = board.traffic / (board.traffic + board.traffic_since)
    said = joined(
        board.unseen_traffic >= NOTABLE_SHARE and traffic_reach(board.unseen_traffic),
        1 - share >= NOTABLE_SHARE
        and f"These scores are of the {counted(board.traffic, 'request')} that had been imported when "
        f"this version was frozen, which are {share:.0%} of today's. To cover the rest, top up the "
        "sample and freeze again.",
    )
    return said or None


def _on_cut(cut: FindingCut, model: str) -> str:
    waiting = f", with {cut.undecided[model]:,} to decide" if cut.undecided[model] else ""
    return cut.accuracy[model].as_percent() + waiting


def cut_sentence(board: Board, cut: FindingCut) -> str:
    found = (
        f"where people answered {cut.question} with {quoted(cut.answer)} for the logged response"
    )
    scores = [f"{each.shown} gets {_on_cut(cut, each.model)}" for each in board.models]
    return (
        f"Of the {counted(cut.rows, 'row')} {found}, {'; '.join(scores) or 'none has been scored'}."
    )


def score_title(board: Board) -> str:
    """What `ranked_score` measures on this board."""
    if board.criteria and not board.has_gate:
        return "Replies that meet every criterion"
    return "Accuracy on the hard strata" if board.has_gate else "Accuracy"

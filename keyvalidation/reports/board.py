"""The board."""

from collections.abc import Callable

from keyvalidation.analysis.board import (
    Board,
    Confirmation,
    FindingCut,
)
from keyvalidation.analysis.entries import GATE_PASS, BoardEntry
from keyvalidation.reports.blocks import (
    Block,
    Columns,
    TextTable,
    table_of,
    to_rows,
)
from keyvalidation.reports.board_sentences import board_notes, board_sentence
from keyvalidation.reports.label_scores import labels_table, rows_of
from keyvalidation.reports.output import Output
from keyvalidation.reports.terminal_advice import deciding_advice
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import counted, dollars, listed, quoted

_MOST_FIELDS = 50
_NOTABLE_SHARE = 0.02


class LabelScoreJson(Output):
    precision: Estimate
    recall: Estimate
    f1: Estimate
    support: int


class EntryJson(Output):
    model: str
    correct: int
    wrong: int
    unreadable: int
    undecided: int
    declined: int
    failed: int
    unasked: int
    open: int
    by_people: int
    judged: int
    mentioned: int
    blocked: dict[str, int]
    repeats: int
    suspects: int
    doubtful: int
    answered_instead: int
    abstained_instead: int
    accuracy: Estimate
    corrected: Estimate
    fields: dict[str, Estimate]
    macro_f1: Estimate | None
    labels: dict[str, LabelScoreJson]
    confusion: dict[str, dict[str, int]]
    mean_over_strata: Estimate
    weighted_to_traffic: Estimate
    ranked_score: Estimate
    grade: Estimate | None
    strata: dict[str, Estimate]
    cost: float | None
    complete: bool
    simulated: bool
    on_frontier: bool
    waiver: str | None
    sometimes: list[str]
    traps: dict[str, int]
    gate: bool | None
    rank: int | None
    rank_is_open: bool


class ConfirmationJson(Output):
    model: str
    dev: Estimate
    heldout: Estimate
    drop: Estimate
    significant: bool
    unsettled: bool


class JudgeAgreementJson(Output):
    replies: int
    rate: Estimate


class FindingCutJson(Output):
    question: str
    answer: str
    rows: int
    accuracy: dict[str, Estimate]
    undecided: dict[str, int]


class BoardJson(Output):
    task: str
    split: str
    sentence: str
    version: int
    rows: int
    unseen_traffic: float
    scorer: int
    heldout_uses: int
    models: list[EntryJson]
    baseline: Estimate
    baseline_answer: str | None
    notes: list[str]
    confirmation: list[ConfirmationJson]
    findings: list[FindingCutJson]
    judged_by: str | None
    judge_agreement: JudgeAgreementJson


def board_json(board: Board) -> BoardJson:
    notes = [*board_notes(board), *filter(None, [deciding_advice(board)])]
    return BoardJson.of(board, sentence=board_sentence(board), notes=notes)


def board_title(board: Board) -> str:
    rows = counted(board.rows, "dev row" if board.split == DEV else "held-out row")
    uses = counted(board.heldout_uses, "time")
    return f"{board.task} v{board.version}, {rows}. The held-out rows have been used {uses}."


def standings(board: Board) -> TextTable:
    def count(verdict: str, of: Callable[[BoardEntry], int]) -> Callable[[BoardEntry], object]:
        return lambda each: rows_of(board, of(each), each, verdict=verdict)

    columns: Columns[BoardEntry] = {
        "Rank": lambda each: "?" if each.rank_is_open else each.rank,
        "Model": lambda each: each.shown,
    }
    if board.has_gate:
        columns |= {
            "Gate": lambda each: {True: "pass", False: "FAIL", None: "?"}[each.gate],
            "Hard strata": lambda each: each.ranked_score.as_percent(),
        }
    columns["Accuracy (95% interval)"] = lambda each: rows_of(board, _accuracy(each), each)
    if any(each.macro_f1 for each in board.models):
        columns["Macro F1"] = lambda each: each.macro_f1 and each.macro_f1.as_percent()
    columns |= {
        "Correct": count("correct", lambda each: each.correct),
        "Wrong": count("wrong", lambda each: each.wrong),
    }
    if any(each.declined for each in board.models):
        columns["Of those, declined"] = count("declined", lambda each: each.declined)
    if any(each.undecided for each in board.models):
        columns["Undecided"] = count("undecided", lambda each: each.undecided)
    if any(each.judged for each in board.models):
        columns["By the judge"] = lambda each: each.judged
    columns |= {
        "Unreadable": count("unreadable", lambda each: each.unreadable - each.undecided),
        "Failed": count("failed", lambda each: each.failed - each.unasked),
    }
    if any(each.unasked for each in board.models):
        columns["Not asked"] = lambda each: each.unasked
    columns["Cost"] = lambda each: dollars(each.cost)
    return table_of(board.models, columns)


def _accuracy(entry: BoardEntry) -> str:
    is_sampled = entry.is_corrected and entry.by_people < entry.scored
    return entry.accuracy.as_percent() + (", corrected" if is_sampled else "")


def baseline_sentence(board: Board) -> str | None:
    if not board.models or board.baseline.value is None:
        return None
    answer = f", {quoted(board.baseline_answer)}," if board.baseline_answer else ""
    return f"Baseline: the best constant answer{answer} scores {board.baseline.as_percent()}."


def board_summary(board: Board, with_sentence: bool = True) -> list[Block]:
    gate = f"The gate asks for {GATE_PASS:.0%} in each of its strata. The other strata decide the rank."
    confirmed = table_of(board.confirmation, _CONFIRMATION, "Dev beside held-out")
    about_gate = gate if board.has_gate else None
    headline = [board_sentence(board) if with_sentence else None]
    return [
        board_title(board),
        *headline,
        standings(board),
        baseline_sentence(board),
        about_gate,
        confirmed,
    ]


def board_for_terminal(board: Board) -> list[Block]:
    """The summary and its notes, with the command that gets open replies decided."""
    return [*board_summary(board), *board_notes(board), deciding_advice(board)]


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


def board_details(board: Board, with_labels: bool = True) -> list[Block]:
    entries = board.models
    if not entries:
        return []
    strata = list(entries[0].strata)
    columns: Columns[BoardEntry] = {}
    if len(strata) > 1:
        columns["Mean over strata"] = lambda each: each.mean_over_strata.as_percent()
    if any(each.weighted_to_traffic.as_percent() != each.accuracy.as_percent() for each in entries):
        columns["Weighted to traffic"] = lambda each: each.weighted_to_traffic.as_percent()
    if any(each.grade for each in entries):
        columns["Mean grade"] = lambda each: (each.grade or each.accuracy).as_percent()
    if any(each.answered_instead for each in entries):
        columns["Answered where the key abstains"] = lambda each: each.answered_instead
    names = [each.shown for each in entries]
    by_stratum = [
        [
            name,
            *(
                rows_of(board, each.strata[name].as_percent(), each, stratum=name)
                for each in entries
            ),
        ]
        for name in strata
    ]
    by_finding = [
        [
            f"{cut.question}: {cut.answer}",
            to_rows(cut.rows, question=cut.question, label=cut.answer, state="frozen")
            if board.split == DEV
            else cut.rows,
            *(_on_cut(cut, each.model) for each in entries),
        ]
        for cut in board.findings
    ]
    traps = sorted({name for each in entries for name in each.traps})
    fallen = [[name, *(each.traps.get(name, 0) for each in entries)] for name in traps]
    by_field = [
        [
            name,
            *(
                rows_of(board, each.fields[name].as_percent(), each, field=name)
                if name in each.fields
                else None
                for each in entries
            ),
        ]
        for name in sorted({name for each in entries for name in each.fields})[:_MOST_FIELDS]
    ]
    sometimes = [
        [each.shown, each.sometimes_count, listed(each.sometimes) or None]
        for each in entries
        if each.sometimes_count
    ]
    return [
        table_of(
            entries if columns else [],
            {"Model": lambda each: each.shown, **columns},
            "Other measures",
        ),
        _unseen_traffic(board),
        TextTable(["Stratum", *names], by_stratum if len(strata) > 1 else [], "By stratum"),
        TextTable(
            ["People found", "Rows", *names], by_finding, "By what was found in the logged response"
        ),
        TextTable(["Field", *names], by_field, "By field, in the replies that hold JSON"),
        *(labels_table(board, each, f"By label: {each.shown}") for each in entries if with_labels),
        TextTable(["Trap", *names], fallen, "Wrong answers that a trap explains"),
        TextTable(["Model", "Rows", "Which"], sometimes, "Right in some repeats only"),
    ]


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


def _unseen_traffic(board: Board) -> str | None:
    if board.unseen_traffic < _NOTABLE_SHARE:
        return None
    return (
        f"These rows do not account for {board.unseen_traffic:.0%} of the traffic, which is in "
        "common inputs or strata that they lack. The weighted score's interval allows for any result there."
    )


def score_title(board: Board) -> str:
    """What `ranked_score` measures on this board."""
    return "Accuracy on the hard strata" if board.has_gate else "Accuracy"

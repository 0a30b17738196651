"""The board's answer and its cautions, in plain words."""

from collections.abc import Iterator

from keyvalidation.analysis.board import Board
from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.reports.blocks import joined
from keyvalidation.reports.documents import Headline
from keyvalidation.reports.scores import plain
from keyvalidation.reports.scores.board_sentences import is_first_cheapest
from keyvalidation.wording import counted, listed, quoted


def board_headline(board: Board) -> Headline:
    placed = [each for each in board.models if each.place is not None]
    leaders = [each for each in placed if each.place == 1]
    if not placed:
        why = "has finished" if board.models else "has been scored on"
        return Headline("warning", f"No model {why} this test yet.")
    if all(each.gate is False for each in placed):
        return Headline("error", "No model passes the easy cases, which each must get right.")
    best = leaders[0]
    if len(placed) == 1:
        return Headline("warning" if best.ranked_score.is_range else "info", _scores(board, best))
    if any(each.rank_is_open for each in leaders):
        why = "It depends on replies that have no sure grade yet."
        return Headline("warning", "It is not known yet which model does best.", why)
    if len(leaders) == 1:
        why = "Its lead is more than chance would explain."
        if all(each.gate is False for each in placed[1:]):
            why = "It alone passes the easy cases, which each model must get right."
        return Headline("good", f"{best.shown} does best.", joined(_scores(board, best), why))
    names = f"{listed(each.shown for each in leaders[:-1])} and {leaders[-1].shown}"
    why = "The gaps between them could be chance."
    cheapest = is_first_cheapest(leaders) and f"{best.shown} is the cheapest of them."
    return Headline("info", f"{names} share first place.", joined(why, cheapest))


def _scores(board: Board, entry: BoardEntry) -> str:
    score, cases = entry.ranked_score, "the hard cases" if board.has_gate else "the cases"
    if score.value is None:
        ends = plain.range_text(score)
        return f"The score of {entry.shown} is not known yet" + (f": {ends}." if ends else ".")
    if board.criteria:
        return f"{entry.shown} passes {score.value:.1%} of {cases}."
    return f"{entry.shown} gets {score.value:.1%} of {cases} right."


def board_cautions(board: Board) -> Iterator[str]:
    for entry in board.models:
        if entry.lost_labels:
            answers = listed(map(quoted, entry.lost_labels), 3)
            yield f"{entry.shown} never gets a case right whose answer is {answers}."
    for each in board.confirmation:
        if each.significant and (each.drop.low or 0) > 0:
            yield f"{each.model} does clearly worse here than on the cases that are open for tuning."
    yield from plain.judge_cautions(board.models, board.judged_by, board.judge_agreement)
    yield from plain.run_cautions(board.models)
    yield from plain.set_cautions(board.waived_gates, board.label_sources)
    if board.simulated_checks:
        yield f"{counted(board.simulated_checks, 'reply was', 'replies were')} checked by simulated people."
    if board.incomplete_rows:
        lack = counted(board.incomplete_rows, "case lacks", "cases lack")
        yield f"{lack} a picture or another part, and may not be answerable."
    if left_out := [*board.quick_tries, *board.judged_otherwise]:
        yield f"Left out, as tried on only some cases or graded by another judge: {listed(left_out)}."

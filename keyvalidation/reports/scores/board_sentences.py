"""The board's headline, and the notes under it."""

from collections.abc import Iterator, Mapping, Sequence

from keyvalidation.analysis.board import (
    Board,
    needs_deciding,
    order_could_change,
    unchecked_mentions,
)
from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.analysis.judge_agreement import JudgeAgreement
from keyvalidation.reports.blocks import joined
from keyvalidation.reports.labels.origins import labels_not_by_people
from keyvalidation.reports.scores.checks import basis_sentences
from keyvalidation.reports.sweeps import missing_replies, thinking_notes
from keyvalidation.stats.bounds import MOST_UNDECIDED
from keyvalidation.wording import counted, listed, quoted

BLOCKED_AS = {
    "twice empty": "twice got an empty reply",
    "filtered": "its provider filtered",
    "too long": "went past its context",
    "rejected": "its provider rejected",
}
RANGE_NOTE = (
    f"A score is only a range while over {MOST_UNDECIDED:.0%} of its replies are undecided "
    "or blocked."
)


def board_sentence(board: Board) -> str:
    return joined(_order(board), board_reservations(board))


def board_reservations(board: Board) -> str:
    """Say what the order rests on, and what is still to be done for it."""
    judged = 0 if board.criteria else sum(each.judged for each in board.models)
    on_judges = judge_sentence(judged, board.judged_by, board.judge_agreement)
    return joined(
        *lost_label_sentences(board),
        *basis_sentences(board),
        _undecided(board),
        on_judges,
        _mentioned(board),
    )


def _order(board: Board) -> str:
    leaders = [each for each in board.models if each.place == 1]
    placed = [each for each in board.models if each.place is not None]
    passing = [each for each in placed if each.gate is not False]
    if placed and not passing:
        return "No model passes the gate."
    if len(placed) < 2:
        return ""
    if board.has_gate and any(each.gate is None for each in passing):
        return "Who passes the gate is not known yet."
    if len(passing) == 1:
        return f"{passing[0].shown} ranks first, as the only model that passes the gate."
    if len(leaders) == 1 and leaders[0].has_no_score:
        return ""
    if len(leaders) == 1:
        return f"{leaders[0].shown} ranks first, by a significant difference."
    names = f"{listed(each.shown for each in leaders[:-1])} and {leaders[-1].shown}"
    if any(each.rank_is_open for each in leaders):
        return f"The order of {names} is not known yet."
    said = f"No significant difference observed between {names}, so they share first place."
    return f"{said} {leaders[0].shown} is the cheapest." if is_first_cheapest(leaders) else said


def is_first_cheapest(leaders: Sequence[BoardEntry]) -> bool:
    """Tied models stand in order of cost. A prompt that was refused costs nothing, which is no saving."""
    costs = [each.cost_of_a_pass for each in leaders if each.cost is not None and not each.blocked]
    return len(costs) == len(leaders) and costs.count(costs[0]) == 1


def lost_label_sentences(board: Board) -> Iterator[str]:
    """Only the best two such models have their labels named, to keep the headline short."""
    losing = [each for each in board.models if each.lost_labels]
    for entry in losing[:2]:
        named = (
            f"{quoted(name)} ({counted(entry.labels[name].support, 'row')})"
            for name in entry.lost_labels
        )
        yield f"{entry.shown} gets no row right of: {listed(named, 3)}."
    if others := [each.shown for each in losing[2:]]:
        yield f"Whole labels are also missed by {listed(others, 5)}."


def _undecided(board: Board) -> str | None:
    if not (count := needs_deciding(board)):
        return None
    said = f"{counted(count, 'reply needs', 'replies need')} deciding."
    return joined(
        said, RANGE_NOTE if any(each.accuracy.is_range for each in board.models) else None
    )


def _mentioned(board: Board) -> str | None:
    if not (count := unchecked_mentions(board)):
        return None
    replies = counted(count, "reply was", "replies were")
    return f"{replies} marked right for an answer found in prose, and no sample has checked that."


def judge_sentence(verdicts: int, judges: str | None, agreement: JudgeAgreement) -> str | None:
    if not verdicts:
        return None
    said = f"{counted(verdicts, 'verdict rests', 'verdicts rest')} on {judges}"
    if not agreement.replies:
        return f"{said}, which people have not checked."
    replies = counted(agreement.replies, "reply", "replies")
    return f"{said}, which agrees with people on {agreement.rate.as_percent()} of {replies}."


def blocked_notes(model: str, by_ending: Mapping[str, int]) -> Iterator[str]:
    for ending, count in by_ending.items():
        yield (
            f"{model} has no answer to {counted(count, 'prompt')} that {BLOCKED_AS[ending]}. "
            "Those count as wrong at the low end of its interval, and as right at the high end."
        )


def board_notes(board: Board) -> Iterator[str]:
    """Waivers, and whatever else a reader must know."""
    for name, reason in board.waived_gates.items():
        yield f"The {name} gate was waived: {reason}"
    resting = "The logged bot's score and the judge's errors" if board.criteria else "The keys"
    yield from (f"{resting} rest on {each}." for each in labels_not_by_people(board.label_sources))
    yield from _on_lost_parts(board)
    if board.as_pages:
        yield f"{listed(board.as_pages, 10)} got the pages of PDFs as images, without their stored text."
    yield from thinking_notes(board.without_thinking)
    if board.simulated_checks:
        yield f"{counted(board.simulated_checks, 'reply was', 'replies were')} checked by simulated people."
    if order_could_change(board.models) and not any(each.undecided for each in board.models):
        yield "Unreadable, cut-off or misread replies could change this order. See the audit."
    for entry in board.models:
        if entry.waiver:
            yield f"{entry.shown} voted on the keys, and is scored regardless: {entry.waiver}"
        if entry.failed:
            missing = missing_replies(entry.failed, entry.unasked)
            yield f"{entry.shown} is incomplete: its accuracy leaves out {missing}."
            if twin := _other_spelling(entry, board):
                yield (
                    f"{entry.model} and {twin} differ only in letter case. "
                    "If they are one model, score all its replies from one file."
                )
        yield from blocked_notes(entry.shown, entry.blocked)
        if strays := sum(
            not each.support and each.precision.value is not None for each in entry.labels.values()
        ):
            yield (
                f"{entry.shown} answered with {counted(strays, 'label')} that no row here has. "
                "Each counts as 0 in its macro F1."
            )
        if (
            entry.sample_lacking
            and not board.criteria
            and not entry.is_corrected
            and (entry.open or entry.mentioned or entry.judged)
        ):
            yield f"{entry.shown} is not corrected by people yet: {entry.corrected.reason}."
    if board.judged_by and any(
        each.failed or (each.judged and not each.criteria) for each in board.models
    ):
        yield f"Replies were judged by {board.judged_by}."
    yield from board.cautions
    if board.quick_tries:
        yield f"Left out, because they are quick tries: {listed(board.quick_tries)}."
    if board.judged_otherwise:
        yield (
            f"Left out, because other judges scored them: {listed(board.judged_otherwise)}. Score "
            "them with this judge, or hide this judge's runs to see them again."
        )


def _on_lost_parts(board: Board) -> Iterator[str]:
    if not board.incomplete_rows:
        return
    rows = counted(board.incomplete_rows, "row lacks", "rows lack")
    yield f"{rows} an image, a recording or another part that the import left out, and may not be answerable."
    if scores := board.on_whole_rows:
        each = (f"{one.shown} {scores[one.model].as_percent()}" for one in board.models)
        yield f"On the other rows: {'; '.join(each)}."


def _other_spelling(entry: BoardEntry, board: Board) -> str | None:
    same = [each for each in board.models if each.model.casefold() == entry.model.casefold()]
    is_first = next(each for each in same if each.failed) is entry
    return next((each.model for each in same if each is not entry), None) if is_first else None

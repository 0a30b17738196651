"""What a score on a set with criteria rests on, and what people's checks would add."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from keyvalidation.analysis.board import Board
from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.analysis.judged_scores import Distrust
from keyvalidation.analysis.settling import Settling
from keyvalidation.store.tables import LOGGED_BOT
from keyvalidation.wording import counted, listed

_WHY: dict[str, str] = {
    Distrust.UNMEASURED: "has not been measured on replies that people passed and failed",
    Distrust.GUESSING: "does not beat guessing",
    Distrust.ERRS_OTHERWISE: "gave verdicts that its errors on the logged replies cannot explain",
}


def assumption_sentence(models: Sequence[str], judges: str | None = None) -> str | None:
    if not models:
        return None
    named = f", {judges}" if judges else ""
    return (
        f"Figures for {listed(models)} are corrected for the errors of the judge{named}. That "
        "assumes that it errs on new replies as it did on the logged ones, until people check a sample."
    )


def distrust_sentences(by_model: Mapping[str, str], judges: str | None) -> Iterator[str]:
    """`by_model` has a `Distrust` for each run whose judged replies are left undecided."""
    models = defaultdict(list)
    for name, why in by_model.items():
        models[why].append(name)
    for why, names in models.items():
        yield (
            f"The judge{f', {judges},' if judges else ''} {_WHY[why]}, so it decides nothing for "
            f"{listed(names)}. Have people check a sample of the replies, or use a better judge."
        )
        if why == Distrust.UNMEASURED:
            yield (
                "Verdicts from a file may have had another prompt than a judge of the same name. To "
                f"measure them, add that judge's verdicts on the logged replies, as the model {LOGGED_BOT}."
            )


def basis_sentences(board: Board) -> Iterator[str | None]:
    """Say what each run's score rests on, where that is not people's verdicts or rules alone."""
    unscored = {each.shown: each.distrust or "" for each in board.models if each.has_no_score}
    yield from distrust_sentences(unscored, board.judged_by)
    assuming = [each.shown for each in board.models if each.assumes_judge and not each.has_no_score]
    yield assumption_sentence(assuming, board.judged_by)
    for each in board.models if board.criteria else ():
        if each.is_corrected and each.by_people < each.scored:
            checked = f"{each.by_people:,} of its {each.scored:,} replies"
            yield f"The score of {each.shown} is corrected by people, who checked {checked}."
        if each.sample_lacking:
            left = counted(each.sample_lacking, "reply", "replies")
            yield f"The sample of {each.shown} has {left} left to check."
    if picked := board.picked:
        own = ((each.shown, picked.accuracy[each.model]) for each in board.models)
        scores = [f"{name} {score.as_percent()}" for name, score in own if score.low is not None]
        yield (
            f"A judge picked {counted(picked.rows, 'row')} for the logged bot's faults, so accuracy "
            f"leaves them out. On those rows: {listed(scores, len(scores))}."
        )


def basis_of_score(entry: BoardEntry) -> str | None:
    """Name in a few words what corrects a run's accuracy."""
    if entry.is_corrected:
        return "corrected" if entry.by_people < entry.scored else None
    return "estimated from a judge" if entry.assumes_judge and not entry.has_no_score else None


def check_label(replies: int) -> str:
    return f"Have {counted(replies, 'reply', 'replies')} checked"


def settling_sentence(settling: Settling | None) -> str | None:
    if not settling:
        return None
    if settling.rows_too_few:
        return (
            "If the gap stays this small, these rows are too few for any number of checks to settle it. "
            "Checks can still show that it is larger."
        )
    replies = counted(settling.replies, "more reply", "more replies")
    if not settling.sizes:
        return f"People have {replies} to check before the next look at it."
    if settling.is_first:
        return f"Checking {replies} would show how large the gap is."
    return f"If the gap stays this size, checking about {replies} would probably settle it."

"""Why a key is in doubt, and how many bad rows a review has still to find."""

from collections.abc import Iterator

from keyvalidation.checks.sql.reading import is_query
from keyvalidation.validation.flaws import Flaw
from keyvalidation.validation.key_patterns import KeyPattern
from keyvalidation.validation.learning import ReviewOutlook
from keyvalidation.validation.ranking import RowDoubt
from keyvalidation.wording import counted, quoted

_FLAWS: dict[str, str] = {
    Flaw.OTHER_KEY: "The same question has another key in row {}.",
    Flaw.REPEATED_KEY: "Options {} are the same, and only one counts as right.",
    Flaw.REPEATED_OPTION: "Options {} are the same.",
    Flaw.EMPTY_OPTION: "Option {} is empty.",
    Flaw.GIVEN_AWAY: 'The question gives its answer away: "{}".',
    Flaw.MISSING_PART: 'The question refers to something that it may lack: "{}".',
    Flaw.QUERY_FAILS: "The key's query fails: {}.",
    Flaw.NO_ROWS: "The key's query returns no rows, so any empty result meets it.",
    Flaw.CUTS_A_TIE: "The key's LIMIT cuts a tie, so other rows are as right as those it returns.",
}
_LOOKS = {
    "wrong": "the key is wrong",
    "unclear": "the question is unclear",
    "several": "several answers hold",
    "hard": "the key is right",
}


def outvoted_sentence(doubt: RowDoubt) -> str | None:
    if not doubt.suggested:
        return None
    with_key = {0: "none gives", 1: "one gives"}.get(doubt.with_key, f"{doubt.with_key} give")
    if is_query(doubt.suggested):
        return f"{doubt.against} models agree on another query, and {with_key} the key's result."
    return f"{doubt.against} models answer {quoted(doubt.suggested)}, and {with_key} the key."


def further_doubts(doubt: RowDoubt) -> Iterator[str]:
    """What the models' answers do not show."""
    yield from (_FLAWS[flaw].format(shown_by) for flaw, shown_by in (doubt.flaws or {}).items())
    if look := doubt.second_look:
        said = f"On a second look, {look['model']} says that {_LOOKS[look['verdict']]}"
        yield f"{said}: {look['reason']}" if look["reason"] else f"{said}."


def pattern_sentence(found: KeyPattern) -> str:
    guess = (
        f"Always answering {found.place}" if found.place else "Always choosing the longest option"
    )
    return (
        f"{guess} is right on {found.share:.0%} of {counted(found.rows, 'row')}, where chance gives "
        f"{found.by_chance:.0%}. A model can score by that alone."
    )


def outlook_sentence(found: ReviewOutlook) -> str | None:
    if not found.decided:
        return None
    return f"Review has corrected or dropped {found.bad:,} of {counted(found.decided, 'row')}."


def doubted_sentence(rows: int) -> str:
    verb = "is" if rows == 1 else "are"
    return f"{counted(rows, 'row')} that the vote kept {verb} in doubt for other reasons."

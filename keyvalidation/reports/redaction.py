"""What was redacted, and what could be."""

from collections.abc import Iterator, Mapping

from keyvalidation.intake.redaction.arriving import Redactions
from keyvalidation.intake.redaction.policy import BY_DEFAULT
from keyvalidation.reports.blocks import Surface
from keyvalidation.wording import counted, listed

NOUNS = {
    "card": ("card number", "card numbers"),
    "email": ("email address", "email addresses"),
    "id": ("identity or account number", "identity or account numbers"),
    "key": ("credential", "credentials"),
    "phone": ("phone number", "phone numbers"),
    "redacted": ("match of your pattern", "matches of your patterns"),  # which have no name
}


def values_text(counts: Mapping[str, int]) -> str:
    """Spell out counts by kind. A kind that is not built in is the name of a user's pattern."""
    return listed(
        (
            counted(count, *NOUNS.get(kind, (f"match of {kind}", f"matches of {kind}")))
            for kind, count in counts.items()
            if count
        ),
        50,
    )


def redaction_notes(found: Redactions, surface: Surface) -> Iterator[str]:
    in_terminal = surface == Surface.TERMINAL
    if secrets := values_text({kind: found.replaced.get(kind, 0) for kind in BY_DEFAULT}):
        how = "give --redact none" if in_terminal else "tick “Redact nothing in this file”"
        yield f"Placeholders take the place of {secrets}. To keep a file as it is, {how}."
    yield from left_unredacted(found, surface)


def left_unredacted(found: Redactions, surface: Surface) -> Iterator[str]:
    in_terminal = surface == Surface.TERMINAL
    if found.personal:
        kinds = sorted(found.personal)
        held = listed(
            f"{NOUNS[each][1]} in {counted(found.personal[each], 'row')}" for each in kinds
        )
        how = (
            f"give --redact {','.join(kinds)}, or run `answerkey redact` once they are imported"
            if in_terminal
            else f"choose {listed(kinds)} under Redact, or use the Files page once they are imported"
        )
        yield f"Personal data is not redacted: {held}. To redact it, {how}."
    if found.stored_before:
        how = "run `answerkey redact`" if in_terminal else "use Redact on the Files page"
        yield (
            f"The task already had {counted(found.stored_before, 'item')} of this file with such "
            f"values in them, and an import changes no item. To replace those, {how}."
        )

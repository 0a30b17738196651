"""Phrases that messages, pages and cards share."""

import difflib
import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from math import floor, log10

PLACEHOLDER = re.compile(r"(\[[A-Z0-9_]{1,30}_[0-9a-f]{8}\])")  # stands for a redacted value
_UNITS = {"day": 86_400, "hour": 3600, "minute": 60}  # in seconds
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def quoted(text: object, limit: int = 60) -> str:
    return '"' + shorten(str(text).replace("\n", " "), limit) + '"'


def listed(names: Iterable[object], limit: int = 8) -> str:
    shown = [str(name) for name in names]
    more = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + more


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return (
        f"${amount:,.2f}"
        if amount >= 1 or not amount
        else f"${amount:.{2 - floor(log10(amount))}f}"
    )


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no known name is close."""
    by_case = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(typed[:200].casefold(), by_case, n=1)
    return f" Did you mean {quoted(by_case[close[0]])}?" if close else ""


def marked(name: str, simulated: bool) -> str:
    """A simulated annotator or model says so wherever it shows."""
    return f"{name} (simulated)" if simulated and "simulated" not in name.lower() else name


def points(difference: float) -> str:
    return f"{100 * difference:.1f} points"


def p_value(p: float) -> str:
    return "< 0.0001" if p < 0.0001 else f"= {p:.3g}"


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def shorten(text: str, limit: int) -> str:
    return f"{text[:limit]}…" if len(text) > limit else text


def without_controls(text: str) -> str:
    """Escape sequences and direction overrides are spelled out, so that they act on no display."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def encodable(text: str) -> str:
    """Put "?" for each half of a surrogate pair, which JSON can spell but UTF-8 cannot.

    Call it where text enters. Files, arguments and the workbench's requests are refused instead.
    The length stays the same, so a span in the result holds for the original too.
    """
    return text if text.isascii() else text.encode(errors="replace").decode()


def minute(written_moment: str) -> str:
    """A `moment` as people read it."""
    return f"{day(written_moment)}, {written_moment[11:16]}"


def day(written: str) -> str:
    """A date, or the day of a `moment`, in words."""
    then = datetime.fromisoformat(written)
    return f"{then.day} {then:%B %Y}"


def ago(written_moment: str, now: float | None = None) -> str:
    """Say how long ago a `moment` was or, after a week, on which day."""
    seconds = (now or time.time()) - datetime.fromisoformat(written_moment).timestamp()
    if seconds >= 7 * _UNITS["day"]:
        return f"on {day(written_moment)}"
    unit = next((name for name, length in _UNITS.items() if seconds >= length), None)
    return f"{counted(int(seconds // _UNITS[unit]), unit)} ago" if unit else "just now"


def first_of(shown: int, total: int) -> str | None:
    """Say that a list was cut, if it was."""
    return f"These are the first {shown:,} of {total:,}." if total > shown else None

"""The one scale of colour for state, which rows, verdicts, gates and notices share."""

from typing import Literal

Tone = Literal["info", "good", "warning", "error", "quiet"]

_STATES: dict[Tone, tuple[str, ...]] = {
    "good": ("accepted", "correct", "passed", "active", "ok"),
    "info": ("waiting", "unvoted"),
    "warning": ("disputed", "contested", "undecided", "incomplete", "unreadable", "waived"),
    "error": ("wrong", "failed"),
}
_TONES = {state: tone for tone, own in _STATES.items() for state in own}


def tone_of(state: str) -> Tone:
    return _TONES.get(state, "quiet")


def tone_of_result(passes: bool | None) -> Tone:
    return "info" if passes is None else "good" if passes else "warning"

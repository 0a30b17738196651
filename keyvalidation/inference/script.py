"""What a simulated model or annotator says.

A script is a list of entries. `when` lists texts that a prompt must hold in that order, `answer`
is what the speaker means to say, and `slips` are what it may say instead. Some are `hard`.
"""

from collections.abc import Sequence
from typing import Any

from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.hashing import stable_hash

Script = Sequence[dict[str, Any]]


def scripted_answer(
    speaker: str, prompt: str, script: Script, accuracy: float, hard_accuracy: float
) -> str:
    """`accuracy` is how often the speaker says what it means. Equal prompts get equal answers."""
    entry = next((each for each in script if _holds(prompt, each["when"])), None)
    if entry is None:
        return ABSTENTION
    draw = stable_hash(speaker, entry["when"])
    if draw % 1000 < (hard_accuracy if entry.get("hard") else accuracy) * 1000:
        return str(entry["answer"])
    return str(entry["slips"][draw // 1000 % len(entry["slips"])])


def _holds(prompt: str, texts: list[str]) -> bool:
    place = 0
    for text in texts:
        if (place := prompt.find(text, place)) < 0:
            return False
        place += len(text)
    return True

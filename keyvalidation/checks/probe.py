"""Checking a check: right replies must pass it, and near misses must not."""

import re
from collections.abc import Sequence

from keyvalidation.checks.base import Check
from keyvalidation.checks.registry import AllCheck, needs_judge
from keyvalidation.checks.trivial import OF_THE_ROW, Trivial, trivial_passes
from keyvalidation.hashing import canonical
from keyvalidation.wording import quoted

_BESIDE_THE_POINT = "xq zx"
_OF_A_PLAIN_NUMBER = {"type", "value", "places", "markers", *OF_THE_ROW}


def fault_in(check: Check) -> str | None:
    """Try a check on replies that must pass and must fail, and describe its first fault."""
    parts = check.members if isinstance(check, AllCheck) else ()
    if fault := next(filter(None, (fault_in(part.check) for part in parts)), None):
        return fault
    if check.key is None and needs_judge(check.to_json()):
        return None  # the vote tries it, with a judge
    for reply in (*check.passes, *check.right_replies()):
        verdict = check.apply(reply)
        if verdict.verdict != "correct" and not (verdict.undecided and check.key is None):
            return f"{quoted(reply)} should pass, but {verdict.reason}"
    for reply in (*check.fails, *check.near_misses(), ""):
        if check.apply(reply).verdict == "correct":
            return f"{quoted(reply)} should fail, but passes"
    is_unguarded = check.type == "regex" and not check.fails
    if is_unguarded and check.apply(_BESIDE_THE_POINT).verdict == "correct":
        return "even nonsense passes"
    return None


class Prober:
    """Probes many checks, with `others` as the source of another row's key.

    Of number checks that differ only in their question and in digits from 1 to 9, the first gets the
    whole probe, and the rest only their own key, unless that is nothing but digits.
    """

    def __init__(self, others: Sequence[Check]) -> None:
        self._others = others
        self._faults: dict[str, str | None] = {}
        self._sound_shapes: set[str] = set()

    def probe(self, check: Check, asked: Sequence[str]) -> tuple[str | None, dict[Trivial, str]]:
        """The check's fault, and the trivial candidates that pass it."""
        fields, shape = check.to_json(), None
        if check.type == "number" and fields.keys() <= _OF_A_PLAIN_NUMBER:
            shape = re.sub("[1-9]", "1", canonical(fields | dict.fromkeys(OF_THE_ROW)))
            if shape in self._sound_shapes and (
                (check.key or "").isdecimal()
                or check.apply(f"ANSWER: {check.key}").verdict == "correct"
            ):
                return None, {}
        if (name := canonical(fields)) not in self._faults:
            self._faults[name] = fault_in(check)
        passed = trivial_passes(check, asked, self._others)
        if shape and not (self._faults[name] or passed):
            self._sound_shapes.add(shape)
        return self._faults[name], passed

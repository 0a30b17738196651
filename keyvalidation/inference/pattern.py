"""Telling from the pattern of a model's failures whether they are about their rows or about all.

A provider's words cannot be relied on for that. So a refusal counts as its row's result only once
the model has answered a call that began after it. If no row shows that, a trial question does.
That is too small a call to vouch for a long streak of rejections, as when credit is nearly gone.
Nor does it show that the model can see: only an answer to a request with attachments does.

After ten failures in a row the model is asked the trial question, and stops if that fails too. Ten
new rejections in a row are failed calls even if it is answered. So are ten or more blocked prompts
or empty replies, where none was answered.
"""

from bisect import bisect, insort
from collections import defaultdict
from dataclasses import dataclass, field

from keyvalidation.inference.completion import CallFailed, Completion, Doubted, Fatal
from keyvalidation.inference.stored import ReplyKey

_STREAK = 10  # failures with no answer between them
_ADVICE = {
    "too long": "See that max_tokens leaves room in the context",
    "filtered": "See to the system prompt, or the provider's filter",
}
_ON_A_STREAK = "Check the account's credit and limits, and start again"
_UNSEEN = "it rejected the requests with images or PDFs, and has answered none"
_IF_UNSEEN = "It may not see images. Choose another model, or set vision = false for this one"
Outcome = Completion | Exception


@dataclass
class FailurePattern:
    """One model's calls in one sweep, numbered in the order in which they began."""

    takes_trial: bool  # an application does not, since it may answer only its own sort of question
    has_answered: bool  # some row, now or before
    has_seen: bool = False  # it has answered a request with attachments, now or before
    with_files: set[ReplyKey] = field(default_factory=set)  # of the rejected requests
    first_rejected: dict[ReplyKey, int] = field(default_factory=dict)  # by which call
    _rows_answered: list[int] = field(default_factory=list)  # by which calls, in order
    _streak: list[Outcome] = field(default_factory=list)
    _latest_answered: int = 0
    # The refusals and empty replies that wait, each with the last call begun by the time it came.
    _held: dict[ReplyKey, tuple[Completion, int]] = field(default_factory=dict)

    def note_answer(self, number: int, is_trial: bool) -> None:
        self._streak.clear()
        self._latest_answered = max(self._latest_answered, number)
        if not is_trial:
            self.has_answered = True
            insort(self._rows_answered, number)

    def note_failure(self, outcome: Outcome) -> None:
        self._streak.append(outcome)

    def hold(self, key: ReplyKey, refusal: Completion, latest: int) -> None:
        self._held[key] = (refusal, latest)

    def wants_trial(self, is_idle: bool) -> bool:
        """Whether to ask the trial question before any further row."""
        if not self.takes_trial:
            return False
        if len(self._streak) >= _STREAK:
            return True
        return is_idle and not all(self._is_shown(*each) for each in self._held.values())

    def lost_in_a_row(self) -> Fatal | None:
        """Calls that may be charged for nothing stop the model, even if it could answer a trial."""
        last = self._streak[-_STREAK:]
        lost = [each for each in last if isinstance(each, CallFailed) and each.cost is None]
        if not self.takes_trial or len(lost) < _STREAK:
            return None
        return Fatal(f"{_STREAK} calls in a row were lost, so no more were made: {lost[-1]}")

    def release(self, is_idle: bool, stopped_by: CallFailed | None) -> dict[ReplyKey, Outcome]:
        """Return the held refusals that have proved to be results, or to be failed calls."""
        is_over = is_idle and (stopped_by is not None or not self.wants_trial(is_idle))
        if not (self.has_answered or is_over):
            return {}
        is_every_row = not self.has_answered and len(self._held) >= _STREAK
        unseen = self._rejected_unseen() if is_over else {}
        found = self._rejected_in_streaks() if is_over else {}
        for key, (reply, latest) in self._held.items():
            if key in unseen:
                found[key] = unseen[key]
            elif is_every_row:
                found[key] = CallFailed(_explained("no row was answered", reply))
            elif key in found or (reply.ending == "rejected" and not is_over):
                continue  # a streak shows only once every call has ended
            elif self._is_shown(reply, latest):
                found[key] = reply
            elif is_over:
                is_own = self.has_answered and not stopped_by
                found[key] = reply if is_own else stopped_by or CallFailed(reply.refusal)
        for key in found:
            del self._held[key]
        return found

    def _rejected_unseen(self) -> dict[ReplyKey, Outcome]:
        """Fail the rejected requests with attachments, however few, unless the model has seen one."""
        return {
            key: CallFailed(f"{_explained(_UNSEEN, reply).rstrip('.')}. {_IF_UNSEEN}")
            for key, (reply, _) in self._held.items()
            if reply.ending == "rejected" and key in self.with_files and not self.has_seen
        }

    def _rejected_in_streaks(self) -> dict[ReplyKey, Outcome]:
        """Fail the long streaks. One that answers have followed is believed if it comes again."""
        streaks: dict[int, list[ReplyKey]] = defaultdict(list)  # by the answers before them
        for key, (reply, _) in self._held.items():
            if reply.ending == "rejected":
                streaks[bisect(self._rows_answered, self.first_rejected[key])].append(key)
        found: dict[ReplyKey, Outcome] = {}
        for keys in (each for each in streaks.values() if len(each) >= _STREAK):
            finding = f"{len(keys):,} rows in a row were rejected, so the rows may not be at fault"
            soonest = min(self._held[key][1] for key in keys)
            is_followed = max(self._rows_answered, default=0) > soonest
            for key in keys:
                reply = self._held[key][0]
                said = f"{_explained(finding, reply).rstrip('.')}. {_ON_A_STREAK}"
                found[key] = Doubted(said, reply) if is_followed else CallFailed(said)
        return found

    def _is_shown(self, reply: Completion, latest: int) -> bool:
        """Where the provider blames the prompt in words that are known, any answer is enough."""
        return self._latest_answered > latest or (self.has_answered and reply.ending in _ADVICE)


def failed_trial(outcome: Outcome) -> Fatal:
    return Fatal(_explained("a trial question failed too, so the rows are not at fault", outcome))


def _explained(finding: str, outcome: Outcome) -> str:
    if isinstance(outcome, Exception):
        return f"{finding}: {outcome}"
    advice = _ADVICE.get(outcome.ending)
    return f"{finding}: {outcome.refusal}" + (f". {advice}" if advice else "")

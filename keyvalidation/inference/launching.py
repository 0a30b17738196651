"""Starting a sweep's calls, within its cost cap, and collecting their outcomes."""

import queue
import threading
import time
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from keyvalidation.inference.cap import Budget, is_metered, is_overrun
from keyvalidation.inference.completion import BLOCKED, CallFailed, Completion, NotAsked, Outgrown
from keyvalidation.inference.lanes import Flight, Lane
from keyvalidation.inference.pattern import Outcome
from keyvalidation.inference.progress import Progress
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.stored import ReplyKey
from keyvalidation.inference.withholding import Withholder

ERASED = "its item was erased"
_CAPPED = "the cost cap was reached; raise it to go on"
_CUT_OFF = "the cost cap cut off its reply, which was paid for; raise the cap, or that will recur"


class Result(NamedTuple):
    lane: Lane
    key: ReplyKey
    outcome: Outcome


@dataclass
class Launcher:
    """Only the sweep's own thread uses it. Each call has a thread, which reports to `_ended`."""

    lanes: list[Lane]
    budget: Budget | None
    withholder: Withholder
    progress: Progress
    _ended: queue.SimpleQueue[tuple[Lane, Flight, Outcome]] = field(
        default_factory=queue.SimpleQueue
    )

    def launch(self, erased: Container[str]) -> None:
        """Start every call that can start.

        Under a cap the models take turns, so that the money finishes rows and not one model.
        """
        for lanes in [self.lanes] if self.budget else ([lane] for lane in self.lanes):
            while due := [(lane, call) for lane in lanes if (call := lane.next_up())]:
                lane, (key, request) = min(due, key=lambda each: each[0].started)
                refusal = NotAsked(ERASED) if request.subject in erased else lane.stopped_by
                if not self._begin(lane, key, request, refusal):
                    return

    def collect(self, seconds: float) -> list[Result]:
        """Return the outcomes that are final, after waiting at most so long for a call to end."""
        ended, results = [], list[Result]()
        with suppress(queue.Empty):
            ended.append(self._ended.get(timeout=seconds))
            while True:
                ended.append(self._ended.get_nowait())
        for lane, flight, outcome in ended:
            if not lane.responder.immediate:
                self._charge(lane, flight, outcome)
            final = lane.end(flight, self._showable(outcome, flight.request))
            results += (Result(lane, *each) for each in final.items())
        for lane in self.lanes:
            results += (Result(lane, *each) for each in lane.released().items())
        for lane, _, outcome in results:
            if isinstance(outcome, Completion) and not lane.responder.immediate:
                self.progress.calls += 1
                if outcome.ending == "rejected":
                    self.progress.rejections[lane.responder.identity.shown, outcome.refusal] += 1
        return results

    def _begin(
        self, lane: Lane, key: ReplyKey | None, request: ModelRequest, refusal: CallFailed | None
    ) -> bool:
        """Return False if the call must wait for money that calls in flight may give back."""
        reservation = None
        if self.budget and is_metered(lane.responder) and not refusal:
            reservation = self.budget.reserve(lane.responder, request, lane.outgrown.get(key, 0))
            if reservation:
                request = replace(request, is_capped=True, reply_limit=reservation.reply_limit)
            elif self.budget.is_waiting:
                return False
            else:
                refusal = lane.stopped_by = NotAsked(_CAPPED)
                self.progress.is_capped = True
        if refusal and str(refusal) == _CAPPED and key and key in lane.outgrown:
            refusal = Outgrown(_CUT_OFF)
        flight = lane.begin(key, request, reservation)
        if refusal:
            self._ended.put((lane, flight, refusal))
        elif lane.responder.immediate:
            self._call(lane, flight)
        else:
            # Daemons, so that Ctrl-C does not wait for a call that hangs.
            arguments = (lane, flight, lane.delay(flight))
            threading.Thread(target=self._call, args=arguments, daemon=True).start()
        return True

    def _call(self, lane: Lane, flight: Flight, delay: float = 0) -> None:
        if delay:
            time.sleep(delay)
        outcome: Outcome
        try:
            outcome = lane.respond(flight.request)
        except Exception as error:  # the sweep waits for a result, so there must always be one
            outcome = error
        self._ended.put((lane, flight, outcome))

    def _charge(self, lane: Lane, flight: Flight, outcome: Outcome) -> None:
        cost = outcome.cost if isinstance(outcome, Completion | CallFailed) else None
        self.progress.spent += cost or 0
        if not (self.budget and (reservation := flight.reservation)):
            return
        written = outcome.output_tokens if isinstance(outcome, Completion) else None
        self.budget.settle(reservation, cost, written)
        if cost is None:
            self.progress.assumed += reservation.amount
            self.progress.unmetered[lane.responder.identity.shown] += 1
        elif is_overrun(reservation, cost):
            self.progress.overruns[lane.responder.identity.shown] += 1

    def _showable(self, outcome: Outcome, request: ModelRequest) -> Outcome:
        if isinstance(outcome, Exception):
            return self.withholder.showable(outcome, request)
        if outcome.ending not in BLOCKED or not outcome.response:
            return outcome
        said = self.withholder.showable(CallFailed(outcome.refusal), request)
        return replace(outcome, response={"error": str(said)})

"""What a sweep will cost, and stopping it before it costs more than it may."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from keyvalidation.content.types import Prompt
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.responders import ModelRequest, Responder
from keyvalidation.inference.stored import ReplyKey, with_stored
from keyvalidation.store.project import Project

Work = Sequence[tuple[Responder, Iterable[ModelRequest]]]


@dataclass(frozen=True)
class Forecast:
    """`cost` is an estimate, and None if a price is unknown. `prompt` is one that would be sent."""

    calls: int
    stored: int
    cost: float | None
    prompt: Prompt | None
    judge_calls: int = 0  # of the calls. It is the most that there can be


def forecast(project: Project, work: Work, hidden: Container[str]) -> Forecast:
    """The prompt that is shown is the first whose row is not `hidden`."""
    calls, stored, prompt = 0, 0, None
    cost: float | None = 0.0
    for responder, requests in work:
        seen: set[ReplyKey] = set()
        for request, key, reply in with_stored(project, responder, requests):
            if not prompt and request.row not in hidden:
                prompt = responder.prompt(request)
            if key in seen:
                continue
            seen.add(key)
            if reply or responder.immediate:
                stored += 1
            else:
                calls, each = calls + 1, responder.estimate(request)
                cost = None if cost is None or each is None else cost + each
    return Forecast(calls, stored, cost, prompt)


class Budget:
    """A call starts only if the money left covers it and every call in flight.

    A call is reckoned at the dearest of its model's so far, or at its estimate if that is more.
    """

    def __init__(self, cap: float, responders: Iterable[Responder]) -> None:
        if not cap >= 0:
            raise AnswerkeyError(
                "The cost cap is an amount of US dollars, such as 2.50.",
                code="out_of_range",
                option="max-cost",
            )
        for responder in responders:
            if not responder.immediate and responder.estimate(ModelRequest("", [])) is None:
                raise AnswerkeyError(
                    f"The cost cap cannot be kept, because {responder.identity.name} has no known price. "
                    "Give it one, or leave out the cap.",
                    code="unknown_price",
                    option="max-cost",
                )
        self.cap, self._committed = cap, 0.0
        self._dearest: dict[Responder, float] = {}
        self._tried: set[Responder] = set()
        self._shortfall = 1.0  # the most that any model's first call has cost, over its estimate

    def is_untried(self, responder: Responder) -> bool:
        return not responder.immediate and responder not in self._tried

    def knows(self, responder: Responder) -> bool:
        """Whether a reply has shown what the model really costs. Until then it gets one call at a time."""
        return responder in self._dearest

    def reserve(self, responder: Responder, request: ModelRequest) -> float | None:
        amount = max(self._dearest.get(responder, 0), responder.estimate(request) or 0)
        amount *= 1 if self.knows(responder) else self._shortfall
        if self._committed + amount > self.cap + 1e-12:
            return None
        self._committed += amount
        return amount

    def settle(self, responder: Responder, reserved: float, cost: float | None) -> None:
        """A reply with no usage figures is charged what was reserved for it."""
        charged = reserved if cost is None else cost
        self._committed += charged - reserved
        self._tried.add(responder)
        if reserved and not self.knows(responder):
            self._shortfall *= max(charged / reserved, 1)
        if charged or not reserved:  # a failed call shows nothing about the price
            self._dearest[responder] = max(self._dearest.get(responder, 0), charged)

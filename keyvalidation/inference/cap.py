"""The cost cap: no attempt starts unless the money that is left covers the worst that it can cost."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.responders import LiveModel, ModelRequest, Responder

# These are numbers of tokens in a reply.
_FIRST_LIMIT = 32_768  # for a model that has no known limit of its own
_ROOMY = 4096
_FEWEST = 16  # OpenAI's Responses API takes no lower limit


@dataclass(frozen=True, eq=False)
class Reservation:
    """Money that is set aside for one attempt. It is enough only if the `reply_limit` is sent."""

    responder: Responder
    amount: float
    reply_limit: int | None


@dataclass
class _Replies:
    """What one model's replies have shown."""

    count: int = 0
    tokens: int = 0
    longest: int = 0
    overrun: float = 0  # the dearest that cost more than its worst case


class Budget:
    """Calls wait for one another's money, since most cost far less than their worst case.

    If the money would not cover a call even alone, its reply is limited to what the money buys.
    """

    def __init__(self, cap: float, responders: Iterable[Responder]) -> None:
        if not cap >= 0:
            raise AnswerkeyError(
                "The cost cap is an amount of US dollars, such as 2.50.",
                code="out_of_range",
                option="max-cost",
            )
        called = [each for each in responders if not each.immediate]
        # What an application spends cannot be seen, so the cap is for the models beside it.
        for responder in [each for each in called if is_metered(each)] or called:
            if responder.worst_case(ModelRequest("", [])) is None:
                fix = "Give it one, or leave" if is_metered(responder) else "Leave"
                raise AnswerkeyError(
                    f"The cost cap cannot be kept, because {responder.identity.name} has no known "
                    f"price. {fix} out the cap.",
                    code="unknown_price",
                    option="max-cost",
                )
        self._left = cap
        self._open: set[Reservation] = set()
        self._replies: dict[Responder, _Replies] = defaultdict(_Replies)

    @property
    def is_waiting(self) -> bool:
        """Whether some money is set aside, and may come back."""
        return bool(self._open)

    def reserve(
        self, responder: Responder, request: ModelRequest, outgrew: int = 0
    ) -> Reservation | None:
        """Set money aside, if there is enough. `outgrew` is a limit that this request has reached."""
        worst, seen = responder.worst_case(request), self._replies[responder]
        assert worst is not None
        free = self._left - sum(each.amount for each in self._open)
        tokens = worst.reply_tokens or max(_FIRST_LIMIT, 4 * outgrew, 2 * seen.longest)
        limit = tokens if worst.per_token and not worst.reply_tokens else None
        amount = max(worst.of(tokens), seen.overrun)
        if amount > max(free, 0):
            if self._open or seen.overrun or not worst.per_token:
                return None
            affordable = int((free - worst.prompt) / worst.per_token)
            usual = seen.tokens / max(seen.count, 1)
            if affordable < max(worst.thinking_tokens + _FEWEST, 2 * outgrew, usual):
                return None
            # Half is kept back where that leaves room, since a lost reply uses up its reservation.
            roomy = max(worst.thinking_tokens + _ROOMY, 4 * outgrew, 4 * seen.longest)
            limit = max(affordable // 2, min(affordable, roomy))
            amount = worst.of(limit)
        self._open.add(reservation := Reservation(responder, amount, limit))
        return reservation

    def settle(self, reservation: Reservation, cost: float | None, written: int | None) -> None:
        """Charge an attempt. One whose cost is not known is charged all that was set aside."""
        self._open.remove(reservation)
        self._left -= reservation.amount if cost is None else cost
        seen = self._replies[reservation.responder]
        if written:
            seen.count, seen.tokens = seen.count + 1, seen.tokens + written
            seen.longest = max(seen.longest, written)
        if is_overrun(reservation, cost):
            seen.overrun = max(seen.overrun, cost or 0)


def is_metered(responder: Responder) -> bool:
    return isinstance(responder, LiveModel)


def is_overrun(reservation: Reservation, cost: float | None) -> bool:
    """A server may ignore the limit, add to the prompt, or charge for more than tokens."""
    return (cost or 0) > reservation.amount * (1 + 1e-9)

"""The cost cap: no attempt starts unless the money that is left covers the worst that it can cost.

The worst case is a token for each byte of the prompt, and the longest reply that the model can
write. An attempt that times out, is dropped, gets a server error or reports no usage counts at
that. Only these are taken to be free: a server that cannot be reached, 503, 529, and any 4xx but
408.

One attempt takes at most an eighth of the money that is left, unless its reply is likely to need
more. So a small cap finishes a cheap run, one call at a time. A reply that the cap's limit cuts off
is asked for again with a higher one if the money allows, and is otherwise a failed call.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.prices import WorstCase, unforeseen_parameters
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import LiveModel, Responder

# These are numbers of tokens in a reply.
_FIRST_LIMIT = 32_768  # for a model that has no known limit of its own
_ROOMY = 4096
_MODEST = 256
_FEWEST = 16  # OpenAI's Responses API takes no lower limit
# A lost attempt uses up its reservation, so one takes only these shares of the money if it can.
_SHARE_OF_LEFT, _SHARE_OF_FREE = 1 / 8, 1 / 4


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

    If a call's share of the money would not cover it, its reply is limited to what that buys.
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
            if isinstance(responder, LiveModel):
                _require_foreseen(responder)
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
        seen.longest = max(seen.longest, outgrew)
        tokens = worst.reply_tokens or max(_FIRST_LIMIT, 4 * outgrew, 2 * seen.longest)
        if worst.per_token and not seen.overrun:
            if not (tokens := self._tokens_to_allow(worst, seen, free, tokens, outgrew)):
                return None
        elif max(worst.of(tokens), seen.overrun) > max(free, 0):
            return None
        limit = tokens if worst.per_token and tokens != worst.reply_tokens else None
        reservation = Reservation(responder, max(worst.of(tokens), seen.overrun), limit)
        self._open.add(reservation)
        return reservation

    def _tokens_to_allow(
        self, worst: WorstCase, seen: _Replies, free: float, most: int, outgrew: int
    ) -> int:
        """Return the length of reply to pay for, up to `most`, or 0 if the call cannot start now."""
        share = min(self._left * _SHARE_OF_LEFT, free * _SHARE_OF_FREE)
        by_share, affordable = worst.tokens_for(share), worst.tokens_for(free)
        if by_share >= min(most, max(worst.thinking_tokens + _ROOMY, 4 * seen.longest)):
            return min(most, by_share)
        usual = seen.tokens / max(seen.count, 1)
        least = max(worst.thinking_tokens + _FEWEST, 2 * outgrew, usual)
        if self._open or affordable < min(most, least):
            return 0
        wanted = max(by_share, least, worst.thinking_tokens + (4 * seen.longest or _MODEST))
        return min(most, affordable, int(wanted))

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


def budget_for(cap: float | None, responders: Iterable[Responder]) -> Budget | None:
    """Refuse a cap that cannot be kept. A forecast calls this too, so that it refuses alike."""
    return None if cap is None else Budget(cap, responders)


def _require_foreseen(live: LiveModel) -> None:
    if path := next(unforeseen_parameters(live.model.settings.parameters), None):
        raise AnswerkeyError(
            f"The cost cap cannot be kept, because the parameter {path} of {live.model.name} could "
            "make a call cost more than is set aside. Leave it out, or leave out the cap. "
            "A limit on the reply can be given as a whole number in max_tokens itself.",
            code="does_not_apply",
            option="max-cost",
        )


def is_metered(responder: Responder) -> bool:
    return isinstance(responder, LiveModel)


def is_overrun(reservation: Reservation, cost: float | None) -> bool:
    """A server may ignore the limit, add to the prompt, or charge for more than tokens."""
    return (cost or 0) > reservation.amount * (1 + 1e-9)

"""What a sweep would ask, of which servers, and at what cost.

An estimate assumes four bytes to a token and 200 tokens in a reply, and that any judges will be
asked about every new reply.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace

from keyvalidation.content.types import Prompt
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.inference.stored import ReplyKey, with_stored
from keyvalidation.store.project import Project

Work = Sequence[tuple[Responder, Iterable[ModelRequest]]]


@dataclass(frozen=True)
class Destination:
    model: str
    server: str


@dataclass(frozen=True)
class Forecast:
    """`cost` is an estimate, and None if a price is unknown. `prompt` is one that would be sent."""

    calls: int
    stored: int
    cost: float | None
    prompt: Prompt | None
    judge_calls: int = 0  # of the calls. It is the most that there can be
    servers: tuple[Destination, ...] = ()  # that would be sent rows
    unpriced: tuple[str, ...] = ()  # the models that make the cost unknown

    def plus(self, more: "Forecast", by_judges: bool = False) -> "Forecast":
        """Add the calls of a sweep that would follow this one."""
        return replace(
            self,
            calls=self.calls + more.calls,
            stored=self.stored + (0 if by_judges else more.stored),
            cost=None if self.cost is None or more.cost is None else self.cost + more.cost,
            prompt=self.prompt or (None if by_judges else more.prompt),
            judge_calls=self.judge_calls + (more.calls if by_judges else 0),
            servers=tuple(dict.fromkeys(self.servers + more.servers)),
            unpriced=tuple(dict.fromkeys(self.unpriced + more.unpriced)),
        )


def forecast(project: Project, work: Work, hidden: Container[str]) -> Forecast:
    """The prompt that is shown is the first whose row is not `hidden`."""
    calls, stored, prompt = 0, 0, None
    cost: float | None = 0.0
    asked: dict[Responder, None] = {}
    unpriced: dict[str, None] = {}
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
                if request.attachments:
                    responder.require_sight()
                calls, each = calls + 1, responder.estimate(request)
                cost = None if cost is None or each is None else cost + each
                asked[responder] = None
                if each is None:
                    unpriced[responder.identity.shown] = None
    servers = (Destination(each.identity.shown, at) for each in asked if (at := each.server()))
    return Forecast(calls, stored, cost, prompt, servers=tuple(servers), unpriced=tuple(unpriced))

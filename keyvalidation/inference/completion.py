"""What a call gives back."""

from dataclasses import dataclass
from typing import Any, Literal

# With the last four, the provider will not answer the prompt. "rejected" is for any other reason.
Ending = Literal[
    "complete", "cut off", "refused", "empty", "twice empty", "filtered", "too long", "rejected"
]
BLOCKED: tuple[Ending, ...] = ("twice empty", "filtered", "too long", "rejected")
UNANSWERED = ("empty", *BLOCKED)
EMPTY = "its reply was empty; start it again to ask for it"


def why_blocked(ending: str) -> str:
    return f"the {'reply' if ending == 'twice empty' else 'prompt'} was {ending}"


@dataclass(frozen=True, slots=True)
class Completion:
    """A figure that is not known is None, never 0."""

    text: str
    ending: Ending
    response: dict[str, Any] | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None  # of the input
    cost: float | None = None
    seconds: float | None = None
    is_stored: bool = False  # by a worker, which sends back only the figures

    @property
    def is_answer(self) -> bool:
        return self.ending not in UNANSWERED

    @property
    def refusal(self) -> str:
        """What the provider said in place of an answer."""
        return str((self.response or {}).get("error") or "the reply was empty")


class CallFailed(Exception):
    """This call gave no reply. Its message holds no API key.

    `cost` is None where the provider may have charged for the call, but did not say how much.
    """

    def __init__(self, message: str, cost: float | None = 0.0) -> None:
        super().__init__(message)
        self.cost = cost


class NotAsked(CallFailed):
    """No call was made, so this says nothing about the model or its provider."""


class Transient(CallFailed):
    """Trying again may help."""

    def __init__(
        self,
        message: str,
        cost: float | None = 0.0,
        retry_after: float | None = None,
        unreachable: bool = False,
        timed_out: bool = False,
    ) -> None:
        super().__init__(message, cost)
        self.retry_after = retry_after
        self.unreachable = unreachable
        self.timed_out = timed_out

    def is_final(self, attempts: int, retries: int) -> bool:
        """A gateway that has given up on a slow model is likely to do so again, so it gets one retry."""
        return attempts > (min(retries, 1) if self.timed_out else retries)


class Outgrown(CallFailed):
    """The reply was cut off by the limit that the cost cap put on it, and so is not the model's own."""


class Blocked(CallFailed):
    """The provider did not take this prompt."""

    def __init__(self, message: str, ending: Ending) -> None:
        super().__init__(message)
        self.ending = ending

    def as_reply(self, seconds: float) -> Completion:
        return Completion("", self.ending, {"error": str(self)}, cost=0.0, seconds=seconds)


class Doubted(CallFailed):
    """A rejection that fails its call this time. It is stored, so that the next one is believed."""

    def __init__(self, message: str, reply: Completion) -> None:
        super().__init__(message)
        self.reply = reply


class SchemaRefused(CallFailed):
    """The request had a schema for its reply, and the provider would not take it."""


class Fatal(CallFailed):
    """No call to this model can work until a setting changes."""

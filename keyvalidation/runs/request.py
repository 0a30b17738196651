"""What a run is asked to do, apart from its candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from keyvalidation.inference.responders import Responder
from keyvalidation.intake.reading import InputFile
from keyvalidation.splits import DEV


@dataclass(frozen=True)
class RunRequest:
    """`reason` serves a second use of the held-out rows, and a waiver for scoring a voter."""

    split: str = DEV
    repeats: int = 1
    waive_voter: bool = False
    reason: str | None = None
    limit: int | None = None  # only this many rows, drawn at random, for a quick try
    max_cost: float | None = None
    primary: str | None = None
    judges: Sequence[Responder] = ()  # in place of the version's own, or the project's default
    waive_family: bool = False
    max_length: int | None = None  # of what a judge sees of a reply
    markers: Sequence[str] = ()  # where the candidates' own output format has the answer
    fresh: bool = False  # no stored reply is used again
    verdicts: InputFile | None = None  # that judges gave elsewhere, in place of calls to them
    server: Mapping[str, str | None] = field(default_factory=dict)  # that the command names

"""Getting a model's replies to prompts that belong to no run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlmodel import Session

from keyvalidation.datasets.erased import refuse_erased_rows
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.inference.budget import Forecast, forecast
from keyvalidation.inference.cap import Budget
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.inference.stored import StoredReply, with_stored
from keyvalidation.inference.sweep import Answered, sweep
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project

CUT_OFF = "cut off"
_WRITTEN = ("complete", CUT_OFF)


@dataclass
class Asker:
    project: Project
    dataset: FrozenVersion
    subjects: Mapping[str, str]  # of each row
    watch: OnProgress | None = None
    budget: Budget | None = None
    progress: Progress = field(default_factory=lambda: Progress(0))

    def replies(self, model: Responder, requests: Sequence[ModelRequest]) -> dict[str, StoredReply]:
        """Return the replies by row. A failed call, an empty reply and a refusal have no entry."""
        found: dict[str, StoredReply] = {}
        filed = [replace(each, subject=self.subjects[each.row]) for each in requests]

        def keep(_: Session, answered: list[Answered]) -> None:
            for each in answered:
                if (reply := each.reply) and reply.text.strip() and reply.ending in _WRITTEN:
                    found[each.request.row] = reply

        refuse_erased_rows(self.project, self.dataset, DEV)
        done = sweep(self.project, [(model, filed)], len(filed), keep, self.watch, self.budget)
        self.progress.add(done)
        return found

    def written(self, model: Responder, instructions: dict[str, str]) -> dict[str, StoredReply]:
        return self.replies(model, [ModelRequest.of_text(*each) for each in instructions.items()])


@dataclass
class Forecaster(Asker):
    """Counts the calls that an `Asker` would make. A prompt stands in for a reply that is not stored."""

    planned: Forecast = field(default_factory=lambda: Forecast(0, 0, 0.0, None))

    def replies(self, model: Responder, requests: Sequence[ModelRequest]) -> dict[str, StoredReply]:
        self.planned = self.planned.plus(forecast(self.project, [(model, requests)], hidden=()))
        return {
            request.row: stored or StoredReply(0, str(request.prompt[-1]["content"]), "complete")
            for request, _, stored in with_stored(self.project, model, requests)
        }

"""Getting a model's replies to prompts that belong to no run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlmodel import Session

from keyvalidation.store.project import Project
from keyvalidation.sweeps.engine import Answered, Progress, Watch, sweep
from keyvalidation.sweeps.money import Budget
from keyvalidation.sweeps.responders import Ask, Responder


@dataclass
class Asker:
    project: Project
    subjects: Mapping[str, str]  # of each row
    watch: Watch | None = None
    budget: Budget | None = None
    progress: Progress = field(default_factory=lambda: Progress(0))

    def replies(self, model: Responder, asks: Sequence[Ask]) -> dict[str, str]:
        """By each ask's row. A failed call has no entry."""
        found: dict[str, str] = {}
        filed = [replace(each, subject=self.subjects[each.row]) for each in asks]

        def keep(_: Session, answered: list[Answered]) -> None:
            found.update((each.ask.row, each.reply.text) for each in answered if each.reply)

        self.progress.add(
            sweep(self.project, [(model, filed)], len(asks), keep, self.watch, self.budget)
        )
        return found

    def written(self, model: Responder, instructions: dict[str, str]) -> dict[str, str]:
        asks = [
            Ask(name, [{"role": "user", "content": text}], content={"input": text})
            for name, text in instructions.items()
        ]
        return self.replies(model, asks)

"""Asking the voters again without a row's images and PDFs, to find the rows that do not need them.

It changes no row. Its replies are stored like any others, so asking again costs nothing.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlmodel import Session

from keyvalidation.checks import check_reply
from keyvalidation.checks.registry import needs_judge
from keyvalidation.content.parts import ATTACHMENTS, FILE_LEFT_OUT, IMAGE_LEFT_OUT, with_marks_as
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.budget import Work
from keyvalidation.inference.cap import Budget
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.inference.sweep import Answered, sweep
from keyvalidation.store.project import Project
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.held_out import held_out_items
from keyvalidation.validation.casting import model_request, settled_rows

_LEFT_OUT = {"image": IMAGE_LEFT_OUT, "document": FILE_LEFT_OUT}


@dataclass(frozen=True)
class WithoutImages:
    """A row is `answerable` if two voters gave its key all the same."""

    rows: int
    answerable: int
    ids: list[str]  # of those, but for any that are held out
    correct: dict[str, int]  # by voter


class RowsWithoutImages:
    """The settled rows that have attachments, and whose replies the rules can score."""

    def __init__(self, project: Project, task_name: str, voters: Sequence[Responder]) -> None:
        self._project, self._voters = project, voters
        self._requests, self._checks = list[ModelRequest](), {}
        with read_task(project, task_name) as (session, task):
            if task.criteria or any(each.immediate for each in voters):
                raise _refusal("needs keys, and models that can be called")
            held_out, self._hidden = held_out_items(session, task.id), set[str]()
            for each in (
                one for one in settled_rows(session, task) if ATTACHMENTS in one.item.content
            ):
                if not needs_judge(check := task.check(each.item, each.row.key or "").to_json()):
                    self._requests.append(_unseeing(model_request(task, each.item)))
                    self._checks[each.item.name] = check
                    self._hidden |= {each.item.name} if each.item.id in held_out else set()
        if not self._requests:
            raise _refusal(
                f"needs settled rows with a key and an image or a PDF, and {task.name} has none"
            )

    @property
    def work(self) -> Work:
        return [(each, self._requests) for each in self._voters]

    def ask(
        self, watch: OnProgress | None, budget: Budget | None
    ) -> tuple[WithoutImages, Progress]:
        by_row, by_voter = Counter[str](), {each.identity.shown: 0 for each in self._voters}

        def is_correct(each: Answered) -> bool:
            check = self._checks[each.request.row]
            return bool(each.reply and check_reply(check, each.reply.text).verdict == "correct")

        def keep(_: Session, answered: list[Answered]) -> None:
            for each in (each for each in answered if each.reading):
                by_row[each.request.row] += 1
                by_voter[each.responder.identity.shown] += 1

        total = len(self._requests) * len(self._voters)
        progress = sweep(self._project, self.work, total, keep, watch, budget, read=is_correct)
        found = {name for name, count in by_row.items() if count >= 2}
        shown = sorted(found - self._hidden)
        return WithoutImages(len(self._requests), len(found), shown, by_voter), progress


def _unseeing(request: ModelRequest) -> ModelRequest:
    prompt = with_marks_as(request.prompt, request.attached, lambda each: _LEFT_OUT[each.kind])
    return replace(request, prompt=prompt, attachments=())


def _refusal(needs: str) -> AnswerkeyError:
    message = f"A vote without images {needs}. Leave it out."
    return AnswerkeyError(message, code="does_not_apply", option="without-images")

"""Saves that arrive while another is being stored, which then share one transaction.

Much of a transaction's cost is the same however many labels it holds. So the busier the app is,
the less each label costs.
"""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from keyvalidation.errors import AnswerkeyError
from keyvalidation.labeling.queue.saving import Receipts, Save, save_labels, save_together
from keyvalidation.store.database import Unavailable
from keyvalidation.store.project import Project


@dataclass(frozen=True)
class _Request:
    project: Project
    saves: Sequence[Save]
    outcome: Future[Receipts | None] = field(default_factory=Future)  # None: it must go alone


@dataclass
class _Line:
    waiting: deque[_Request] = field(default_factory=deque)
    turn: threading.Lock = field(default_factory=threading.Lock)


class SaveLines:
    """Batches concurrent saves, for each task."""

    def __init__(self) -> None:
        self._lines = WeakValueDictionary[str, _Line]()

    def save(self, project: Project, task_name: str, saves: Sequence[Save]) -> Receipts:
        """As `save_labels`. It returns only once these labels are committed."""
        line = self._lines.setdefault(task_name, _Line())
        line.waiting.append(request := _Request(project, saves))
        with line.turn:
            if not request.outcome.done():
                _store(task_name, [line.waiting.popleft() for _ in range(len(line.waiting))])
        return request.outcome.result() or save_labels(project, task_name, saves)


def _store(task_name: str, requests: list[_Request]) -> None:
    requests.sort(key=lambda each: each.project.handle or "")  # the same order in every process
    results: Sequence[Receipts | None] = [None] * len(requests)
    try:
        results = save_together(task_name, [(each.project, each.saves) for each in requests])
    except Unavailable as error:
        for each in requests:
            each.outcome.set_exception(error)
    except AnswerkeyError:
        pass  # one person's refusal must not become the others'
    finally:
        for each, result in zip(requests, results, strict=True):
            if not each.outcome.done():
                each.outcome.set_result(result)

"""What a writing transaction keeps to itself.

PostgreSQL takes these as advisory locks, in the order given, so that transactions which name
different things go on side by side. SQLite has one writer at a time, whatever is named.

Some changes are made in one step, which takes seconds once it touches hundreds of thousands of
rows: storing a sample, starting a round, importing labels, undoing an import, and ranking the keys
after a vote.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lock:
    name: str
    is_shared: bool = False


Locks = tuple[Lock, ...]
_IN_THE_PROJECT = Lock("project", is_shared=True)

WHOLE_PROJECT: Locks = (Lock("project"),)
# Storing a reply waits only for an erasure, which must see every reply about its items.
ERASING: Locks = (*WHOLE_PROJECT, Lock("erasure"))
REPLIES: Locks = (Lock("erasure", is_shared=True),)
CALLS: Locks = (Lock("calls"),)  # who has claimed each, and those handed to workers
JOBS: Locks = (_IN_THE_PROJECT, Lock("jobs"))
NEW_PEOPLE: Locks = (Lock("people"),)


def whole_task(name: str) -> Locks:
    return (*shared_task_lock(name), Lock(f"queue {name}"))


def shared_task_lock(name: str) -> Locks:
    """For work on a task that neither reads nor changes where its rows stand."""
    return (_IN_THE_PROJECT, Lock(f"task {name}"))


def as_annotator(name: str) -> Locks:
    """Annotators share the task, and lock the rows that they touch."""
    return (_IN_THE_PROJECT, Lock(f"queue {name}", is_shared=True))

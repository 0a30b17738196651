"""Permission to read held-out rows. tests/tasks/test_door.py lists the modules that may use each sort."""

from keyvalidation.errors import AnswerkeyError
from keyvalidation.splits import HELDOUT, SPLITS
from keyvalidation.wording import quoted


class Access:
    """Only this package makes an `Access`."""


# For code that works out states, counts and scores, and gives back nothing of a single row.
UNSHOWN = Access()
# For the public API, whose caller has the folder and no ledger.
UNRECORDED = Access()


def is_held_out(split: str) -> bool:
    if split not in SPLITS:
        raise AnswerkeyError(
            f"The split {quoted(split)} should be dev or heldout.", code="unknown_value"
        )
    return split == HELDOUT


def require_access(split: str, access: Access | None) -> None:
    if is_held_out(split) and access is None:
        raise PermissionError("Held-out rows are read only with an Access from the ledger.")

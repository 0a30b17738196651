"""How far a sweep has come, and what it has cost."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Progress:
    """`calls` and `spent` are for replies that were not stored before."""

    total: int
    done: int = 0
    failed: int = 0
    unasked: int = 0  # of the failed
    calls: int = 0
    spent: float = 0.0
    assumed: float = 0.0  # what a cap has counted beside that, for the unmetered attempts
    is_capped: bool = False  # the cap has stopped some model
    errors: Counter[tuple[str, str]] = field(default_factory=Counter)  # by model and message
    rejections: Counter[tuple[str, str]] = field(default_factory=Counter)  # likewise
    # Under a cap, by model: attempts whose cost is unknown, and those dearer than their worst case.
    unmetered: Counter[str] = field(default_factory=Counter)
    overruns: Counter[str] = field(default_factory=Counter)
    # By model, the prompts whose PDFs went as images.
    as_pages: Counter[str] = field(default_factory=Counter)
    without_thinking: Counter[str] = field(default_factory=Counter)  # by model, likewise
    started: float = field(default_factory=time.monotonic)

    def add(self, later: "Progress") -> None:
        """Count in a sweep that followed this one."""
        self.failed += later.failed
        self.unasked += later.unasked
        self.calls += later.calls
        self.spent += later.spent
        self.assumed += later.assumed
        self.is_capped |= later.is_capped
        self.errors += later.errors
        self.rejections += later.rejections
        self.unmetered += later.unmetered
        self.overruns += later.overruns
        self.as_pages += later.as_pages
        self.without_thinking += later.without_thinking


OnProgress = Callable[[Progress], None]

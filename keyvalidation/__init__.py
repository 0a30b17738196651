"""answerkey's public API, described in docs/reference.md. Its modules are all private."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from keyvalidation.api.datasets import Dataset, Scores, load_dataset
    from keyvalidation.api.projects import EvalProject, EvalTask, open_project
    from keyvalidation.api.standalone import agreement, check_keys, read_as
    from keyvalidation.checks import Check, Verdict, check_reply
    from keyvalidation.datasets.frozen import FrozenRow
    from keyvalidation.errors import AnswerkeyError
    from keyvalidation.stats.estimate import Estimate

# Each is loaded on first use, since every command imports this package.
_LAZY = {
    **dict.fromkeys(["Dataset", "Scores", "load_dataset"], "keyvalidation.api.datasets"),
    **dict.fromkeys(["EvalProject", "EvalTask", "open_project"], "keyvalidation.api.projects"),
    **dict.fromkeys(["agreement", "check_keys", "read_as"], "keyvalidation.api.standalone"),
    **dict.fromkeys(["Check", "Verdict", "check_reply"], "keyvalidation.checks"),
    "FrozenRow": "keyvalidation.datasets.frozen",
    "AnswerkeyError": "keyvalidation.errors",
    "Estimate": "keyvalidation.stats.estimate",
}

__all__ = [
    "AnswerkeyError",
    "Check",
    "Dataset",
    "Estimate",
    "EvalProject",
    "EvalTask",
    "FrozenRow",
    "Scores",
    "Verdict",
    "agreement",
    "check_keys",
    "check_reply",
    "load_dataset",
    "open_project",
    "read_as",
]


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

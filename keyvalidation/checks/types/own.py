"""A check that is a function in the user's project, named under [checks] in answerkey.toml.

The function runs in a process of its own, so that code under test which hangs or exits ends only
that. This is no sandbox.

It gets the reply without its thinking, or the list of a transcript's messages, one reply at a time.
After the function changes, running or scoring again applies it to the stored replies.
"""

import importlib
import inspect
import json
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict

from keyvalidation.checks.base import Verdict, WholeCheck, undecided
from keyvalidation.checks.bounded import BoundedProcess, OutOfTime
from keyvalidation.checks.calls.transcripts import transcript_in
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.wording import encodable, shorten

SECONDS = 60
BAD_FIELDS = "bad_check_fields"  # the fault of one row, and not of the project
_MISFITS = "does not take the reply and the check's fields"
_PROCESS = BoundedProcess(SECONDS)


class _Function(NamedTuple):
    root: str
    module: str
    name: str
    revision: int  # when its file was last saved


class OwnChecks:
    """The checks of the project that was opened last. Its settings are read when they are needed."""

    def __init__(self) -> None:
        self._root = Path()
        self.names: Callable[[], Mapping[str, str]] = dict

    def use(self, root: Path, targets: Callable[[], Mapping[str, str]]) -> None:
        """`targets` gives each check's module:function, by the check's name."""
        self._root, self.names = root, targets

    def find(self, check: str) -> _Function:
        module, _, name = self.names()[check].partition(":")
        for path in _files_of(self._root, module):
            with suppress(OSError):
                return _Function(str(self._root), module, name, path.stat().st_mtime_ns)
        return _Function(str(self._root), module, name, 0)


own_checks = OwnChecks()


def _files_of(root: Path, module: str) -> list[Path]:
    path = root.joinpath(*module.split("."))
    return [path.with_suffix(".py"), path / "__init__.py"]


class OwnCheck(WholeCheck):
    """Its further fields are the function's arguments, after the reply."""

    model_config = ConfigDict(extra="allow")
    reads_runs = True

    def judge(self, text: str) -> Verdict:
        function = own_checks.find(self.type)
        found = _outcome(function, canonical(self.model_extra), text.strip())
        if isinstance(found, str):
            raise AnswerkeyError(
                f"the {self.type} check, {function.module}:{function.name}, {found}",
                code=BAD_FIELDS if found.startswith(_MISFITS) else "bad_plug_in",
            )
        return found


@lru_cache(maxsize=20_000)
def _outcome(function: _Function, fields: str, reply: str) -> Verdict | str:
    """A text says why the function cannot be used."""
    try:
        found = _PROCESS.call(__name__, "call_function", *function, json.loads(fields), reply)
    except OutOfTime:
        return undecided(f"the check took over {SECONDS} seconds, or ended its process", None, None)
    if isinstance(found, str):
        return found
    span = found["span"] and tuple(found["span"])
    return Verdict(**found | {"span": span, "reason": shorten(encodable(found["reason"]), 500)})


def call_function(
    root: str, module: str, name: str, revision: int, fields: dict[str, Any], reply: str
) -> dict[str, Any] | str:
    """This runs in the other process."""
    try:
        function = getattr(_loaded(root, module, revision), name)
    except Exception as error:
        return f"cannot be loaded: {error!r}. Correct it, or its name in answerkey.toml."
    given = transcript_in(reply) or reply
    try:
        inspect.signature(function).bind(reply, **fields)
    except TypeError as error:
        return f"{_MISFITS}: {error}. Correct one of them."
    try:
        found = function(given, **fields)
    except BaseException as error:
        if isinstance(error, AssertionError) or type(error).__name__ == "Failed":  # pytest's
            found = Verdict("wrong", None, None, str(error) or "an assertion fails")
        else:
            found = undecided(f"the check raised {error!r}", None, None)
    if type(found).__name__ in ("bool", "bool_"):  # NumPy's too
        reason = f"it {'meets' if found else 'fails'} the check"
        found = Verdict("correct" if found else "wrong", None, None, reason)
    if not isinstance(found, Verdict):
        why = f"the check gave {type(found).__name__}, and not True, False or a Verdict"
        found = undecided(why, None, None)
    return asdict(found)


@lru_cache(maxsize=1)
def _loaded(root: str, module: str, revision: int) -> Any:
    """Load the module afresh, since its file or its project may have changed."""
    sys.path.insert(0, root)
    sys.dont_write_bytecode = True  # which a change within the same second would not outdate
    sys.modules.pop(module, None)
    importlib.invalidate_caches()
    return importlib.import_module(module)

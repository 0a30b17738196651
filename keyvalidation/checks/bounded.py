"""Calling a function in a process of its own, so that it can be stopped.

Signals work only on the main thread, and a thread cannot be killed. This file is also the script
that the other process runs.
"""

import atexit
import importlib
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_SECONDS_TO_LOAD = 120.0


class OutOfTime(Exception):
    """The call ran past its limit, or ended its process."""


class CannotLoad(Exception):
    """The function's module, or one that it imports, is not installed."""


class _Worker:
    def __init__(self, memory: int) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(Path(__file__).parents[2]), str(memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the command, which then ends this one
        )
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._loaded: set[str] = set()
        threading.Thread(target=self._listen, daemon=True).start()
        atexit.register(self.stop)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(b"")

    def call(self, module: str, function: str, arguments: tuple[Any, ...], seconds: float) -> Any:
        if module not in self._loaded:
            if problem := self._exchange([module, None, []], _SECONDS_TO_LOAD):
                raise CannotLoad(problem)
            self._loaded.add(module)
        return self._exchange([module, function, arguments], seconds)

    def _exchange(self, request: list[Any], seconds: float) -> Any:
        assert self._process.stdin
        try:
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
            return json.loads(self._lines.get(timeout=seconds))
        except BaseException as error:  # a late answer must not reach the next caller
            self.stop()
            if isinstance(error, OSError | ValueError | queue.Empty):
                raise OutOfTime from error
            raise

    def stop(self) -> None:
        atexit.unregister(self.stop)
        with suppress(AttributeError, OSError):  # any process that it started. Not on Windows
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()


class BoundedProcess:
    """A process that takes one call at a time. It starts when needed, and again after it was stopped."""

    def __init__(self, seconds: float, memory: int = 0) -> None:
        """With no limit on `memory`, it has none on its processor time either."""
        self.seconds, self._memory = seconds, memory
        self._lock = threading.Lock()
        self._worker: _Worker | None = None

    def call(self, module: str, function: str, *arguments: Any) -> Any:
        """The arguments and the result travel as JSON."""
        with self._lock:
            if self._worker is None or not self._worker.is_alive:
                self._worker = _Worker(self._memory)
            return self._worker.call(module, function, arguments, self.seconds)


FOR_CHECKS = BoundedProcess(seconds=5, memory=2 * 1024**3)
call_in_time = FOR_CHECKS.call


def _serve() -> None:
    # A function, and any program that it starts, must not read the requests or write among the results.
    requests, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path.append(sys.argv[1])
    for line in requests:
        module, function, arguments = json.loads(line)
        try:
            loaded = importlib.import_module(module)
        except ImportError as error:
            result: Any = str(error)
        else:
            if memory := int(sys.argv[2]):
                _limit_resources(memory)
            result = getattr(loaded, function)(*arguments) if function else None
        print(json.dumps(result), file=results, flush=True)


def _limit_resources(memory: int) -> None:
    """The limit on time ends a call whose caller has been killed. Windows has neither limit."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        seconds = int(time.process_time() + _SECONDS_TO_LOAD)
        for limit, most in ((resource.RLIMIT_CPU, seconds), (resource.RLIMIT_AS, memory)):
            resource.setrlimit(limit, (most, resource.getrlimit(limit)[1]))


if __name__ == "__main__":
    _serve()

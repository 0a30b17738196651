"""Results that a process keeps, because a page asks for them again with every click."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

_T = TypeVar("_T")


class Memory:
    """The results that were asked for last. Callers share them, so nobody may change one."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._results = OrderedDict[Hashable, Any]()

    def recall(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """`key` must hold everything that the result depends on."""
        with self._lock:
            if key in self._results:
                self._results.move_to_end(key)
                return cast(_T, self._results[key])
        made = make()
        with self._lock:
            self._results[key] = made
            if len(self._results) > self._size:
                self._results.popitem(last=False)
        return made

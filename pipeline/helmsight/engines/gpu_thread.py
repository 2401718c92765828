"""The one thread that owns CUDA."""

import atexit
import itertools
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Any, TypeVar

T = TypeVar("T")


class OwnerThread:
    """Runs calls inside one context, lowest `priority` first and then oldest first.

    Callers wait for their result, so the queue holds at most one call for each of them.
    """

    def __init__(self, context: AbstractContextManager[Any]) -> None:
        self._calls: queue.PriorityQueue[tuple[int, int, Callable[[], Any] | None, Future[Any]]]
        self._calls = queue.PriorityQueue()
        self._order = itertools.count()
        entered: Future[None] = Future()
        self._thread = threading.Thread(
            target=self._serve, args=(context, entered), name="cuda", daemon=True
        )
        self._thread.start()
        entered.result()
        # PyCUDA aborts the process if a context is still current when it exits.
        atexit.register(self.close)

    def call(self, work: Callable[[], T], priority: int = 0) -> T:
        if not self._thread.is_alive():
            raise RuntimeError("the CUDA thread has ended")
        result: Future[T] = Future()
        self._calls.put((priority, next(self._order), work, result))
        return result.result()

    def close(self) -> None:
        self._calls.put((1 << 30, next(self._order), None, Future()))
        self._thread.join(timeout=2)

    def _serve(self, context: AbstractContextManager[Any], entered: "Future[None]") -> None:
        try:
            with context:
                entered.set_result(None)
                while True:
                    _, _, work, result = self._calls.get()
                    if work is None:
                        return
                    try:
                        result.set_result(work())
                    except Exception as error:
                        result.set_exception(error)
        except Exception as error:
            if entered.done():
                raise
            entered.set_exception(error)

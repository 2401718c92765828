"""A thread that holds the CUDA context."""

import atexit
import heapq
import itertools
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Any, TypeVar

T = TypeVar("T")

_Reply = queue.SimpleQueue[tuple[Any, Exception | None]]


class OwnerThread:
    """Runs calls inside one context, lowest `priority` first and then oldest first.

    Callers wait for their result, so the queue holds at most one call for each of them. A
    PriorityQueue and Futures would cost as much as a small network does.
    """

    def __init__(self, context: AbstractContextManager[Any]) -> None:
        self._calls: list[tuple[int, int, Callable[[], Any] | None, _Reply]] = []
        self._bell: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._order, self._lock = itertools.count(), threading.Lock()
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
        result: T
        result, error = self._send(work, priority).get()
        if error:
            raise error
        return result

    def close(self) -> None:
        self._send(None, 1 << 30)
        self._thread.join(timeout=2)

    def _send(self, work: Callable[[], Any] | None, priority: int) -> _Reply:
        reply = _Reply()
        with self._lock:
            heapq.heappush(self._calls, (priority, next(self._order), work, reply))
        self._bell.put(None)
        return reply

    def _serve(self, context: AbstractContextManager[Any], entered: "Future[None]") -> None:
        try:
            with context:
                entered.set_result(None)
                while True:
                    self._bell.get()
                    with self._lock:
                        _, _, work, reply = heapq.heappop(self._calls)
                    if work is None:
                        return
                    try:
                        reply.put((work(), None))
                    except Exception as error:
                        reply.put((None, error))
        except Exception as error:
            if entered.done():
                raise
            entered.set_exception(error)

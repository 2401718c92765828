"""Decoding the next pictures while this one is worked on."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from helmsight.core.threads import lower_priority

T = TypeVar("T")

_NICENESS = 8  # The thread that takes the pictures cannot share its work, so it gets a core first.


def read_ahead(pending: Iterator[Callable[[], T]], ahead: int = 6) -> Generator[T, None, None]:
    """The calls' results in order. They are begun at once, before the first is asked for."""
    results = _results(pending, ahead)
    next(results)
    return results


def _results(pending: Iterator[Callable[[], T]], ahead: int) -> Generator[Any, None, None]:
    """One thread fetches the calls, and a few others make them. The first item is no result."""
    decoders = min(len(os.sched_getaffinity(0)), 3)
    with (
        ThreadPoolExecutor(decoders, "decode", lower_priority, (_NICENESS,)) as decoding,
        ThreadPoolExecutor(1, "read", lower_priority, (_NICENESS,)) as reading,
    ):

        def read() -> "Future[T] | None":
            return next(map(decoding.submit, pending), None)

        queued = deque(reading.submit(read) for _ in range(ahead))
        yield None
        while picture := queued.popleft().result():
            queued.append(reading.submit(read))
            yield picture.result()

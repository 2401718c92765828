"""Time, injectable so that tests need not wait."""

import time
from collections.abc import Callable

Clock = Callable[[], float]

monotonic_s: Clock = time.monotonic


def unix_s() -> float:
    """Only for labelling records: it jumps when the system sets its time."""
    return time.time()  # noqa: TID251

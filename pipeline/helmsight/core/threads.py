"""The priority of threads."""

import os
from contextlib import suppress


def lower_priority(niceness: int) -> None:
    """On Linux this lowers the calling thread alone, and the threads that it then starts."""
    with suppress(OSError):
        os.nice(niceness)

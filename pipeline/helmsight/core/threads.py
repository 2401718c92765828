"""The priority of threads."""

import os
from contextlib import suppress


def give_way(niceness: int) -> None:
    """On Linux this lowers the calling thread alone, and the threads that it then starts."""
    with suppress(OSError):
        os.nice(niceness)

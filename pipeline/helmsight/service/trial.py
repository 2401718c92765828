"""The trial of a new set of engines. A file in its folder carries it across restarts."""

from contextlib import suppress
from pathlib import Path

from helmsight.core.clock import Clock
from helmsight.core.errors import EngineError
from helmsight.core.paths import replacing
from helmsight.engines.store import TRIAL_FILE

TRIAL_S = 30.0
_MOST_CRASHES = 2
_PROVEN = "proven"


class Trial:
    """The file counts the times that the process has ended during it, until it says "proven"."""

    def __init__(self, file: Path, clock: Clock) -> None:
        self.failure: str | None = None
        self._file, self._clock = file, clock
        self._since_s: float | None = None

    @classmethod
    def begin(cls, folder: Path, clock: Clock) -> "Trial | None":
        """None if the set has proven itself before."""
        trial = cls(folder / TRIAL_FILE, clock)
        text = trial._file.read_text(errors="replace") if trial._file.exists() else "0"
        crashes = int(text) if text.isdecimal() else 0
        if text == _PROVEN:
            return None
        if crashes >= _MOST_CRASHES:
            raise EngineError(f"The service ended {crashes} times just after taking them up.")
        trial._write(str(crashes + 1))
        return trial

    def note_work(self) -> None:
        if self._since_s is None:
            self._since_s = self._clock.now_s()

    def has_passed(self) -> bool:
        return self._since_s is not None and self._clock.now_s() - self._since_s > TRIAL_S

    def mark_proven(self) -> None:
        self._write(_PROVEN)

    def mark_clean_stop(self) -> None:
        """An end that was asked for does not count against the set."""
        self._write("0")

    def _write(self, text: str) -> None:
        with suppress(OSError), replacing(self._file) as file:
            file.write(text.encode())

"""Installed sets of engines. One small file, replaced in one step, says which is in use."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from helmsight.core.errors import EngineError
from helmsight.core.paths import replacing, sync_folder
from helmsight.engines.bundle import Unpacked, checked_folder
from helmsight.engines.catalogue import store_index

FORMAT = 1
SHIPPED = "the shipped models"
TRIAL_FILE = "trial"
"""In a set's folder. The service notes there how the set's trial has gone."""
_KEPT = 3
_PREFIX = "helmsight-set-"


class Entry(BaseModel):
    folder: Annotated[str, Field(pattern=rf"^{_PREFIX}\w+$")]
    id: str
    label: str = ""
    installed: str

    def __str__(self) -> str:
        return f"{self.id} ({self.label})" if self.label else self.id


class Withdrawn(BaseModel):
    entry: Entry
    reason: str

    def __str__(self) -> str:
        return f"{self.entry}: {self.reason}"


class State(BaseModel):
    format: int = FORMAT
    chain: list[Entry] = []
    """The set in use, then those before it. Past the last come the shipped models."""
    set_aside: list[Withdrawn] = []
    """Sets that were taken out of use, newest first. At sea there may be no other copy."""
    withdrawn: str | None = None
    """Which set was last taken out of use, and why."""


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        self._file = store_index(folder)
        self.folder = self._file.parent

    def state(self) -> State:
        try:
            state = State.model_validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return State()
        except OSError as error:
            raise EngineError(f"Cannot read {self._file}: {error.strerror}.") from error
        except ValidationError as error:
            raise EngineError(
                f"{self._file} is damaged. Remove it, and install the bundle again."
            ) from error
        if state.format != FORMAT:
            raise EngineError(f"{self._file} has format {state.format}. Upgrade Helmsight.")
        return state

    def checked(self, entry: Entry) -> Unpacked:
        return checked_folder(self.folder / entry.folder, f"engines {entry}")

    def current(self) -> Unpacked | None:
        """The set in use; None for the shipped models."""
        return next(map(self.checked, self.state().chain), None)

    def listing(self) -> Iterator[str]:
        state = self.state()
        sets = [*(f"{entry}, installed {entry.installed}" for entry in state.chain), SHIPPED]
        for index, text in enumerate(sets):
            yield f"{'previous' if index else 'in use':<11}{text}"
        for withdrawn in state.set_aside or filter(None, [state.withdrawn]):
            yield f"{'withdrawn':<11}{withdrawn}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For changing the store. What is left unused afterwards is cleared away."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(self.folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                message = f"Another install or rollback is changing {self.folder}. Wait for it."
                raise EngineError(message) from error
            self._tidy()
            try:
                yield
            finally:
                self._tidy()
        finally:
            os.close(lock)

    def _tidy(self) -> None:
        state = self.state()
        used = {entry.folder for entry in (*state.chain, *(x.entry for x in state.set_aside))}
        for folder in self.folder.glob(f"{_PREFIX}*"):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)

    def new_folder(self) -> Path:
        """It is not in use until `switch_to`, so a kill at any moment leaves the old set whole."""
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=self.folder))
        folder.chmod(0o755)
        return folder

    def switch_to(self, entry: Entry) -> None:
        sync_folder(self.folder / entry.folder)
        state = self.state()
        earlier = [other for other in state.chain if other.id != entry.id]
        aside = [other for other in state.set_aside if other.entry.id != entry.id]
        self._write(State(chain=[entry, *earlier][:_KEPT], set_aside=aside))

    def withdraw(self, entry: Entry, reason: str) -> None:
        state, gone = self.state(), Withdrawn(entry=entry, reason=reason)
        if entry in state.chain:
            others = [other for other in state.chain if other != entry]
            aside = [gone, *state.set_aside][:_KEPT]
            self._write(State(chain=others, set_aside=aside, withdrawn=str(gone)))

    def _write(self, state: State) -> None:
        with replacing(self._file) as file:
            file.write(state.model_dump_json(indent=1).encode())

"""The service's engines: loaded in the background, and changed while it runs."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.clock import monotonic_s
from helmsight.core.engine import Engine
from helmsight.core.errors import EngineError, HelmsightError
from helmsight.core.frames import Frame
from helmsight.core.results import Result
from helmsight.engines.bundle import checked_manifest
from helmsight.engines.catalogue import model_path
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.engines.store import SHIPPED, Entry, Store
from helmsight.service.health import HealthBoard
from helmsight.service.jobs import Job

log = logging.getLogger(__name__)

_POLL_S = 0.25
_TRIAL_S = 30.0
_MOST_CRASHES = 2
_PROVEN = "proven"

MakeJob = Callable[[EngineSet], Job]


@dataclass
class _Generation:
    """One set's engines. A new set is on trial: a failure then withdraws it."""

    entry: Entry | None
    engines: EngineSet
    record: Path | None
    """While on trial: a file that counts the times that the process ended during it."""
    slots: dict["_Slot", Engine] = field(default_factory=dict)
    since_s: float | None = None
    failure: str | None = None


class _Slot:
    """What a job holds in place of an engine."""

    def __init__(self, name: str, generation: _Generation) -> None:
        self.name = name
        generation.slots[self] = generation.engines.open(name)
        self.adopt(generation)

    def adopt(self, generation: _Generation) -> None:
        self._engine, self._on_trial = generation.slots[self], generation.record is not None
        self.input_shape = self._engine.input_shape

    def run(self, batch: Array) -> dict[str, Array]:
        outputs = self._engine.run(batch)
        if self._on_trial and not all(np.isfinite(output).all() for output in outputs.values()):
            raise EngineError(f"The model {self.name} gives NaN.")
        return outputs

    def close(self) -> None:
        """Its generation closes the engine."""


class _Slots(EngineSet):
    def __init__(self, generation: _Generation) -> None:
        self.opened: list[_Slot] = []
        self._generation = generation

    def open(self, name: str) -> Engine:
        self.opened.append(_Slot(name, self._generation))
        return self.opened[-1]


class EngineKeeper:
    """Jobs keep what they have learned across a change, which falls between two of their frames."""

    def __init__(
        self, options: EngineOptions, makers: Sequence[MakeJob], health: HealthBoard
    ) -> None:
        self.jobs: list[Job] = []
        self.error: Exception | None = None
        """Why there are no engines to run on."""
        self.thread = threading.Thread(target=self._serve, name="engines", daemon=True)
        self._options, self._makers, self._health = options, makers, health
        self._store = Store(options.store)
        self._generation: _Generation | None = None
        self._retired: list[tuple[float, _Generation]] = []
        self._barred: dict[str, tuple[Entry, str]] = {}
        self._stop = threading.Event()

    def stop(self) -> None:
        self._stop.set()

    def forgive(self) -> None:
        """A stop that was asked for does not count against a set on trial."""
        if self._generation and self._generation.record:
            _write(self._generation.record, "0")

    def _serve(self) -> None:
        try:
            while not self._stop.is_set():
                self._poll()
                self._stop.wait(_POLL_S if self._generation else 0)
        except Exception as error:
            self.error = error

    def _poll(self) -> None:
        now_s, current = monotonic_s(), self._generation
        if current and current.entry and current.failure:
            self._bar(current.entry, current.failure)
        elif current and current.record and now_s - (current.since_s or now_s) > _TRIAL_S:
            _write(current.record, _PROVEN)
            current.record = None
        wanted = self._wanted()
        if current is None or wanted != current.entry:
            try:
                self._take_up(wanted)
            except HelmsightError as error:
                if wanted is None:
                    raise
                self._bar(wanted, str(error))
        while self._retired and now_s - self._retired[0][0] > _TRIAL_S:
            self._retired.pop(0)[1].engines.close()

    def _wanted(self) -> Entry | None:
        if self._options.models:
            return None
        try:
            chain = self._store.state().chain
            self._health.clear("engine store")
        except EngineError as error:
            self._health.report("engine store", "unreadable", str(error))
            return self._generation.entry if self._generation else None
        for entry in chain:
            if entry.folder not in self._barred:
                return entry
            # An install may hold the store, or it may be read-only. The set is barred all the same.
            with suppress(OSError, EngineError), self._store.locked():
                self._store.withdraw(*self._barred[entry.folder])
        return None

    def _bar(self, entry: Entry, reason: str) -> None:
        self._barred[entry.folder] = entry, reason
        message = f"The engines {entry} failed, so the previous ones are back in use. {reason}"
        self._health.report("new engines", "rolled_back", message, fault=False)

    def _take_up(self, entry: Entry | None) -> None:
        folder = self._store.folder / entry.folder if entry else None
        if folder:
            checked_manifest(folder, f"engines {entry}")
        models = folder or self._options.models or model_path("sealine").parent
        engines = EngineSet(replace(self._options, models=models))
        new, old = _Generation(entry, engines, None), self._generation
        try:
            if old:
                new.slots = {slot: engines.open(slot.name) for slot in old.slots}
            jobs = self.jobs or [self._job(make, new) for make in self._makers]
            new.record = _begin_trial(folder / "trial") if folder else None
        except HelmsightError:
            engines.close()
            raise
        self._generation, self.jobs = new, jobs
        self._retired += [(monotonic_s(), old)] if old else []
        if entry or old:
            log.info("Running on %s.", f"engines {entry}" if entry else SHIPPED)
        if old and not old.failure and new.record:
            self._health.clear("new engines")

    def _job(self, make: MakeJob, first: _Generation) -> Job:
        slots = _Slots(first)
        job = make(slots)

        def measure(frame: Frame) -> Sequence[Result]:
            generation = self._generation or first
            if generation.failure:
                return []
            for slot in slots.opened:
                slot.adopt(generation)
            generation.since_s = generation.since_s or monotonic_s()
            try:
                return job.measure(frame)
            except Exception as error:
                if generation.record is None:
                    raise
                generation.failure = str(error) or repr(error)
                return []

        return replace(job, measure=measure)


def _begin_trial(record: Path) -> Path | None:
    """None if the set has proven itself before."""
    text = record.read_text(errors="replace") if record.exists() else "0"
    crashes = int(text) if text.isdecimal() else 0
    if text == _PROVEN:
        return None
    if crashes >= _MOST_CRASHES:
        raise EngineError(f"The service ended {crashes} times just after taking them up.")
    _write(record, str(crashes + 1))
    return record


def _write(record: Path, text: str) -> None:
    with suppress(OSError):
        record.write_text(text)

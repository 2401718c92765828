"""The service's engines: loaded in the background, and changed while it runs."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from helmsight.core.clock import Clock
from helmsight.core.engine import Arrays, Engine, Intercepted
from helmsight.core.errors import EngineError, HelmsightError, NotFiniteError
from helmsight.core.frames import Frame
from helmsight.core.records.base import Record
from helmsight.core.status import Status
from helmsight.engines.catalogue import SHIPPED_FOLDER
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.engines.store import SHIPPED, Entry, Store
from helmsight.service.health import HealthBoard
from helmsight.service.trial import TRIAL_S, Trial
from helmsight.tasks.job import Job
from helmsight.tasks.task import TaskSetup

log = logging.getLogger(__name__)

_POLL_S = 0.25


@dataclass
class _Generation:
    """One set's engines."""

    entry: Entry | None
    engines: EngineSet
    trial: Trial | None = None

    def run(self, engine: Engine, inputs: Arrays) -> Arrays:
        """Only the failure of a network counts against the set. Any other is Helmsight's own."""
        if (trial := self.trial) is None:
            return engine.run(**inputs)
        if trial.failure is None:
            trial.note_work()
            try:
                return engine.run(**inputs)
            except Exception as error:
                trial.failure = str(error) or repr(error)
        raise NotFiniteError(trial.failure)


class _KeptJob(Job):
    """It keeps what it has learned across a change, which falls between two of its frames."""

    def __init__(
        self, setup: TaskSetup, first: _Generation, current: Callable[[], _Generation | None]
    ) -> None:
        self.engines: dict[str, Intercepted] = {}
        self._generation, self._current = first, current
        super().__init__(setup, self._open)

    def _open(self, model: str) -> Engine:
        if model not in self.engines:
            self.engines[model] = Intercepted(self._generation.engines.open(model), self._run)
        return self.engines[model]

    def _run(self, engine: Engine, inputs: Arrays) -> Arrays:
        return self._generation.run(engine, inputs)

    def process(self, frame: Frame) -> list[Record]:
        if (current := self._current()) and current is not self._generation:
            self._generation = current
            for model, engine in self.engines.items():
                engine.switch_to(current.engines.open(model))
        return super().process(frame)


class EngineKeeper:
    def __init__(
        self, options: EngineOptions, setups: Sequence[TaskSetup], health: HealthBoard, clock: Clock
    ) -> None:
        self.jobs: list[_KeptJob] = []
        self.error: Exception | None = None
        """Why there are no engines to run on."""
        self.thread = threading.Thread(target=self._serve, name="engines", daemon=True)
        self._options, self._setups, self._health, self._clock = options, setups, health, clock
        self._store = Store(options.store)
        self._generation: _Generation | None = None
        self._retired: list[tuple[float, _Generation]] = []
        self._barred: list[tuple[Entry, str]] = []
        self._stop = threading.Event()

    def stop(self) -> None:
        self._stop.set()

    def mark_clean_stop(self) -> None:
        if self._generation and (trial := self._generation.trial):
            trial.mark_clean_stop()

    def _serve(self) -> None:
        try:
            while not self._stop.is_set():
                self.poll()
                self._stop.wait(_POLL_S if self._generation else 0)
        except Exception as error:
            self.error = error

    def poll(self) -> None:
        """Judge the set on trial, and take up whichever set the store now names."""
        current = self._generation
        if current and current.entry and current.trial:
            if current.trial.failure:
                self._bar(current.entry, current.trial.failure)
            elif current.trial.has_passed():
                current.trial.mark_proven()
                current.trial = None
        wanted = self._wanted()
        if current is None or wanted != current.entry:
            try:
                self._take_up(wanted)
            except HelmsightError as error:
                if wanted is None:
                    raise
                self._bar(wanted, str(error))
        # By now no job can still be in a frame that it began on them.
        while self._retired and self._clock.now_s() - self._retired[0][0] > TRIAL_S:
            self._retired.pop(0)[1].engines.close()

    def _wanted(self) -> Entry | None:
        if self._options.models:
            return None
        try:
            chain = self._store.state().chain
            self._health.clear("engine store")
        except EngineError as error:
            self._health.report("engine store", Status.UNREADABLE, str(error))
            return self._generation.entry if self._generation else None
        for entry in chain:
            reason = next((why for barred, why in self._barred if barred == entry), None)
            if reason is None:
                return entry
            # An install may hold the store, or it may be read-only. The set is barred all the same.
            with suppress(OSError, EngineError), self._store.locked():
                self._store.withdraw(entry, reason)
                self._barred.remove((entry, reason))
        return None

    def _bar(self, entry: Entry, reason: str) -> None:
        if (entry, reason) not in self._barred:
            self._barred.append((entry, reason))
        message = f"The engines {entry} failed, so the previous ones are back in use. {reason}"
        self._health.report("new engines", Status.ROLLED_BACK, message, fault=False)

    def _take_up(self, entry: Entry | None) -> None:
        bundle = self._store.checked(entry) if entry else None
        options = replace(self._options, models=self._options.models or SHIPPED_FOLDER)
        new, old = _Generation(entry, EngineSet(options, bundle)), self._generation
        try:
            jobs = self.jobs or [_KeptJob(x, new, lambda: self._generation) for x in self._setups]
            for model in [model for job in jobs for model in job.engines]:
                new.engines.open(model)
            new.trial = Trial.begin(bundle.folder, self._clock) if bundle else None
        except HelmsightError:
            new.engines.close()
            raise
        self._generation, self.jobs = new, jobs
        if old:
            self._retired.append((self._clock.now_s(), old))
            if old.trial and not old.trial.failure:
                old.trial.mark_clean_stop()
            if new.trial and not (old.trial and old.trial.failure):
                self._health.clear("new engines")
        if entry or old:
            log.info("Running on %s.", f"engines {entry}" if entry else SHIPPED)
        if unfit := " ".join(new.engines.unfit.values()):
            self._health.report("installed model", Status.REPLACED, unfit, fault=False)
        else:
            self._health.clear("installed model")

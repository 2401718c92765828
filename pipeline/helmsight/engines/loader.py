"""Choosing a backend and opening models on it."""

import logging
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar, get_args

from helmsight.core.engine import Backend, Engine
from helmsight.core.errors import ConfigError, EngineError, InputError
from helmsight.engines.catalogue import MODELS, model_path, store_index
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.engines.tensorrt_engine import gpu, open_tensorrt

log = logging.getLogger(__name__)

Self = TypeVar("Self", bound="EngineSet")


@dataclass(frozen=True)
class EngineOptions:
    backend: Backend = "auto"
    threads: int = 1
    models: Path | None = None
    """A folder of retrained models, which take the place of the shipped ones."""
    store: Path | None = None
    """Without `models`, the set that is installed here, or in the usual store, takes it."""

    def __post_init__(self) -> None:
        if self.backend not in get_args(Backend):
            raise ConfigError(f"There is no backend {self.backend!r}. Use auto, tensorrt or onnx.")
        if self.threads < 1:
            raise ConfigError(f"Cannot run on {self.threads} threads. Give 1 or more.")


@cache
def _announce(choice: str) -> None:
    """Once for each process."""
    log.info("%s", choice)


def _may_exist(path: Path) -> bool:
    """A store that cannot be read must not pass for an empty one."""
    try:
        path.stat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return True


class EngineSet:
    """Opens engines, and closes them all at the end of a `with` block."""

    def __init__(self, options: EngineOptions) -> None:
        self._options = options
        self._engines: list[Engine] = []
        self.on_gpu: set[str] = set()

    @cached_property
    def _folder(self) -> Path | None:
        """Looked up once, so that all the engines are of one set."""
        if self._options.models or not _may_exist(store_index(self._options.store)):
            return self._options.models
        from helmsight.engines.bundle import checked_manifest  # Pydantic is slow to import.
        from helmsight.engines.store import Store

        if folder := Store(self._options.store).current():
            try:
                checked_manifest(folder, folder)
            except InputError as error:
                raise EngineError(f"{error} Or run `helmsight engines rollback`.") from error
        return folder

    def path(self, name: str) -> Path:
        return model_path(name, self._folder)

    def open(self, name: str) -> Engine:
        self._engines.append(self._load(name))
        return self._engines[-1]

    def _load(self, name: str) -> Engine:
        model = self.path(name)
        if self._options.backend != "onnx":
            try:
                engine = open_tensorrt(model, priority=MODELS.index(name))
            except EngineError as error:
                if self._options.backend == "tensorrt":
                    raise EngineError(
                        f"Cannot use TensorRT: {error}. Use --backend onnx, "
                        "or set up the GPU as docs/engines.md describes."
                    ) from error
                _announce(f"Using ONNX Runtime on the CPU, because {error}.")
            else:
                _announce(f"Using TensorRT, because {gpu().name} runs it and agrees with the CPU.")
                self.on_gpu.add(name)
                return engine
        return OnnxEngine(model, self._options.threads)

    def close(self) -> None:
        while self._engines:
            self._engines.pop().close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

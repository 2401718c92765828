"""Choosing each model's file and backend, and opening it."""

import logging
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np

from helmsight.core.engine import Arrays, Backend, Engine, Intercepted
from helmsight.core.errors import ConfigError, EngineError, InputError, NotFiniteError
from helmsight.engines.catalogue import MODELS, model_path, store_index
from helmsight.engines.contract import ContractError
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.engines.tensorrt_engine import gpu, open_tensorrt

if TYPE_CHECKING:
    from helmsight.engines.bundle import Unpacked

log = logging.getLogger(__name__)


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
def _announce(text: str, level: int = logging.INFO) -> None:
    """Once for each process."""
    log.log(level, "%s", text)


def _may_exist(path: Path) -> bool:
    """A store that cannot be read must not pass for an empty one."""
    try:
        path.stat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return True


def _finite(model: str, engine: Engine, inputs: Arrays) -> Arrays:
    """NaN compares false with every threshold, so it would pass for an answer further on."""
    outputs = engine.run(**inputs)
    for array in outputs.values():
        if not np.isfinite(array).all():
            raise NotFiniteError(f"The model {model} gives NaN.")
    return outputs


class EngineSet:
    """Opens each model once, for all who ask, and closes them at the end of a `with` block."""

    def __init__(self, options: EngineOptions, bundle: "Unpacked | None" = None) -> None:
        """`bundle` takes the place of the set that the options name."""
        self.on_gpu: set[str] = set()
        self.unfit: dict[str, str] = {}
        """The bundle's models that break their contracts, and how. The shipped ones serve."""
        self._options, self._given = options, bundle
        self._engines: dict[str, Intercepted] = {}

    @cached_property
    def _bundle(self) -> "Unpacked | None":
        """Looked up once, so that all the engines are of one set."""
        if self._given or self._options.models or not _may_exist(store_index(self._options.store)):
            return self._given
        from helmsight.engines.store import Store  # Pydantic would slow every photo's start.

        try:
            return Store(self._options.store).current()
        except InputError as error:
            raise EngineError(f"{error} Or run `helmsight engines rollback`.") from error

    def path(self, name: str) -> Path:
        if self._bundle is None:
            return model_path(name, self._options.models)
        if name in MODELS and self._bundle.is_superseded(name):
            _announce(
                f"The installed model {name} is one that an earlier release shipped, "
                "so this release's takes its place."
            )
            return model_path(name)
        return self._bundle.path(name) or model_path(name)

    def open(self, name: str) -> Intercepted:
        if name not in self._engines:
            self._engines[name] = Intercepted(self._fit(name), partial(_finite, name))
        return self._engines[name]

    def _fit(self, name: str) -> Engine:
        path, shipped = self.path(name), model_path(name)
        if self._bundle is None or path == shipped:
            return self._load(name, path)
        try:
            self._bundle.check_version(name)
            return self._load(name, path)
        except ContractError as error:
            self.unfit[name] = str(error)
            _announce(f"{error} The shipped one takes its place.", logging.WARNING)
            return self._load(name, shipped)

    def _load(self, name: str, path: Path) -> Engine:
        on_cpu = OnnxEngine(path, self._options.threads)
        if breach := next(MODELS[name].breaches(on_cpu), None):
            raise ContractError(f"{path} is not a {name} model: {breach}. Replace that file.")
        if self._options.backend == "onnx":
            return on_cpu
        try:
            engine = open_tensorrt(path, MODELS[name], on_cpu)
        except EngineError as error:
            if self._options.backend == "tensorrt":
                raise EngineError(
                    f"Cannot use TensorRT: {error}. Use --backend onnx, "
                    "or set up the GPU as docs/engines.md describes."
                ) from error
            _announce(f"Using ONNX Runtime on the CPU, because {error}.")
            return on_cpu
        _announce(f"Using TensorRT, because {gpu().name} runs it and agrees with the CPU.")
        self.on_gpu.add(name)
        return engine

    def close(self) -> None:
        while self._engines:
            self._engines.popitem()[1].engine.close()

    def __enter__(self) -> "EngineSet":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

"""Choosing a backend and opening models on it."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from helmsight.core.engine import Backend, Engine
from helmsight.core.errors import ConfigError, EngineError
from helmsight.engines.catalogue import MODELS, model_path
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.engines.tensorrt_engine import gpu, open_tensorrt

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EngineOptions:
    backend: Backend = "auto"
    threads: int = 1
    models: Path | None = None
    """A folder of retrained models, which take the place of the shipped ones."""

    def __post_init__(self) -> None:
        if self.backend not in get_args(Backend):
            raise ConfigError(f"There is no backend {self.backend!r}. Use auto, tensorrt or onnx.")
        if self.threads < 1:
            raise ConfigError(f"Cannot run on {self.threads} threads. Give 1 or more.")


class EngineSet:
    """Opens engines, and closes them all at the end of a `with` block."""

    def __init__(self, options: EngineOptions) -> None:
        self._options = options
        self._engines: list[Engine] = []
        self._announced: set[str] = set()

    def open(self, name: str) -> Engine:
        self._engines.append(self._load(name))
        return self._engines[-1]

    def _load(self, name: str) -> Engine:
        model = model_path(name, self._options.models)
        if self._options.backend != "onnx":
            try:
                engine = open_tensorrt(model, priority=MODELS.index(name))
            except EngineError as error:
                if self._options.backend == "tensorrt":
                    raise EngineError(
                        f"Cannot use TensorRT: {error}. Use --backend onnx, "
                        "or set up the GPU as docs/engines.md describes."
                    ) from error
                self._announce(f"Using ONNX Runtime on the CPU, because {error}.")
            else:
                self._announce(
                    f"Using TensorRT, because {gpu().name} runs it and agrees with the CPU."
                )
                return engine
        return OnnxEngine(model, self._options.threads)

    def _announce(self, choice: str) -> None:
        if choice not in self._announced:
            self._announced.add(choice)
            log.info("%s", choice)

    def close(self) -> None:
        while self._engines:
            self._engines.pop().close()

    def __enter__(self) -> "EngineSet":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

"""Helmsight: roll, pitch and gauge readings from a vessel's cameras."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from helmsight.api import EdgeDetector, GaugeReader, SceneLabeller, SeaLineFinder
    from helmsight.calibration.mount import Mount
    from helmsight.core.errors import HelmsightError
    from helmsight.core.results import GaugeReading, Scene, SeaLine

__all__ = [
    "EdgeDetector",
    "GaugeReader",
    "GaugeReading",
    "HelmsightError",
    "Mount",
    "Scene",
    "SceneLabeller",
    "SeaLine",
    "SeaLineFinder",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `helmsight --help` does not wait for OpenCV."""
    if name in __all__:
        return getattr(import_module("helmsight.api"), name)
    raise AttributeError(f"module 'helmsight' has no attribute {name!r}")

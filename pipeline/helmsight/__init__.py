"""Helmsight: roll, pitch and gauge readings from a vessel's cameras."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from helmsight.api.edges import EdgeDetector as EdgeDetector
    from helmsight.api.gauge import GaugeReader as GaugeReader
    from helmsight.api.scene import SceneLabeller as SceneLabeller
    from helmsight.api.sealine import SeaLineFinder as SeaLineFinder
    from helmsight.calibration.mount import Mount as Mount
    from helmsight.core.errors import HelmsightError as HelmsightError
    from helmsight.core.records.attitude import SeaLine as SeaLine
    from helmsight.core.records.gauge import GaugeReading as GaugeReading
    from helmsight.core.records.maps import Scene as Scene

_HOMES = {
    "EdgeDetector": "api.edges",
    "GaugeReader": "api.gauge",
    "GaugeReading": "core.records.gauge",
    "HelmsightError": "core.errors",
    "Mount": "calibration.mount",
    "Scene": "core.records.maps",
    "SceneLabeller": "api.scene",
    "SeaLine": "core.records.attitude",
    "SeaLineFinder": "api.sealine",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        """Import on first use, so that a command waits only for what it needs."""
        if name in _HOMES:
            return getattr(import_module(f"helmsight.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'helmsight' has no attribute {name!r}")

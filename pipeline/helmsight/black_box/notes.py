"""The config inside a recording, so that it can be replayed with nothing else."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from helmsight.config.camera import CameraSettings
from helmsight.config.vessel import Config
from helmsight.core.errors import InputError
from helmsight.core.paths import read_settings_text
from helmsight.core.settings import NearbyPath, Settings
from helmsight.tasks.instruments import INSTRUMENTS

FORMAT = "1"


@dataclass(frozen=True)
class Recorded:
    config: Config
    """Its cameras and gauges."""
    cameras: dict[str, str]
    """By image topic."""
    drift_limits_deg: dict[str, float]
    frame_hz: float | None


def camera_topics(config: Config) -> dict[str, str]:
    """Each camera's namespace, in the letters that ROS allows."""
    plain = {name: re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") for name in config.cameras}
    usable = len(set(plain.values())) == len(plain) and all(x[:1].isalpha() for x in plain.values())
    return {name: f"/{plain[name] if usable else f'camera{n}'}" for n, name in enumerate(plain)}


def image_topic(namespace: str) -> str:
    return f"{namespace}/image/compressed"


def _files(tables: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each table and key that names a file."""
    schemas: list[tuple[dict[str, Any], type[Settings]]] = [
        *((table, CameraSettings) for table in tables["cameras"].values()),
        *((x, INSTRUMENTS[x.get("kind", "dial")]) for x in tables.get("gauges", {}).values()),
    ]
    for table, schema in schemas:
        for key, field in schema.model_fields.items():
            if key in table and (
                field.annotation is Path or NearbyPath in get_args(field.annotation)
            ):
                yield table, key


def config_notes(config: Config) -> dict[str, str]:
    """Cameras and gauges, with the text of their files. No address is kept, so no password is."""
    tables = config.model_dump(mode="json", include={"cameras", "gauges"}, exclude_defaults=True)
    for camera in tables["cameras"].values():
        camera["source"] = "gst: recorded"
    for table, key in _files(tables):
        table[key] = read_settings_text(Path(table[key]))
    parts = {
        "config": tables,
        "topics": {image_topic(space): name for name, space in camera_topics(config).items()},
        "drift_limits_deg": config.drift_limits_deg(),
        "frame_hz": config.recording and config.recording.frame_hz,
    }
    return {"format": FORMAT} | {key: json.dumps(part) for key, part in parts.items()}


def read_notes(notes: Mapping[str, str], scratch: Path, origin: str) -> Recorded:
    """The config's files are put in `scratch`."""
    if notes.get("format") != FORMAT:
        raise InputError(
            f"{origin} has format {notes.get('format')!r}, and this Helmsight reads format "
            f"{FORMAT}. Upgrade Helmsight."
        )
    try:
        tables = json.loads(notes["config"])
        for number, (table, key) in enumerate(_files(tables)):
            path = scratch / f"recorded-{key}-{number}"
            path.write_text(table[key], encoding="utf-8")
            table[key] = path
        limits, frame_hz = (
            json.loads(notes.get(x, "null")) for x in ("drift_limits_deg", "frame_hz")
        )
        return Recorded(
            Config.model_validate(tables),
            dict(json.loads(notes["topics"])),
            {name: float(limit) for name, limit in (limits or {}).items()},
            frame_hz and float(frame_hz),
        )
    except (AttributeError, KeyError, TypeError, ValueError, ValidationError) as error:
        raise InputError(f"The settings in {origin} are damaged. Copy it again.") from error

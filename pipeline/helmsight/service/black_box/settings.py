"""The config inside a recording, so that it can be replayed with nothing else."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from helmsight.core.errors import InputError
from helmsight.core.paths import read_settings_text
from helmsight.service.config import Config

FORMAT = "1"
_FILE_KEYS = (("cameras", "calibration"), ("gauges", "dial"))


def camera_topics(config: Config) -> dict[str, str]:
    """Each camera's namespace, in the letters that ROS allows."""
    plain = {name: re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") for name in config.cameras}
    usable = len(set(plain.values())) == len(plain) and all(x[:1].isalpha() for x in plain.values())
    return {name: f"/{plain[name] if usable else f'camera{n}'}" for n, name in enumerate(plain)}


def image_topic(namespace: str) -> str:
    return f"{namespace}/image/compressed"


def config_notes(config: Config) -> dict[str, str]:
    """Cameras and gauges, with the text of their files. No address is kept, so no password is."""
    tables = config.model_dump(mode="json", include={"cameras", "gauges"}, exclude_defaults=True)
    for camera in tables["cameras"].values():
        camera["source"] = "gst: recorded"
    for group, key in _FILE_KEYS:
        for table in tables.get(group, {}).values():
            if key in table:
                table[key] = read_settings_text(Path(table[key]))
    topics = {image_topic(space): name for name, space in camera_topics(config).items()}
    return {"format": FORMAT, "config": json.dumps(tables), "topics": json.dumps(topics)}


def recorded_config(
    notes: Mapping[str, str], scratch: Path, origin: str
) -> tuple[Config, dict[str, str]]:
    """The config, whose files are put in `scratch`, and the camera of each image topic."""
    if notes.get("format") != FORMAT:
        raise InputError(
            f"{origin} has format {notes.get('format')!r}, and this Helmsight reads format "
            f"{FORMAT}. Upgrade Helmsight."
        )
    try:
        tables = json.loads(notes["config"])
        for group, key in _FILE_KEYS:
            for number, table in enumerate(tables.get(group, {}).values()):
                if key in table:
                    path = scratch / f"recorded-{key}-{number}"
                    path.write_text(table[key], encoding="utf-8")
                    table[key] = path
        return Config.model_validate(tables), dict(json.loads(notes["topics"]))
    except (AttributeError, KeyError, TypeError, ValueError, ValidationError) as error:
        raise InputError(f"The settings in {origin} are damaged. Copy it again.") from error

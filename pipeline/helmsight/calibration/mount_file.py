"""A mount in TOML: as a table of the config, or in a file of its own."""

from pathlib import Path

from helmsight.calibration.mount import Mount
from helmsight.core.errors import ConfigError
from helmsight.core.settings import Settings, Versioned, load_toml


class MountTable(Settings):
    facing_deg: float = Mount.facing_deg
    pitch_deg: float = Mount.pitch_deg
    roll_deg: float = Mount.roll_deg
    sd_deg: float = Mount.sd_deg

    def mount(self) -> Mount:
        return Mount(**self.model_dump())


class _MountFile(MountTable, Versioned):
    """What `calibrate mount` writes."""


def load_mount(path: Path) -> MountTable:
    file = load_toml(path, _MountFile)
    if missing := sorted({"facing_deg", "pitch_deg", "roll_deg"} - file.model_fields_set):
        raise ConfigError(f"{path} is empty or cut off: it lacks {', '.join(missing)}. Add them.")
    return MountTable(**file.model_dump(exclude={"format"}))

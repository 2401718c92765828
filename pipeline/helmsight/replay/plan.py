"""Which of a recording's streams are replayed, as which cameras, with which tasks."""

import logging
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from helmsight.black_box.notes import Recorded, read_notes
from helmsight.calibration.camera import Camera
from helmsight.calibration.lens_file import load_lens
from helmsight.config.vessel import Config
from helmsight.core.errors import ConfigError
from helmsight.core.settings import suggest
from helmsight.sources.recording import Recording
from helmsight.tasks.table import task_setup
from helmsight.tasks.task import TaskSetup

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    """What the command line says about it."""

    config: Config | None
    topic: str | None
    tasks: tuple[str, ...]
    camera: Path | None
    hfov: float | None
    mirror: bool = False

    def __post_init__(self) -> None:
        if self.config and self.overrides:
            raise ConfigError(
                "The config gives the lens and the tasks. "
                "Leave out --camera, --hfov and --task, or --config."
            )

    @property
    def overrides(self) -> bool:
        return bool(self.camera or self.hfov is not None or self.tasks)


@dataclass(frozen=True)
class Plan:
    cameras: dict[str, str]
    """The camera's name for each stream that is replayed."""
    setups: list[TaskSetup]
    mirrored: set[str]
    """The cameras whose pictures are still to be turned the right way round."""
    drift_limits_deg: dict[str, float] = field(default_factory=dict)


def plan(recording: Recording, choice: Choice, scratch: Path) -> Plan:
    """`scratch` takes the files that a black box holds."""
    notes = recording.notes
    recorded = read_notes(notes, scratch, str(recording.path)) if notes else None
    config = choice.config or (recorded.config if recorded and not choice.overrides else None)
    if config is None:
        return _plan_without_config(recording, choice, recorded)
    cameras = _match(recording, config, choice.topic, recorded.cameras if recorded else {})
    mirrored = {
        name
        for stream, name in cameras.items()
        if (choice.mirror or config.cameras[name].mirror) and not _is_corrected(recorded, stream)
    }
    setups = [
        replace(
            setup, geometry=recording.with_own_lens(setup.geometry, stream, mirror=name in mirrored)
        )
        for stream, name in cameras.items()
        for setup in config.setups(name)
    ]
    if recorded is None:
        return Plan(cameras, setups, mirrored)
    if choice.topic is None:
        # A camera that was dead throughout has no topic, and its gauges raised alarms aboard.
        dead = set(recorded.cameras.values()) - set(cameras.values())
        setups += [setup for setup in config.setups() if setup.camera in dead]
    if frame_hz := recorded.frame_hz:
        setups = [replace(x, rate_hz=min(x.rate_hz or frame_hz, frame_hz)) for x in setups]
    given = choice.config.drift_limits_deg() if choice.config else None
    return Plan(cameras, setups, mirrored, recorded.drift_limits_deg if given is None else given)


def _is_corrected(recorded: Recorded | None, stream: str) -> bool:
    """A black box holds a mirrored camera's frames as the tasks got them."""
    camera = recorded and recorded.config.cameras.get(recorded.cameras.get(stream, ""))
    return bool(camera and camera.mirror)


def _plan_without_config(recording: Recording, choice: Choice, recorded: Recorded | None) -> Plan:
    stream = recording.choose(choice.topic)
    name, tasks = stream or choice.topic or str(recording.path), choice.tasks or ["sealine"]
    lens = load_lens(choice.camera) if choice.camera else None
    mirror = choice.mirror and not _is_corrected(recorded, stream)
    geometry = recording.with_own_lens(Camera(lens, choice.hfov), stream, mirror=mirror)
    setups = [task_setup(task, name, geometry=geometry) for task in dict.fromkeys(tasks)]
    return Plan({stream: name}, setups, {name} if mirror else set())


def _match(
    recording: Recording, config: Config, topic: str | None, recorded: dict[str, str]
) -> dict[str, str]:
    names = list(config.cameras)
    if "" in recording.streams:
        return {"": _maker(config, recording.path, topic)}
    streams = list(recording.streams)
    if topic is not None and topic in names:
        names = [topic]
    elif topic is not None:
        streams = [recording.choose(topic)]
    if len(streams) == len(names) == 1 and not recorded:
        return {streams[0]: names[0]}
    cameras: dict[str, str] = {}
    for name in names:
        own = [s for s in streams if (recorded.get(s) == name if recorded else _is_named(s, name))]
        if len(own) > 1 or set(own) & set(cameras):
            raise ConfigError(f"Camera {name!r} could be any of {own}. Give --topic with one.")
        cameras |= dict.fromkeys(own, name)
    if not cameras:
        raise ConfigError(
            f"No image topic of {recording.path} is named for a camera of the config. "
            f"The topics are {streams}, and the cameras {names}. Name a camera for its topic."
        )
    for name in names if topic is None else ():
        if name not in cameras.values():
            log.warning("%s has no topic for camera %r.", recording.path, name)
    return cameras


def _is_named(topic: str, camera: str) -> bool:
    """/bow/image_raw and /bow_camera/image are the bow's; /rainbow/image is not."""
    return bool(re.search(rf"(^|[/_]){re.escape(camera.strip('/'))}($|[/_])", topic))


def _maker(config: Config, recording: Path, topic: str | None) -> str:
    """Which of the config's cameras made a video or an image folder."""
    names = list(config.cameras)
    if topic is not None:
        if topic not in names:
            raise ConfigError(f"The config has no camera {topic!r}. {suggest(topic, names)}")
        return topic
    files = {name: camera.camera_source().file for name, camera in config.cameras.items()}
    playing = [
        name for name, file in files.items() if file and file.resolve() == recording.resolve()
    ]
    for matches in (names, playing, [name for name in names if name == recording.stem]):
        if len(matches) == 1:
            return matches[0]
    raise ConfigError(
        f"Which camera recorded {recording}? Give --topic with one of: {', '.join(names)}."
    )

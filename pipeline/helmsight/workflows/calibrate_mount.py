"""`helmsight calibrate mount`: a camera's tilt, from a clip of a vessel level on average."""

import logging
import math
from pathlib import Path

import numpy as np
from tqdm import tqdm

from helmsight.calibration.camera import Camera
from helmsight.calibration.mount import Mount, rotation
from helmsight.calibration.writing import inline_mount_text, mount_text
from helmsight.core.arrays import Array
from helmsight.core.errors import ConfigError, InputError
from helmsight.core.paths import refuse_existing, refuse_overwriting, write_text
from helmsight.core.records.attitude import SeaLine
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.perception.sealine.estimator import ENOUGH_ROWS
from helmsight.sources.recording import Decoding, Recording
from helmsight.tasks.job import Job
from helmsight.tasks.table import task_setup

log = logging.getLogger(__name__)

_LEAST_FRAMES, _LEAST_SHARE = 10, 0.5
_LEAST_SD_DEG, _MOST_SD_DEG = 0.05, 0.5


def calibrate_mount(
    recording: Recording,
    topic: str | None,
    camera: Camera,
    facing_deg: float,
    out: Path,
    options: EngineOptions,
    *,
    mirror: bool,
    force: bool,
) -> str:
    camera = recording.with_own_lens(camera, recording.choose(topic), mirror=mirror)
    if camera.calibration is None and camera.hfov_deg is None:
        raise ConfigError("The mount's pitch needs the lens. Give --camera or --hfov.")
    refuse_overwriting([out], recording.files)
    refuse_existing(out, force=force)
    downs, frames = [], 0
    with EngineSet(options) as engines:
        job = Job(task_setup("sealine", "camera", geometry=camera), engines.open)
        decoding = Decoding(ENOUGH_ROWS, whole=False, mirrored=["camera"] if mirror else [])
        pictures = recording.frames("camera", topic, decoding)
        for frame in tqdm(pictures, total=recording.frame_count, disable=None):
            if isinstance(frame, InputError):
                log.warning("%s", frame)
                continue
            (line,) = job.process(frame)
            frames += 1
            assert isinstance(line, SeaLine)
            if line.trusted and line.pitch_deg is not None and line.roll_deg is not None:
                downs.append(
                    rotation(0, math.radians(line.pitch_deg), math.radians(line.roll_deg))[2]
                )
    if len(downs) < max(_LEAST_FRAMES, _LEAST_SHARE * frames):
        raise InputError(
            f"Only {len(downs)} of {frames} frames show an open horizon with clear angles. "
            "Record at sea in good light, with the lens calibrated."
        )
    mount = _mean_mount(np.array(downs), facing_deg)
    write_text(out, mount_text(mount))
    return f'Wrote {out}. In the config, give mount = "{out}", or:\n{inline_mount_text(mount)}'


def _mean_mount(downs: Array, facing_deg: float) -> Mount:
    """`downs` are unit vectors in the camera's forward, right and down axes, in order of time."""

    def angles_deg(part: Array) -> Array:
        # The taper keeps an unfinished roll at either end from counting.
        x, y, z = np.hanning(len(part) + 2)[1:-1] @ part
        return np.degrees([math.atan2(y, z), math.atan2(-x, math.hypot(y, z))])

    length = 2 * len(downs) // 3
    parts = [angles_deg(downs[start : start + length]) for start in (0, length // 4, length // 2)]
    sd_deg = max(float(np.std(parts, axis=0).max()), _LEAST_SD_DEG)
    roll_deg, pitch_deg = angles_deg(downs).round(2).tolist()
    if sd_deg > _MOST_SD_DEG:
        raise InputError(
            f"The mean attitude wanders by {sd_deg:.1f} degrees within the clip. "
            "Record a minute or more, on a steady course."
        )
    if abs(roll_deg) > 45:
        raise InputError(f"The camera is rolled by {roll_deg:.0f} degrees. Mount it within 45.")
    return Mount(
        facing_deg=facing_deg, pitch_deg=pitch_deg, roll_deg=roll_deg, sd_deg=round(sd_deg, 2)
    )

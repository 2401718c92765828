"""Other sensors' samples in a bag."""

import json
import math
from typing import Any

from helmsight.core.errors import InputError
from helmsight.core.samples import SAMPLE_TYPES, AttitudeSample, Sample

RECORDED_TOPIC = "/helmsight/samples"
"""Of a black box: each sample as JSON in a string message."""


def sample_text(sample: Sample) -> str:
    fields = {name: value for name, value in vars(sample).items() if name != "clock_s"}
    return json.dumps({"type": sample.type, **fields})


def recorded_sample(text: str) -> Sample | None:
    """None for a type that a later release has added."""
    try:
        fields = json.loads(text)
        kind = SAMPLE_TYPES.get(fields.pop("type"))
        return None if kind is None else kind(**fields, clock_s=float(fields["time_s"]))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError("it is not a sample") from error


def imu_sample(message: Any, topic: str, time_s: float) -> AttitudeSample | None:
    """Of a body with x forward and z up (REP 103). None if the IMU gives no orientation."""
    x, y, z, w = (getattr(message.orientation, axis) for axis in "xyzw")
    length = x * x + y * y + z * z + w * w
    if message.orientation_covariance[0] < 0 or not 0.5 < length < 2:
        return None
    roll = math.atan2(2 * (w * x + y * z), length - 2 * (x * x + y * y))
    pitch = -math.asin(min(max(2 * (w * y - z * x) / length, -1), 1))
    return AttitudeSample(
        source=topic,
        time_s=time_s,
        clock_s=time_s,
        roll_deg=math.degrees(roll),
        pitch_deg=math.degrees(pitch),
    )

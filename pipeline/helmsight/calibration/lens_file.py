"""ROS, OpenCV and Kalibr camera calibration files."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from helmsight.calibration.lens import Lens
from helmsight.core.arrays import Array
from helmsight.core.errors import ConfigError
from helmsight.core.paths import read_settings_text, write_text

_PINHOLE = ("plumb_bob", "rational_polynomial", "radtan", "none")
_FISHEYE = ("equidistant", "equi", "fisheye")


def load_lens(path: Path) -> Lens:
    # OpenCV's "%YAML:1.0" is no YAML directive. BaseLoader ignores its tags and builds only
    # strings, lists and tables, which also stops "1e-05" and "0.00001" from differing in type.
    text = re.sub(r"\A\s*%YAML.*", "", read_settings_text(path))
    try:
        table = yaml.load(text, yaml.BaseLoader)
        if not isinstance(table, dict):
            raise ValueError("it holds no table of keys")
        return _kalibr(table["cam0"], path) if "cam0" in table else _ros_or_opencv(table, path)
    except KeyError as error:
        problem = f"it has no {error}"
    except (yaml.YAMLError, TypeError, ValueError) as error:
        problem = " ".join(str(error).split())
    raise ConfigError(
        f"Cannot use {path} as a camera calibration: {problem}. "
        "Give a complete ROS, OpenCV or Kalibr YAML file."
    )


def _numbers(table: dict[str, Any], key: str, *counts: int) -> list[float]:
    entry = table[key]
    entry = entry["data"] if isinstance(entry, dict) else entry
    numbers = [float(number) for number in (entry if isinstance(entry, list) else [entry])]
    if len(numbers) not in counts or not all(map(math.isfinite, numbers)):
        expected = " or ".join(map(str, counts))
        raise ValueError(f"{key} should hold {expected} finite numbers, not {numbers}")
    return numbers


def _kalibr(camera: dict[str, Any], path: Path) -> Lens:
    if camera["camera_model"] != "pinhole":
        raise ValueError(f"camera_model {camera['camera_model']!r} is not supported, only pinhole")
    intrinsics, size = _numbers(camera, "intrinsics", 4), _numbers(camera, "resolution", 2)
    distortion = _numbers(camera, "distortion_coeffs", 0, 4, 5)
    return lens_from_numbers(size, intrinsics, distortion, camera["distortion_model"], str(path))


def _ros_or_opencv(table: dict[str, Any], path: Path) -> Lens:
    fx, _, cx, _, fy, cy, *_ = _numbers(table, "camera_matrix", 9)
    size = _numbers(table, "image_width", 1) + _numbers(table, "image_height", 1)
    distortion = _numbers(table, "distortion_coefficients", 0, 4, 5, 8, 12, 14)
    model = table.get("distortion_model")
    if model is None and "fisheye_model" in table:
        model = "plumb_bob" if table["fisheye_model"] == "0" else "fisheye"
    if model is None and len(distortion) == 4:
        raise ValueError(
            "four distortion coefficients may be a pinhole's or a fisheye's; "
            "add the line 'distortion_model: plumb_bob' or 'distortion_model: equidistant'"
        )
    return lens_from_numbers(size, [fx, fy, cx, cy], distortion, model or "plumb_bob", str(path))


def lens_from_numbers(
    size: list[float], intrinsics: list[float], distortion: list[float], model: str, origin: str
) -> Lens:
    """Raises ValueError if they describe no lens."""
    model = str(model).lower()
    if model not in _PINHOLE + _FISHEYE:
        raise ValueError(f"distortion_model {model!r} is none of {', '.join(_PINHOLE + _FISHEYE)}")
    fx, fy, cx, cy = intrinsics
    counts = (4,) if model in _FISHEYE else (0, 4, 5, 8, 12, 14)
    if len(distortion) not in counts or not all(map(math.isfinite, (*intrinsics, *distortion))):
        raise ValueError(f"its {len(distortion)} distortion coefficients do not suit {model}")
    if min(fx, fy) <= 0 or min(size) < 1:
        raise ValueError("its focal lengths and image size must be above zero")
    if not (0 < cx < size[0] and 0 < cy < size[1]):
        raise ValueError("its optical centre lies outside the image")
    width, height = map(int, size)
    return Lens((width, height), (fx, fy), (cx, cy), tuple(distortion), model in _FISHEYE, origin)


def ros_table(lens: Lens, name: str) -> dict[str, Any]:
    """The lens as a ROS calibration file holds it."""

    def matrix(values: Array) -> dict[str, Any]:
        rows, columns = values.shape
        return {"rows": rows, "cols": columns, "data": values.ravel().round(10).tolist()}

    pinhole = "plumb_bob" if len(lens.distortion) <= 5 else "rational_polynomial"
    return {
        "image_width": lens.size[0],
        "image_height": lens.size[1],
        "camera_name": name,
        "camera_matrix": matrix(lens.matrix()),
        "distortion_model": "equidistant" if lens.fisheye else pinhole,
        "distortion_coefficients": matrix(np.array([lens.distortion or (0.0,) * 5])),
        "rectification_matrix": matrix(np.eye(3)),
        "projection_matrix": matrix(lens.matrix() @ np.eye(3, 4)),
    }


def save_lens(lens: Lens, path: Path) -> None:
    text = yaml.safe_dump(ros_table(lens, path.stem), sort_keys=False, default_flow_style=None)
    write_text(path, text)

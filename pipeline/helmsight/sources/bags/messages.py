"""The ROS messages that Helmsight understands."""

import math
import re
from functools import cache
from io import BytesIO
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image as Pillow
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from helmsight.calibration.lens import Lens
from helmsight.calibration.lens_file import lens_from_numbers
from helmsight.core.arrays import Array
from helmsight.core.errors import InputError
from helmsight.core.frames import as_bgr
from helmsight.core.pictures import Picture, PlanarPicture
from helmsight.sources.bags.storage import UNWRITTEN, Raw, Topic
from helmsight.sources.images import check_size
from helmsight.sources.recording import picture_of

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, IMU = "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/Imu"

# For files that hold no definitions.
_VIDEO_TYPES = {
    "foxglove_msgs/msg/CompressedVideo": (
        "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
    ),
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": (
        "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\n"
        "uint8 flags\nbool is_bigendian\nuint8[] data"
    ),
}
IMAGE_TYPES = (IMAGE, COMPRESSED, *_VIDEO_TYPES)

# Each with its channels, and its conversion to BGR. ROS names a Bayer pattern by its first cell.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, None),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerRGGB2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerBGGR2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGRBG2BGR),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
    "nv12": (1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, cv2.COLOR_YUV2BGR_NV21),
}
_REDUCED = ((4, cv2.IMREAD_REDUCED_COLOR_4), (2, cv2.IMREAD_REDUCED_COLOR_2))
_ALIASES = {
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc1": "mono16",
}
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"


@cache
def typestore(encoding: str) -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC if encoding == "ros1" else Stores.ROS2_HUMBLE)
    for name, definition in _VIDEO_TYPES.items():
        store.register(get_types_from_msg(definition, name))
    return store


def is_picture(topic: Topic) -> bool:
    return topic.type in IMAGE_TYPES and topic.encoding in ("cdr", "ros1")


def deserialize(raw: Raw) -> Any:
    store = typestore(raw.topic.encoding)
    read = store.deserialize_ros1 if raw.topic.encoding == "ros1" else store.deserialize_cdr
    try:
        return read(raw.data, raw.topic.type)
    except Exception as error:  # Its generated code raises whatever the bytes lead it to.
        raise InputError(f"it is not a whole {raw.topic.type}") from error


def stamp_s(message: Any) -> float:
    stamp = message.header.stamp if hasattr(message, "header") else message.timestamp
    return float(stamp.sec + stamp.nanosec * 1e-9)


def video_codec(topic: Topic, message: Any) -> str | None:
    """The decoder for a message that is a packet of a stream, and not a picture by itself."""
    if topic.type == IMAGE:
        return None
    name = (message.format if hasattr(message, "format") else message.encoding).lower()
    return "h264" if "264" in name else "hevc" if "265" in name or "hevc" in name else None


class _Header(NamedTuple):
    text: bytes
    size: tuple[int, int]
    is_colour_jpeg: bool


class Pictures:
    """Decodes a bag's image messages, on any thread."""

    def __init__(self, enough_rows: float) -> None:
        self._enough_rows = enough_rows
        self._last: _Header | None = None

    def _header(self, data: Array) -> _Header:
        """Read first, so that a huge picture is refused undecoded. A camera repeats its own."""
        if (last := self._last) and data[: len(last.text)].tobytes() == last.text:
            return last
        start = BytesIO(data[: 1 << 18].data)
        try:
            with Pillow.open(start, formats=("JPEG", "PNG")) as picture:
                check_size("it", *picture.size)
                is_colour_jpeg = (picture.format, picture.mode) == ("JPEG", "RGB")
                header = _Header(data[: start.tell()].tobytes(), picture.size, is_colour_jpeg)
        except (OSError, SyntaxError, ValueError, Pillow.DecompressionBombError) as error:
            raise InputError("it is not a JPEG, a PNG or H.264") from error
        self._last = header
        return header

    def of(self, topic: Topic, message: Any) -> Picture | Array:
        if topic.type == IMAGE:
            return picture_of(_raw_pixels(message))
        header, size, is_colour_jpeg = self._header(message.data)
        if header.startswith(_JPEG_START) and _is_unfinished(message.data[len(header) :]):
            raise InputError("its picture is cut off")
        for factor, flags in _REDUCED if is_colour_jpeg else ():
            if size[1] >= factor * self._enough_rows and math.gcd(*size) % factor == 0:
                small = _decoded(message, flags | cv2.IMREAD_IGNORE_ORIENTATION)
                return PlanarPicture([small], size, lambda: as_bgr(_decoded(message)))
        return picture_of(_decoded(message))


def _is_unfinished(scan: Array) -> bool:
    """The decoder would fill in the rest. Some cameras pad with zeros, but after the end mark."""
    is_padded = scan[-len(UNWRITTEN) :].tobytes() == UNWRITTEN
    return is_padded and _JPEG_END not in scan.tobytes()


def _decoded(message: Any, flags: int = cv2.IMREAD_UNCHANGED) -> Array:
    pixels = cv2.imdecode(message.data, flags)
    if pixels is None:
        raise InputError("its picture is damaged")
    mosaic = re.match(r"bayer_[rgb]{4}", getattr(message, "format", ""))
    code = _LAYOUTS.get(mosaic[0], (1, None))[1] if mosaic and pixels.ndim == 2 else None
    return pixels if code is None else cv2.cvtColor(pixels, code)


def _raw_pixels(message: Any) -> Array:
    name = _ALIASES.get(message.encoding.lower(), message.encoding.lower())
    layout = name if name in _LAYOUTS else re.sub(r"(8|16)$", "", name)
    if layout not in _LAYOUTS:
        raise InputError(f"its encoding {message.encoding!r} is not one of colour or grey pixels")
    check_size("it", message.width, message.height)
    channels, code = _LAYOUTS[layout]
    dtype = np.dtype((">u2" if message.is_bigendian else "<u2") if name.endswith("16") else "u1")
    rows = message.height * 3 // 2 if layout.startswith("nv") else message.height
    pixel = channels * dtype.itemsize
    strides = (message.step or message.width * pixel, pixel, dtype.itemsize)
    try:
        if strides[0] < message.width * pixel or not rows * message.width:
            raise ValueError
        pixels: Array = np.ndarray((rows, message.width, channels), dtype, message.data, 0, strides)
        pixels = pixels.astype(dtype.newbyteorder("="), copy=False)
        return pixels if code is None else cv2.cvtColor(pixels, code)
    except (TypeError, ValueError, cv2.error) as error:
        raise InputError("its size, step and data do not agree") from error


def lens(message: Any, origin: str, *, rectified: bool) -> Lens:
    """Raises ValueError if the CameraInfo is not a calibration of the whole picture."""
    ros1 = hasattr(message, "K")
    matrix, projection, distortion = (getattr(message, x.upper() if ros1 else x) for x in "kpd")
    if message.roi.width not in (0, message.width) or message.roi.height not in (0, message.height):
        raise ValueError("it is for a cropped picture")
    intrinsics = projection[[0, 5, 2, 6]] if rectified else matrix[[0, 4, 2, 5]]
    model = "none" if rectified or not len(distortion) else message.distortion_model or "plumb_bob"
    distortion = [] if rectified else distortion.tolist()
    size = [message.width, message.height]
    return lens_from_numbers(size, intrinsics.tolist(), distortion, model, origin)

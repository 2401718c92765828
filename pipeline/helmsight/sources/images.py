"""Photos on disk."""

import re
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, UnidentifiedImageError
from PIL import Image as Pillow

from helmsight.core.arrays import Array, Image
from helmsight.core.errors import InputError
from helmsight.core.frames import MAX_SIDE_PX, as_bgr

MAX_PIXELS = 64_000_000

# Pillow warns of odd tags. A filter around each read would not be safe on several threads.
warnings.filterwarnings("ignore", module=r"PIL\.")

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
_TOO_LARGE = (
    f"is over the limit of {MAX_PIXELS // 10**6} megapixels, or {MAX_SIDE_PX} px a side. "
    "Shrink it first."
)

# By EXIF orientation. Pillow's own helper also rewrites the tags, and fails on mistyped ones.
_UPRIGHT: dict[object, Pillow.Transpose] = {
    2: Pillow.Transpose.FLIP_LEFT_RIGHT,
    3: Pillow.Transpose.ROTATE_180,
    4: Pillow.Transpose.FLIP_TOP_BOTTOM,
    5: Pillow.Transpose.TRANSPOSE,
    6: Pillow.Transpose.ROTATE_270,
    7: Pillow.Transpose.TRANSVERSE,
    8: Pillow.Transpose.ROTATE_90,
}


def check_size(path: Path | str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE_PX:
        raise InputError(f"{path} ({width}x{height}) {_TOO_LARGE}")


def read_image(path: Path) -> Image:
    """The picture, turned upright by its EXIF tag. Its size is checked before it is decoded."""
    return _read(path, _pixels)


def try_image(path: Path) -> Image | InputError:
    try:
        return read_image(path)
    except InputError as error:
        return error


def read_classes(path: Path) -> Array:
    """A mask's numbers, uint8 (height, width): its grey levels, or the indices of its palette."""

    def numbers(picture: Pillow.Image) -> Array:
        planes = np.atleast_3d(np.asarray(picture))[..., :3]
        if planes.max() > 255 or (picture.mode != "LA" and np.ptp(planes, axis=2).any()):
            raise InputError(f"{path} holds colours. Save it with a palette, or as class numbers.")
        return planes[..., 0].astype(np.uint8)

    return _read(path, numbers)


def _read(path: Path, convert: Callable[[Pillow.Image], Array]) -> Array:
    try:
        with Pillow.open(path, formats=_FORMATS) as picture:
            check_size(path, *picture.size)
            if picture.mode == "F":
                raise InputError(f"{path} has floating-point pixels. Save it as 8 or 16 bits.")
            picture.load()
            turn = _UPRIGHT.get(picture.getexif().get(ExifTags.Base.Orientation))
            return convert(picture if turn is None else picture.transpose(turn))
    except Pillow.DecompressionBombError as error:
        raise InputError(f"{path} {_TOO_LARGE}") from error
    except UnidentifiedImageError as error:
        check_file(path)
        raise InputError(
            f"{path} is not an image. Give a JPEG, PNG, BMP, TIFF, WebP or PPM file."
        ) from error
    except (OSError, SyntaxError, ValueError) as error:
        check_file(path)
        raise InputError(f"{path} is cut off or damaged ({error}). Copy it again.") from error


def _pixels(picture: Pillow.Image) -> Image:
    if picture.mode.startswith("I"):
        return as_bgr(np.asarray(picture).clip(0, 65535).astype(np.uint16))
    colour = picture if picture.mode == "RGB" else picture.convert("RGB")
    return cv2.cvtColor(np.asarray(colour), cv2.COLOR_RGB2BGR)


def is_image_name(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def check_file(path: Path) -> None:
    """Raise if the file is missing, unreadable or empty."""
    try:
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path} is empty. Copy it again.")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def list_images(folder: Path) -> list[Path]:
    """The folder's pictures, with frame2 before frame10. Hidden files are passed over."""
    try:
        entries: Iterable[Path] = list(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from error
    paths = [p for p in entries if is_image_name(p) and not p.name.startswith(".")]
    if not paths:
        raise InputError(f"{folder} holds no images. Give a folder of JPEG or PNG files.")
    return in_order(paths)


def in_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(24), p.name))

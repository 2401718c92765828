"""Photos on disk."""

import re
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, UnidentifiedImageError
from PIL import Image as Pillow

from helmsight.core.arrays import Array, Image
from helmsight.core.errors import InputError
from helmsight.core.frames import MAX_SIDE_PX, as_bgr, unmirrored

MAX_PIXELS = 64_000_000

# Pillow warns of odd tags. A filter around each read would not be safe on several threads.
warnings.filterwarnings("ignore", module=r"PIL\.")

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
_TOO_LARGE = (
    f"is over the limit of {MAX_PIXELS // 10**6} megapixels, or {MAX_SIDE_PX} px a side. "
    "Shrink it first."
)

# By EXIF orientation: whether to transpose, and then OpenCV's code for a flip.
_UPRIGHT: dict[object, tuple[bool, int | None]] = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


def check_size(path: Path | str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE_PX:
        raise InputError(f"{path} ({width}x{height}) {_TOO_LARGE}")


def read_image(path: Path, *, mirror: bool = False) -> Image:
    """The picture, turned upright by its EXIF tag. Its size is checked before it is decoded."""
    image = as_bgr(read_pixels(path))
    return unmirrored(image) if mirror else image


def read_pixels(path: Path) -> Array:
    """Like `read_image`, but 16-bit grey is left as it is."""
    return _read(path, partial(_pixels, path))


def try_image(path: Path, *, mirror: bool = False) -> Image | InputError:
    try:
        return read_image(path, mirror=mirror)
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
            pixels = convert(picture)
            # Pillow's own helper also rewrites the tags, and fails on mistyped ones.
            if turn := _UPRIGHT.get(picture.getexif().get(ExifTags.Base.Orientation)):
                transposed, flip = turn
                pixels = cv2.transpose(pixels) if transposed else pixels
                pixels = pixels if flip is None else cv2.flip(pixels, flip)
            return pixels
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


def _pixels(path: Path, picture: Pillow.Image) -> Array:
    if picture.format in ("JPEG", "MPO") and picture.mode == "RGB":
        # OpenCV gives Pillow's pixels, without its three copies of them.
        flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
        if (image := cv2.imdecode(np.fromfile(path, np.uint8), flags)) is None:
            raise ValueError("its JPEG data ends early or is wrong")
        return image
    if picture.mode.startswith("I"):
        return np.asarray(picture).clip(0, 65535).astype(np.uint16)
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

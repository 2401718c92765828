"""Photos on disk."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps, UnidentifiedImageError

from helmsight.core.arrays import Image
from helmsight.core.errors import InputError
from helmsight.core.frames import as_bgr

MAX_PIXELS = 64_000_000

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
_TOO_LARGE = f"is over the limit of {MAX_PIXELS // 10**6} megapixels. Shrink it first."


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{path} ({width}x{height}) {_TOO_LARGE}")


def read_image(path: Path) -> Image:
    """The picture, turned upright by its EXIF tag. Its size is checked before it is decoded."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Pillow.open(path, formats=_FORMATS) as picture:
                check_size(path, *picture.size)
                ImageOps.exif_transpose(picture, in_place=True)
                if picture.mode.startswith("I"):
                    return as_bgr(np.asarray(picture).clip(0, 65535).astype(np.uint16))
                if picture.mode == "F":
                    raise InputError(
                        f"{path} has floating-point pixels. Save it with 8 or 16 bits."
                    )
                colour = picture if picture.mode == "RGB" else picture.convert("RGB")
                return cv2.cvtColor(np.asarray(colour), cv2.COLOR_RGB2BGR)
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
    paths = [p for p in entries if p.suffix.lower() in _SUFFIXES and not p.name.startswith(".")]
    if not paths:
        raise InputError(f"{folder} holds no images. Give a folder of JPEG or PNG files.")
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(24), p.name))

"""Pictures on disk, and for pages."""

from pathlib import Path

import cv2

from helmsight.core.arrays import Image
from helmsight.core.errors import OutputError
from helmsight.core.frames import as_jpeg, shrunk


def write_picture(path: Path, image: Image) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from error


def jpeg(image: Image, longest_px: int) -> bytes:
    """For a page."""
    small = shrunk(image, min(longest_px / max(image.shape), 1))
    return as_jpeg(small, 80).tobytes()

"""Images with several people's segmentations, laid out as BSDS500 is (see docs/training.md)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.errors import InputError
from helmsight.sources.images import list_images, read_classes, read_image


@dataclass(frozen=True)
class Segmented:
    image: Image
    regions: Array
    """uint8 (people, height, width). The numbers mean nothing across people."""


def load_segmented(folder: Path, every: int = 1) -> list[Segmented]:
    """From `images` and `segments` in the folder; else from those of its `train` and `val`."""
    parts = [folder] if (folder / "images").is_dir() else [folder / "train", folder / "val"]
    paths = [p for part in parts if part.is_dir() for p in sorted(list_images(part / "images"))]
    if not paths:
        raise InputError(f"{folder} has no folder `images`. See docs/training.md.")
    found = []
    for path in paths[::every]:
        image, stack = read_image(path), path.parent.parent / "segments" / f"{path.stem}.png"
        regions = read_classes(stack)
        if regions.shape[1] != image.shape[1] or len(regions) % len(image):
            raise InputError(f"{stack} is not a stack of region maps of the size of {path.name}.")
        found.append(Segmented(image, regions.reshape(-1, *image.shape[:2])))
    return found


def boundaries(regions: Array) -> Array:
    """Where a pixel's region differs from that to its right, below it, or both. Not yet thinned."""
    padded = np.pad(regions, ((0, 0), (0, 1), (0, 1)), "edge")
    neighbours = padded[:, :-1, 1:], padded[:, 1:, :-1], padded[:, 1:, 1:]
    return np.asarray(
        (regions != neighbours[0]) | (regions != neighbours[1]) | (regions != neighbours[2])
    )

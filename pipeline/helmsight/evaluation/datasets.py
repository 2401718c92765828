"""Labelled folders: a `labels.jsonl` beside the images it names (see docs/training.md)."""

from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError, model_validator

from helmsight.core.arrays import Array, Image
from helmsight.core.errors import InputError
from helmsight.sources.images import list_images, read_classes, read_image

Point = tuple[float, float]


class Labelled(BaseModel):
    """One line of `labels.jsonl`. Paths are resolved against the folder on loading."""

    image: Path
    mask: Path | None = None
    source: str = "own"

    def read(self) -> Image:
        return read_image(self.image)

    def read_mask(self) -> Array | None:
        """Class numbers, uint8 (height, width)."""
        return None if self.mask is None else read_classes(self.mask)


class SeaLabel(Labelled):
    kind: Literal["horizon", "shore", "mixed", "none", "mask_only"]
    points: list[Point] = []
    horizon: Point | None = None
    """y at the first and the last column, where a straight horizon was labelled as such."""
    labeller: str = "human"
    water_only: bool = False
    """The mask marks only the water, so its 255 means "not water" and not "unknown"."""

    @model_validator(mode="before")
    @classmethod
    def _from_mask_note(cls, line: Any) -> Any:
        """Any `mask_note` is the older spelling of `water_only`."""
        if isinstance(line, dict) and line.get("mask_note"):
            return {"water_only": True} | line
        return line


class DialLabel(BaseModel):
    box: tuple[float, float, float, float] | None = None
    min: float | None = None
    max: float | None = None
    value: float | None = None
    unit: str | None = None
    inner_ring: bool = False
    """The range and the value are those of a dual scale's inner ring."""
    keypoints: dict[str, Point] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_note(cls, dial: Any) -> Any:
        """A `note` with "inner one" in it is the older spelling of `inner_ring`."""
        if isinstance(dial, dict) and "inner one" in str(dial.get("note")):
            return {"inner_ring": True} | dial
        return dial

    def box_in(self, image: Image) -> tuple[float, float, float, float]:
        return self.box or (0, 0, image.shape[1], len(image))


class ClipLabel(BaseModel):
    """A JSON file beside a video of one dial."""

    clip: Path
    min: float
    max: float
    readings: dict[int, float]
    """By frame, counted from 0."""


class GaugeLabel(Labelled):
    dials: list[DialLabel] = []


Label = TypeVar("Label", bound=Labelled)


def load_labels(folder: Path, schema: type[Label]) -> list[Label]:
    path = folder / "labels.jsonl"
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {path}: {error}. Give a folder that holds a UTF-8 labels.jsonl."
        ) from error
    labels = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            label = schema.model_validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"])) or "the line"
            raise InputError(
                f"{path} line {number}: {field}: {first['msg']}. See docs/training.md."
            ) from error
        label.image = folder / label.image
        label.mask = label.mask and folder / label.mask
        labels.append(label)
    if not labels:
        raise InputError(f"{path} is empty. Add one line for each image.")
    return labels


def load_masked(folder: Path) -> list[SeaLabel]:
    """From `labels.jsonl`; or from a VOC-style folder, whose images and masks share their stems."""
    if (folder / "labels.jsonl").exists():
        return load_labels(folder, SeaLabel)
    for images, masks in (("JPEGImages", "SegmentationClass"), ("images", "masks")):
        if (folder / images).is_dir() and (folder / masks).is_dir():
            photos = {path.stem: path for path in list_images(folder / images)}
            return [
                SeaLabel(image=photos[mask.stem], mask=mask, kind="mask_only")
                for mask in list_images(folder / masks)
                if mask.stem in photos
            ]
    raise InputError(
        f"{folder} has no labels.jsonl, and no folders of images and masks. See docs/training.md."
    )

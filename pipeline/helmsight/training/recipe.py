"""Training recipes: the TOML files under engines/."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from helmsight.core.settings import Settings, load_toml
from helmsight.sources.images import list_images


class Recipe(Settings):
    seed: NonNegativeInt = 0
    steps: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0.02
    height: PositiveInt
    width: PositiveInt
    channels: list[PositiveInt] = []
    trunk: str | None = None
    """Pretrained weights: a name on the Hugging Face hub, or a folder."""
    teacher: str | None = None
    """A DINOv2, likewise. It learns the labels, and then labels the photos that have none."""
    teacher_steps: PositiveInt = 1500
    """For the edge and scene nets, whose teacher is fine-tuned."""
    unlabelled: list[str] = []
    """Folders of more photos, relative to the data folder. Missing ones are passed over."""
    full_resolution: bool = False
    """MacuNet as published: no strided stem, and a decoder back to the input's size."""
    real_share: Annotated[float, Field(ge=0, le=1)] = 0.1
    """Of MacuNet's samples; the rest are rendered."""
    head_only: bool = False
    """Train only MacuNet's mask head or the edge net's fusion, from an earlier run's weights."""
    head_steps: NonNegativeInt = 0
    """Steps of that kind to follow the others, as a second phase."""
    joint: bool = False
    """Train the edge net's fusion in the first phase too, ahead of its branches' own losses."""
    crop: PositiveInt | None = None
    """The width of a sample, where it is less than the input's."""
    guided: bool = True
    """With the edge net's segmentation branch, or the scene net's FSTED module."""
    classes: Annotated[int, Field(ge=2, le=255)] = 3
    """Of the scene net."""
    leave_out: list[str] = []
    """Values of `source` in the labels to skip, for measuring how a model generalises."""

    def unlabelled_images(self, data: Path) -> dict[str, list[Path]]:
        folders = [folder for folder in self.unlabelled if (data / folder).is_dir()]
        return {folder: list_images(data / folder) for folder in folders}


def load_recipe(model: str, path: Path | None = None) -> Recipe:
    return load_toml(path or Path(__file__).parent / "recipes" / f"{model}.toml", Recipe)

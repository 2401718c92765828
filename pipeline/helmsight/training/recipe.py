"""Training recipes: the TOML files under engines/.

`Recipe` is what the loop needs. The classes below it are switches that several models share; a
model's own recipe is beside its task.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from helmsight.core.settings import Settings
from helmsight.evaluation.datasets import Label
from helmsight.sources.images import list_images


class Recipe(Settings):
    seed: NonNegativeInt = 0
    steps: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0.02
    height: PositiveInt
    width: PositiveInt

    @model_validator(mode="before")
    @classmethod
    def _own_keys(cls, table: Any) -> Any:
        """A stray key is often another model's, so the nearest known one would be a bad guess."""
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(
                    f"{key!r} means nothing to this model. "
                    f"Remove it, or use one of: {', '.join(cls.model_fields)}."
                )
        return table


class WithTrunk(Recipe):
    trunk: str | None = None
    """MobileNet's pretrained weights: a name on the Hugging Face hub, or a folder."""


class WithHead(Recipe):
    head_only: bool = False
    """Train only the network's head, from an earlier run's weights."""
    head_steps: NonNegativeInt = 0
    """Steps of that kind to follow the others, as a second phase."""


class WithSources(Recipe):
    leave_out: list[str] = []
    """Values of `source` in the labels to skip, for measuring how a model generalises."""

    def kept(self, labels: Iterable[Label]) -> list[Label]:
        return [label for label in labels if label.source not in self.leave_out]


class WithUnlabelled(Recipe):
    unlabelled: list[str] = []
    """Folders of more photos, relative to the data folder. Missing ones are passed over."""

    def unlabelled_images(self, data: Path) -> dict[str, list[Path]]:
        folders = [folder for folder in self.unlabelled if (data / folder).is_dir()]
        return {folder: list_images(data / folder) for folder in folders}

"""Training recipes: the TOML files under engines/.

`Recipe` is what the loop needs. The classes below it are switches that several models share; a
model's own recipe is beside its task.
"""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from helmsight.core.settings import Settings
from helmsight.evaluation.datasets import Label
from helmsight.sources.images import list_images

log = logging.getLogger(__name__)

# The first release took these in any model's recipe, so a user's may hold them to no purpose.
_TOLERATED_KEYS = {
    "channels",
    "classes",
    "crop",
    "full_resolution",
    "guided",
    "head_only",
    "head_steps",
    "joint",
    "leave_out",
    "real_share",
    "teacher",
    "teacher_steps",
    "trunk",
    "unlabelled",
}


class Recipe(Settings):
    seed: NonNegativeInt = 0
    steps: PositiveInt
    batch: PositiveInt
    echo: PositiveInt = 1
    """How often a sample is shown, on average. It spares a fast device the wait for new ones."""
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0.02
    height: PositiveInt
    width: PositiveInt

    @model_validator(mode="before")
    @classmethod
    def _without_other_models_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        idle = (table.keys() & _TOLERATED_KEYS) - cls.model_fields.keys()
        for key in sorted(idle):
            log.warning("The recipe's %r means nothing to this model, and is ignored.", key)
        return {key: value for key, value in table.items() if key not in idle}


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

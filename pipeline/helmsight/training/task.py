"""What the training loop needs to know about a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Generic, TypeVar

from numpy.random import Generator
from torch import Tensor, nn

from helmsight.core.arrays import Array
from helmsight.training.recipe import Recipe

Sample = dict[str, Array]
Batch = dict[str, Tensor]
RecipeT = TypeVar("RecipeT", bound=Recipe)


class Network(nn.Module, ABC):
    """Takes uint8 (batch, height, width, channels). `forward` gives what the loss needs."""

    input_shape: tuple[int, ...]
    output_names: tuple[str, ...]

    @abstractmethod
    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        """The outputs of the shipped graph, in the order of `output_names`."""

    def delicate_parameters(self) -> Iterator[nn.Parameter]:
        """Pretrained ones that the full learning rate would ruin."""
        return iter(())

    def upgrade(self, saved: dict[str, Any]) -> None:
        """Rewrite, in place, a checkpoint that an earlier release laid out differently."""

    def only_head(self, head: nn.Module) -> "Network":
        """Freeze all else."""
        self.requires_grad_(False).eval()
        head.requires_grad_(True).train()
        return self


class TrainingTask(ABC, Generic[RecipeT]):
    recipe_type: type[RecipeT]

    def __init__(self, recipe: RecipeT, data: Path) -> None:
        self.recipe = recipe

    @staticmethod
    @abstractmethod
    def build(recipe: RecipeT) -> Network:
        """The network that ships, untrained. It needs no data, so a recipe can be checked first."""

    def network(self) -> Network:
        """The one that the loop trains."""
        return self.build(self.recipe)

    @abstractmethod
    def sample(self, rng: Generator, index: int) -> Sample:
        """The run's `index`-th example: `image`, and the targets that `losses` reads."""

    def prepared(self, batch: Batch) -> Batch:
        """The batch, with whatever is best worked out on its device."""
        return batch

    @abstractmethod
    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        """Named, weighted terms; the loop minimises their sum."""

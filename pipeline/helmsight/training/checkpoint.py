"""A run's state on disk: its step, its recipe, its weights and its optimiser."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

from helmsight.core.errors import ConfigError, InputError
from helmsight.training.recipe import Recipe
from helmsight.training.task import Network

Parts = Mapping[str, nn.Module | torch.optim.Optimizer]


class OtherNetworkError(ConfigError):
    """A checkpoint's weights do not fit the network that is being trained."""


def save(path: Path, parts: Parts, step: int, recipe: Recipe) -> None:
    state = {name: part.state_dict() for name, part in parts.items()}
    partial = path.with_suffix(".partial")
    torch.save({**state, "step": step, "recipe": recipe.model_dump()}, partial)
    partial.replace(path)


def resume(path: Path, network: Network, parts: Parts, recipe: Recipe) -> int:
    """Returns the steps done. Only the recipe's `steps` may have changed."""
    saved = _load(path)
    # A saved recipe may hold other models' keys, and lack those added since.
    then = type(recipe).model_construct(**saved["recipe"] | {"steps": recipe.steps})
    if changed := [key for key, value in recipe if getattr(then, key, None) != value]:
        raise ConfigError(
            f"{path} was made with another recipe, which differs in {', '.join(changed)}. "
            "Choose another --out."
        )
    network.upgrade(saved)
    _restore(path, saved, parts)
    return int(saved["step"])


def start_from(path: Path, network: nn.Module) -> None:
    """Take the weights that the other run would export."""
    _restore(path, _load(path), {"average": network})


def _load(path: Path) -> dict[str, Any]:
    refusal = f"{path} is not a checkpoint, or is damaged. Use a MODEL.pt that `train` wrote."
    try:
        saved = torch.load(path, map_location="cpu")
    except OSError:
        raise
    except Exception as error:  # The unpickler raises whatever the stray bytes lead it to.
        raise InputError(refusal) from error
    if not isinstance(saved, dict) or "average" not in saved:
        raise InputError(refusal)
    return saved


def _restore(path: Path, saved: Mapping[str, Any], parts: Parts) -> None:
    try:
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    except RuntimeError as error:
        raise OtherNetworkError(
            f"{path} holds another network's weights. Use a checkpoint of this model and size."
        ) from error

"""One seeded, resumable loop for every model."""

import logging
import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from helmsight.training.checkpoint import Parts, resume, save, start_from
from helmsight.training.echo import Echo
from helmsight.training.hardware import autocast, best_device
from helmsight.training.mobilenet import MobileNetTrunk
from helmsight.training.recipe import Recipe, WithTrunk
from helmsight.training.task import Network, Sample, TrainingTask
from helmsight.training.unfolding import start_from_graph

log = logging.getLogger(__name__)

CHECKPOINT_STEPS = 250
_DELICATE_RATE = 0.02
_NORM_SAMPLES = 96


class _Samples(Dataset[Sample]):
    """Each sample depends only on the seed and its index, so a resumed run sees the same data."""

    def __init__(self, task: TrainingTask[Any]) -> None:
        self.task = task

    def __getitem__(self, index: int) -> Sample:
        return self.task.sample(np.random.default_rng([self.task.recipe.seed, index]), index)


def rate_factor(progress: float) -> float:
    """A short warm-up, a plateau, then a linear descent over the last 60%."""
    return min(progress / 0.02, 1.0, (1 - progress) / 0.6 + 0.01)


def _optimiser(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    delicate = dict.fromkeys(network.delicate_parameters())
    rest = [p for p in network.parameters() if p not in delicate]
    groups: list[dict[str, Any]] = [
        {"params": [p for p in rest if p.ndim > 1], "share": 1},
        {"params": [p for p in rest if p.ndim <= 1], "share": 1, "weight_decay": 0},
        {"params": list(delicate), "share": _DELICATE_RATE, "weight_decay": 0},
    ]
    return torch.optim.AdamW(
        groups, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True
    )


def train(
    task: TrainingTask[Any],
    checkpoint: Path,
    *,
    start: Path | None = None,
    workers: int = 0,
    fuse: bool = False,
) -> Network:
    """Train to the recipe's last step, resuming from `checkpoint` if it exists.

    `start` is another run's checkpoint or graph to fine-tune, and `fuse` uses `torch.compile`.
    Returns the moving average of the weights, on the CPU.
    """
    recipe: Recipe = task.recipe
    torch.manual_seed(recipe.seed)
    cv2.setNumThreads(1)
    device = best_device()
    torch.backends.cudnn.benchmark = True
    network = task.network()
    if start is not None and start.suffix == ".onnx":
        images = [_Samples(task)[index]["image"] for index in range(_NORM_SAMPLES)]
        start_from_graph(start, network, torch.from_numpy(np.stack(images)))
    elif start is not None:
        start_from(start, network)
    pretrained = recipe.trunk if isinstance(recipe, WithTrunk) else None
    for trunk in network.modules():
        if pretrained and isinstance(trunk, MobileNetTrunk):
            if device.type == "cpu":
                trunk.freeze_costly_layers()
            if start is None and not checkpoint.exists():
                trunk.load_pretrained(pretrained)
    network.to(device=device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    decay = 1 - 1 / max(1, min(500, recipe.steps // 20))
    blend = get_ema_multi_avg_fn(decay)  # type: ignore[no-untyped-call]
    average = AveragedModel(network, multi_avg_fn=blend, use_buffers=True)
    optimiser = _optimiser(network, recipe)
    parts: Parts = {"network": network, "average": average.module, "optimiser": optimiser}
    done = 0
    if checkpoint.exists():
        done = resume(checkpoint, network, parts, recipe)
        average.n_averaged.fill_(1)
        log.info("Resuming from step %d of %d.", done, recipe.steps)

    fresh, echo = math.ceil(recipe.batch / recipe.echo), Echo(recipe.batch)
    batches = DataLoader(
        _Samples(task),
        batch_size=fresh,
        sampler=range(done * fresh, recipe.steps * fresh),
        num_workers=workers,
        pin_memory=device.type == "cuda",
    )
    forward = torch.compile(network) if fuse else network
    losses = torch.compile(task.losses) if fuse else task.losses
    totals: dict[str, list[float]] = defaultdict(list)
    progress = tqdm(batches, initial=done, total=recipe.steps, unit="step", disable=None)
    for step, batch in enumerate(progress, done + 1):
        batch = {name: x.to(device, non_blocking=True) for name, x in batch.items()}
        batch = task.prepared(echo.draw(batch) if recipe.echo > 1 else batch)
        with autocast(device):
            outputs = forward(batch["image"])
        terms = losses(tuple(output.float() for output in outputs), batch)
        optimiser.zero_grad()
        torch.autograd.backward([term for term in terms.values() if term.requires_grad])
        for group in optimiser.param_groups:
            group["lr"] = group["share"] * recipe.learning_rate * rate_factor(step / recipe.steps)
        if math.isfinite(torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)):
            optimiser.step()
        average.update_parameters(network)
        for name, term in terms.items():
            totals[name].append(term.item())
        if step % CHECKPOINT_STEPS == 0 or step == recipe.steps:
            save(checkpoint, parts, step, recipe)
            means = ", ".join(f"{name} {np.mean(values):.4f}" for name, values in totals.items())
            log.info("Step %d: %s", step, means)
            totals.clear()
    network.load_state_dict(average.module.state_dict())
    return network.cpu().eval()

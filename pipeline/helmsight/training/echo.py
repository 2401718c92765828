"""Data echoing (Choi et al., 2019): batches drawn from the latest samples, kept on the device."""

import torch

from helmsight.training.task import Batch

_BATCHES = 64  # That the pool holds. Fewer would put one sample in a batch twice, too often.


class Echo:
    def __init__(self, batch: int) -> None:
        self._batch, self._added = batch, 0
        self._pool: Batch = {}

    def draw(self, fresh: Batch) -> Batch:
        """Put the fresh samples in place of the oldest, and draw a whole batch."""
        room, count = _BATCHES * self._batch, len(fresh["image"])
        if not self._pool:
            self._pool = {name: x.new_empty((room, *x.shape[1:])) for name, x in fresh.items()}
        device = fresh["image"].device
        slots = torch.arange(self._added, self._added + count, device=device) % room
        self._added += count
        for name, samples in fresh.items():
            self._pool[name][slots] = samples
        chosen = torch.randint(min(self._added, room), (self._batch,), device=device)
        return {name: samples[chosen] for name, samples in self._pool.items()}

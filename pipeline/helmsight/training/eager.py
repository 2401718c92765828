"""The GPU benchmark's baseline."""

from collections.abc import Callable

import torch

from helmsight.training.models import load_recipe
from helmsight.training.sea.context_net import ContextNet


def eager_sealine() -> Callable[[], object] | None:
    """One FP16 run of the sea-line net, from host memory and back. Its weights are untrained."""
    if not torch.cuda.is_available():
        return None
    recipe = load_recipe("sealine")
    network = ContextNet(recipe.height, recipe.width).eval().cuda().half()
    network.trunk.register_forward_pre_hook(lambda _, planes: planes[0].half())
    image = torch.randint(256, network.input_shape, dtype=torch.uint8)

    @torch.inference_mode()
    def run() -> object:
        return [output.cpu() for output in network.deployed(image.cuda())]

    return run

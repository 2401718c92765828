"""Taking up training again from an exported graph, whose batch norms are folded away."""

from functools import partial
from pathlib import Path

import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import numpy_helper
from torch import Tensor, nn

from helmsight.core.errors import InputError
from helmsight.training.checkpoint import OtherNetworkError
from helmsight.training.task import Network

# A filter before a batch norm may have any size. This is that of a trained one's weights, so that
# a learning rate means what it does in a run from scratch.
_WEIGHT_RMS = 0.08


@torch.no_grad()
def start_from_graph(path: Path, network: Network, images: Tensor) -> None:
    """Make the network compute what the graph does, with its batch norms fitted to the images."""
    modes = {module: module.training for module in network.modules()}
    layers = _layers_in_order(network.eval(), images[:1])
    convolutions = [layer for layer in layers if isinstance(layer, nn.Conv2d)]
    filters = _filters(path)
    same_shapes = [x.weight.shape for x in convolutions] == [weight.shape for weight, _ in filters]
    if not same_shapes or any(isinstance(layer, nn.Linear) for layer in network.modules()):
        raise OtherNetworkError(f"{path} holds another network's weights, or more than filters.")
    hooks = []
    for convolution, (weight, bias) in zip(convolutions, filters, strict=True):
        if convolution.bias is None:
            size = (weight.square().mean((1, 2, 3)).sqrt() / _WEIGHT_RMS).clamp(min=1e-6)
            norm, weight = layers[layers.index(convolution) + 1], weight / size[:, None, None, None]
            hooks.append(norm.register_forward_pre_hook(partial(_fit_norm, size, bias)))
        else:
            convolution.bias.copy_(bias)
        convolution.weight.copy_(weight)
    network(images)
    for hook in hooks:
        hook.remove()
    for module, is_training in modes.items():
        module.training = is_training


def _filters(path: Path) -> list[tuple[Tensor, Tensor]]:
    """The weights and biases of each convolution, in the order in which they run."""
    try:
        graph = onnx.load(path).graph
    except DecodeError as error:
        raise InputError(f"{path} is not an ONNX model, or is damaged.") from error
    values = {x.name: torch.tensor(numpy_helper.to_array(x)) for x in graph.initializer}
    inputs = [node.input[1:] for node in graph.node if node.op_type == "Conv"]
    return [(values[x[0]], values[x[1]]) for x in inputs if len(x) == 2 and set(x) <= values.keys()]


def _layers_in_order(network: Network, image: Tensor) -> list[nn.Module]:
    layers: list[nn.Module] = []
    hooks = [
        layer.register_forward_pre_hook(lambda layer, _: layers.append(layer))
        for layer in network.modules()
        if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)
    ]
    network(image)
    for hook in hooks:
        hook.remove()
    return layers


def _fit_norm(size: Tensor, bias: Tensor, norm: nn.Module, inputs: tuple[Tensor]) -> None:
    """So that it multiplies by `size` and adds `bias`, whether it is training or not."""
    assert isinstance(norm, nn.BatchNorm2d)
    variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
    state = {"running_mean": mean, "running_var": variance, "bias": bias + size * mean}
    norm.load_state_dict(state | {"weight": size * (variance + norm.eps).sqrt()}, strict=False)

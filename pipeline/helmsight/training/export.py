"""From a trained network to the ONNX file that ships."""

import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from helmsight.training.task import Network


class _Deployed(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        return self.network.deployed(image)


def export(network: Network, path: Path) -> None:
    """Write a float32 graph with a fixed uint8 input named `image`."""
    example = torch.zeros(network.input_shape, dtype=torch.uint8)
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but writes no source paths into the file.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Deployed(network).eval(),
            (example,),
            str(path),
            input_names=["image"],
            output_names=list(network.output_names),
            opset_version=17,
            dynamo=False,
        )

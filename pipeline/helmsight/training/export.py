"""From a network to the ONNX file that ships, checked against its model's contract."""

import warnings
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor, nn

from helmsight.core.errors import ConfigError
from helmsight.engines.catalogue import MODELS
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.training.task import Network


class _Deployed(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        return self.network.deployed(image)


def export(model: str, network: Network, folder: Path) -> Path:
    """Write MODEL.onnx: a float32 graph with a fixed uint8 input named `image`.

    A graph that breaks the model's contract is not written.
    """
    with TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch, f"{model}.onnx")
        _trace(network, path)
        with closing(OnnxEngine(path)) as engine:
            if breach := next(MODELS[model].breaches(engine), None):
                raise ConfigError(
                    f"The recipe does not make a {model} model: {breach}. "
                    "Change its `height` or `width`."
                )
        return path.replace(folder / path.name)


def check_exportable(model: str, network: Network) -> None:
    """Raise what `export` would. The weights do not matter, so this can precede the training."""
    try:
        with torch.no_grad():
            network.eval().deployed(_example(network))
    except RuntimeError as error:
        _, height, width, _ = network.input_shape
        raise ConfigError(
            f"The {model} network cannot take a height of {height} and a width of {width}. "
            "See docs/training.md for the sizes that it can."
        ) from error
    with TemporaryDirectory() as scratch:
        export(model, network, Path(scratch))


def _example(network: Network) -> Tensor:
    return torch.zeros(network.input_shape, dtype=torch.uint8)


def _trace(network: Network, path: Path) -> None:
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but writes no source paths into the file.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Deployed(network).eval(),
            (_example(network),),
            str(path),
            input_names=["image"],
            output_names=list(network.output_names),
            opset_version=17,
            dynamo=False,
        )

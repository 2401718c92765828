"""From a network to the ONNX file that ships, checked against its model's contract."""

import warnings
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor, nn

from helmsight.core.arrays import Array
from helmsight.core.engine import Arrays, Engine
from helmsight.core.engine import Tensor as Port
from helmsight.core.errors import ConfigError
from helmsight.engines.catalogue import MODELS
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.training.task import Network

_SIZE_ADVICE = "See docs/training.md for the sizes that it can take."


class _Deployed(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        return self.network.deployed(image)


class _EagerEngine(Engine):
    """A network as its graph would present it, without the seconds that tracing takes."""

    def __init__(self, network: Network) -> None:
        self._network = network.eval()
        image = _example(network).numpy()
        self.inputs = _described({"image": image})
        self.outputs = _described(self.run(image=image))

    def run(self, **inputs: Array) -> Arrays:
        with torch.no_grad():
            outputs = self._network.deployed(torch.from_numpy(inputs["image"]))
        return {
            name: x.numpy() for name, x in zip(self._network.output_names, outputs, strict=True)
        }


def _described(arrays: Arrays) -> dict[str, Port]:
    return {name: Port(array.dtype.name, array.shape) for name, array in arrays.items()}


def export(model: str, network: Network, folder: Path) -> Path:
    """Write MODEL.onnx: a float32 graph with a fixed uint8 input named `image`.

    A graph that breaks the model's contract is not written.
    """
    with TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch, f"{model}.onnx")
        _trace(network, path)
        with closing(OnnxEngine(path)) as graph:
            _check_contract(model, graph)
        return path.replace(folder / path.name)


def check_exportable(model: str, network: Network) -> None:
    """Raise what `export` would. The weights do not matter, so this can precede the training."""
    try:
        eager = _EagerEngine(network)
    except RuntimeError as error:
        _, height, width, _ = network.input_shape
        raise ConfigError(
            f"The {model} network cannot take a height of {height} and a width of {width}. "
            f"{_SIZE_ADVICE}"
        ) from error
    _check_contract(model, eager)


def _check_contract(model: str, candidate: Engine) -> None:
    if breach := next(MODELS[model].breaches(candidate), None):
        raise ConfigError(f"The recipe does not make a {model} model: {breach}. {_SIZE_ADVICE}")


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

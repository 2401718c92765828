"""Options that several commands share."""

import math
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click
import cv2

from helmsight.engines.loader import EngineOptions

Command = Callable[..., Any]

PATH = click.Path(path_type=Path, readable=False)
"""Unchecked, so that one bad input does not stop the others."""


class Between(click.FloatRange):
    """A range of numbers that also refuses NaN."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("It is not a number.", param, ctx) if math.isnan(number) else number


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON lines.")
inputs = click.argument("inputs", metavar="IMAGE|DIR...", nargs=-1, required=True, type=PATH)
draw = click.option("--draw", type=PATH, metavar="DIR", help="Write annotated copies here.")
out = click.option("--out", type=PATH, metavar="DIR", required=True, help="For DIR/<stem>.png.")
mirror = click.option("--mirror", is_flag=True, help="The pictures have left and right swapped.")
camera = click.option(
    "--camera", type=PATH, metavar="FILE", help="A ROS, OpenCV or Kalibr calibration."
)
hfov = click.option(
    "--hfov", type=float, metavar="DEGREES", help="Horizontal field of view of a straight lens."
)


def _box(text: str) -> tuple[float, float, float, float]:
    try:
        left, top, right, bottom = map(float, text.strip("[]() ").split(","))
    except ValueError:
        raise ValueError(f"{text!r} is not four numbers with commas between them.") from None
    return left, top, right, bottom


def dial(command: Command) -> Command:
    """Adds what can be said about a dial. What is left out is read off the picture."""
    for option in (
        click.option("--box", type=_box, metavar="X0,Y0,X1,Y1", help="One dial, with its bezel."),
        click.option("--unit", help="The scale's unit. It chooses the ring of a dual scale."),
        click.option("--max", "high", type=float, help="The value at its other end."),
        click.option("--min", "low", type=float, help="The least value of the scale."),
    ):
        command = option(command)
    return command


store = click.option(
    "--store", type=PATH, metavar="DIR", help="Of installed engines.  [default: the service's]"
)
models = click.option(
    "--models",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of retrained models.",
)


def runs_networks(command: Command) -> Command:
    return models(runs_stored_networks(command))


def runs_stored_networks(command: Command) -> Command:
    """Adds --backend, --threads and --store, and passes them on as `engines`."""

    @click.option("--backend", type=click.Choice(["auto", "tensorrt", "onnx"]), default="auto")
    @click.option(
        "--threads", type=click.IntRange(1, 256), default=1, help="CPU threads for each network."
    )
    @store
    @wraps(command)
    def wrapped(
        backend: Any, threads: int, store: Path | None, models: Path | None = None, **others: Any
    ) -> Any:
        cv2.setNumThreads(threads)
        return command(engines=EngineOptions(backend, threads, models, store), **others)

    return wrapped

from pathlib import Path
from typing import TYPE_CHECKING

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions


def _box(text: str) -> tuple[float, float, float, float]:
    try:
        left, top, right, bottom = map(float, text.strip("[]() ").split(","))
    except ValueError:
        raise ValueError(f"{text!r} is not four numbers with commas between them.") from None
    return left, top, right, bottom


@click.command()
@options.inputs
@click.option("--min", "low", type=float, help="The value at the start of the scale.")
@click.option("--max", "high", type=float, help="The value at its end.")
@click.option("--unit", help="Copied into the records.")
@click.option(
    "--box",
    type=_box,
    metavar="X0,Y0,X1,Y1",
    help="The dial with its bezel.  [default: the whole image]",
)
@options.as_json
@options.draw
@options.runs_networks
def gauge(
    inputs: tuple[Path, ...],
    low: float | None,
    high: float | None,
    unit: str | None,
    box: tuple[float, float, float, float] | None,
    as_json: bool,
    draw: Path | None,
    engines: "EngineOptions",
) -> int:
    """Read an analogue dial in photos, given its range."""
    from helmsight.api import GaugeReader
    from helmsight.calibration.dial import DialSetup
    from helmsight.workflows.photos import PhotoBatch

    dial = DialSetup(None, box, low, high, unit)
    batch = PhotoBatch(inputs, draw, "gauge")
    with GaugeReader(**vars(engines)) as reader:
        return batch.process(
            lambda image: reader.read(image, dial.box, dial.min, dial.max, dial.unit),
            as_json=as_json,
        )

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions


@click.command()
@options.inputs
@click.option("--model", type=click.Choice(["default", "paper"]), default="default")
@options.camera
@options.hfov
@options.as_json
@options.draw
@options.runs_networks
def sealine(
    inputs: tuple[Path, ...],
    model: Literal["default", "paper"],
    camera: Path | None,
    hfov: float | None,
    as_json: bool,
    draw: Path | None,
    engines: "EngineOptions",
) -> int:
    """Find the sea-line, roll and pitch in photos. Pitch needs --camera or --hfov."""
    from helmsight import SeaLineFinder
    from helmsight.workflows.photos import PhotoBatch

    batch = PhotoBatch(inputs, draw, "sealine")
    with SeaLineFinder(model, camera=camera, hfov_deg=hfov, **vars(engines)) as finder:
        return batch.process(lambda image: [finder.find(image)], as_json=as_json)

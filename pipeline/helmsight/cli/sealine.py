from pathlib import Path
from typing import Literal

import click

from helmsight.api.sealine import SeaLineFinder
from helmsight.cli import options
from helmsight.engines.loader import EngineOptions
from helmsight.workflows.photos import PhotoBatch


@click.command()
@options.inputs
@options.mirror
@click.option("--model", type=click.Choice(["default", "paper"]), default="default")
@options.camera
@options.hfov
@options.as_json
@options.draw
@options.runs_networks
def sealine(
    inputs: tuple[Path, ...],
    mirror: bool,
    model: Literal["default", "paper"],
    camera: Path | None,
    hfov: float | None,
    as_json: bool,
    draw: Path | None,
    engines: EngineOptions,
) -> int:
    """Find the sea-line, roll and pitch in photos. Pitch needs --camera or --hfov."""
    batch = PhotoBatch(inputs, draw, "sealine", mirror=mirror)
    with SeaLineFinder(model, camera=camera, hfov_deg=hfov, **vars(engines)) as finder:
        return batch.process(lambda image: [finder.find(image)], as_json=as_json)

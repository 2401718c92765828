from pathlib import Path
from typing import Any

import click

from helmsight.api.edges import EdgeDetector
from helmsight.cli import options
from helmsight.core.arrays import Image
from helmsight.core.errors import NotFiniteError
from helmsight.core.records.maps import Edges
from helmsight.core.status import Status
from helmsight.engines.loader import EngineOptions
from helmsight.workflows.maps import MapBatch


@click.command()
@options.inputs
@options.mirror
@click.option("--method", type=click.Choice(["net", "fractional", "iskelm"]), default="net")
@click.option(
    "--variant",
    type=click.Choice(["pixel", "published"]),
    default="pixel",
    help="Of fractional: an order for each pixel, or for each 3x3 tile.",
)
@click.option("--thin", is_flag=True, help="Keep only the ridge of each edge.")
@options.out
@options.as_json
@options.runs_networks
def edges(
    inputs: tuple[Path, ...],
    mirror: bool,
    thin: bool,
    out: Path,
    as_json: bool,
    engines: EngineOptions,
    **how: Any,
) -> int:
    """Write the 8-bit edge strength of each photo."""
    batch = MapBatch(inputs, out, None, "edges", mirror=mirror)
    with EdgeDetector(**how, **vars(engines)) as detector:

        def measure(image: Image) -> list[Edges]:
            try:
                return [Edges.of(detector.detect(image, thin=thin))]
            except NotFiniteError as error:
                return [Edges(status=Status.INVALID, message=str(error))]

        return batch.process(measure, as_json=as_json)

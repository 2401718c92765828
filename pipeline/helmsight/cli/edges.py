from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions


@click.command()
@options.inputs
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
    thin: bool,
    out: Path,
    as_json: bool,
    engines: "EngineOptions",
    **how: Any,
) -> int:
    """Write the 8-bit edge strength of each photo."""
    from helmsight import EdgeDetector
    from helmsight.core.results import Edges
    from helmsight.workflows.maps import MapBatch

    batch = MapBatch(inputs, out, None, "edges")
    with EdgeDetector(**how, **vars(engines)) as detector:
        return batch.process(lambda x: [Edges.of(detector.detect(x, thin=thin))], as_json=as_json)

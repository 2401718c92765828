from pathlib import Path
from typing import TYPE_CHECKING

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions


@click.command()
@options.inputs
@options.out
@options.camera
@options.hfov
@options.as_json
@options.draw
@options.runs_networks
def scene(
    inputs: tuple[Path, ...],
    out: Path,
    camera: Path | None,
    hfov: float | None,
    as_json: bool,
    draw: Path | None,
    engines: "EngineOptions",
) -> int:
    """Label obstacle (0), water (1) and sky (2), and list what stands in the water.

    Bearings need --camera or --hfov. This is not a collision-avoidance sensor.
    """
    from helmsight import SceneLabeller
    from helmsight.workflows.maps import MapBatch

    batch = MapBatch(inputs, out, draw, "scene")
    with SceneLabeller(camera=camera, hfov_deg=hfov, **vars(engines)) as labeller:
        return batch.process(lambda image: [labeller.label(image)], as_json=as_json)

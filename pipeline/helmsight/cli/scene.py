from pathlib import Path

import click

from helmsight.api.scene import SceneLabeller
from helmsight.cli import options
from helmsight.engines.loader import EngineOptions
from helmsight.workflows.maps import MapBatch


@click.command()
@options.inputs
@options.mirror
@options.out
@options.camera
@options.hfov
@options.as_json
@options.draw
@options.runs_networks
def scene(
    inputs: tuple[Path, ...],
    mirror: bool,
    out: Path,
    camera: Path | None,
    hfov: float | None,
    as_json: bool,
    draw: Path | None,
    engines: EngineOptions,
) -> int:
    """Label obstacle (0), water (1) and sky (2), and list what stands in the water.

    Bearings need --camera or --hfov. This is not a collision-avoidance sensor.
    """
    batch = MapBatch(inputs, out, draw, "scene", mirror=mirror)
    with SceneLabeller(camera=camera, hfov_deg=hfov, **vars(engines)) as labeller:
        return batch.process(lambda image: [labeller.label(image)], as_json=as_json)

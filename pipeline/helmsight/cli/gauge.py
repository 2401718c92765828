from pathlib import Path
from typing import Any

import click

from helmsight.api.gauge import GaugeReader
from helmsight.calibration.dial_file import dial_setup
from helmsight.cli import options
from helmsight.engines.loader import EngineOptions
from helmsight.workflows.photos import PhotoBatch


@click.command()
@options.inputs
@options.mirror
@options.dial
@click.option("--dial", "file", type=options.PATH, metavar="FILE", help="From `calibrate dial`.")
@options.as_json
@options.draw
@options.runs_networks
def gauge(
    inputs: tuple[Path, ...],
    mirror: bool,
    as_json: bool,
    draw: Path | None,
    engines: EngineOptions,
    **given: Any,
) -> int:
    """Find the analogue dials in photos, and read them."""
    dial = dial_setup(**given)
    batch = PhotoBatch(inputs, draw, "gauge", mirror=mirror)
    with GaugeReader(**vars(engines)) as reader:
        return batch.process(lambda image: reader.read_as(image, dial), as_json=as_json)

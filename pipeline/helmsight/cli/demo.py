from pathlib import Path
from typing import TYPE_CHECKING

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions


@click.command()
@click.option("--video", type=options.PATH, default="helmsight-demo.mp4", metavar="FILE.mp4")
@click.option("--seconds", type=options.Between(0.5, 600), default=8.0)
@options.runs_networks
def demo(video: Path, seconds: float, engines: "EngineOptions") -> None:
    """Run a rendered voyage through the whole pipeline. Needs no camera, GPU or network."""
    from helmsight.workflows.demo import run_demo

    run_demo(video, seconds, engines)

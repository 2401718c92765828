from pathlib import Path

import click

from helmsight.cli import options
from helmsight.engines.loader import EngineOptions
from helmsight.workflows.demo import run_demo


@click.command()
@click.option("--video", type=options.PATH, default="helmsight-demo.mp4", metavar="FILE.mp4")
@click.option("--seconds", type=options.Between(0.5, 600), default=8.0)
@options.runs_networks
def demo(video: Path, seconds: float, engines: EngineOptions) -> None:
    """Run a rendered voyage through the whole pipeline. Needs no camera, GPU or network."""
    run_demo(video, seconds, engines)

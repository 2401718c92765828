from pathlib import Path
from typing import TYPE_CHECKING

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions


@click.command()
@click.option(
    "--video",
    type=options.PATH,
    metavar="FILE",
    help="Time on its frames.  [default: a rendered sea]",
)
@click.option(
    "--seconds",
    type=options.Between(0),
    default=20.0,
    help="The length of each replayed recording, and of each load on the service; 0 skips both.",
)
@options.as_json
@options.runs_networks
def bench(video: Path | None, seconds: float, as_json: bool, engines: "EngineOptions") -> None:
    """Measure speed beside the baselines, and the service's memory and latency."""
    from helmsight.evaluation import figures
    from helmsight.evaluation.replay_speed import replay_report
    from helmsight.evaluation.service_load import service_report
    from helmsight.evaluation.speed import speed_report

    report = speed_report(video, engines)
    if seconds:
        report |= replay_report(video, seconds, engines) | service_report(seconds)
    click.echo(figures.as_json(report) if as_json else figures.as_text(report))

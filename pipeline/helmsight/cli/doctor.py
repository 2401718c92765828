from pathlib import Path

import click

from helmsight.cli import options
from helmsight.engines.loader import EngineOptions
from helmsight.workflows.doctor import examine


@click.command()
@click.option("--config", type=options.PATH, metavar="FILE", help="Also try its cameras and ports.")
@options.runs_networks
def doctor(config: Path | None, engines: EngineOptions) -> int:
    """Check this machine, and give the command that fixes each fault. It sends nothing."""
    faults = 0
    for finding in examine(config, engines):
        click.echo(finding)
        faults += finding.fix is not None
    return int(faults > 0)

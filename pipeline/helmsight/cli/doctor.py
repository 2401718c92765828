from pathlib import Path
from typing import TYPE_CHECKING

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions


@click.command()
@click.option("--config", type=options.PATH, metavar="FILE", help="Also try its cameras and ports.")
@options.runs_networks
def doctor(config: Path | None, engines: "EngineOptions") -> int:
    """Check this machine, and give the command that fixes each fault. It sends nothing."""
    from helmsight.workflows.doctor import examine

    faults = 0
    for finding in examine(config, engines):
        click.echo(finding)
        faults += finding.fix is not None
    return int(faults > 0)

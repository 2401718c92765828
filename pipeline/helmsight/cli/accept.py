from pathlib import Path

import click

from helmsight.cli import options
from helmsight.workflows.accept import accept_gauge


@click.command()
@click.argument("gauge")
@click.option("--config", type=options.PATH, metavar="FILE", required=True, help="The service's.")
@click.option("--afresh", is_flag=True, help="Also forget its place, and trust the config's box.")
def accept(gauge: str, config: Path, afresh: bool) -> None:
    """Accept the instrument that has replaced a named gauge's. The service may be running."""
    click.echo(accept_gauge(config, gauge, afresh=afresh))

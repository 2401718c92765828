from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions

_force = click.option("--force", is_flag=True, help="Replace the file if it exists.")


@click.group()
def calibrate() -> None:
    """Measure a camera's lens, its mount or a dial."""


@calibrate.command()
@click.argument("image", type=options.PATH)
@click.option("--out", type=options.PATH, metavar="FILE", help="[default: ./<stem>.dial.toml]")
@options.dial
@_force
@options.runs_networks
def dial(
    image: Path, out: Path | None, force: bool, engines: "EngineOptions", **given: Any
) -> None:
    """Write a dial file that a person can correct, and a preview of it."""
    from helmsight.calibration.dial_file import dial_setup
    from helmsight.workflows.calibrate_dial import calibrate_dial

    out = out or Path(f"{image.stem}.dial.toml")
    click.echo(calibrate_dial(image, out, dial_setup(**given, file=None), engines, force=force))

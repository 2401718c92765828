import re
from pathlib import Path
from typing import Any

import click

from helmsight.calibration.camera import Camera
from helmsight.calibration.dial_file import dial_setup
from helmsight.calibration.lens_file import load_lens
from helmsight.cli import options
from helmsight.engines.loader import EngineOptions
from helmsight.sources.recordings import open_recording
from helmsight.workflows.calibrate_dial import calibrate_dial

_force = click.option("--force", is_flag=True, help="Replace the file if it exists.")


@click.group()
def calibrate() -> None:
    """Measure a camera's lens, its mount or a dial."""


@calibrate.command()
@click.argument("image", type=options.PATH)
@click.option("--out", type=options.PATH, metavar="FILE", help="[default: ./<stem>.dial.toml]")
@options.mirror
@options.dial
@_force
@options.runs_networks
def dial(
    image: Path, out: Path | None, mirror: bool, force: bool, engines: EngineOptions, **given: Any
) -> None:
    """Write a dial file that a person can correct, and a preview of it."""
    out = out or Path(f"{image.stem}.dial.toml")
    setup = dial_setup(**given, file=None)
    click.echo(calibrate_dial(image, out, setup, engines, mirror=mirror, force=force))


def _corners(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d\d?)x(\d\d?)", text.lower())
    if not match or min(map(int, match.groups())) < 3:
        raise ValueError(f"{text!r} is not a count of inner corners, such as 9x6.")
    return int(match[1]), int(match[2])


@calibrate.command()
@click.argument("inputs", metavar="IMAGE|DIR|VIDEO...", nargs=-1, required=True, type=options.PATH)
@click.option("--out", type=options.PATH, metavar="FILE", default="camera.yaml")
@click.option(
    "--board",
    type=_corners,
    metavar="9x6",
    help="A checkerboard's inner corners.  [default: found]",
)
@click.option("--fisheye", is_flag=True, help="For a lens of about 120 degrees or more.")
@options.mirror
@_force
def camera(
    inputs: tuple[Path, ...],
    out: Path,
    board: tuple[int, int] | None,
    fisheye: bool,
    mirror: bool,
    force: bool,
) -> None:
    """Measure a lens from pictures of the ChArUco target or of a checkerboard."""
    from helmsight.workflows.calibrate_camera import calibrate_camera  # Not needed for a dial.

    click.echo(calibrate_camera(inputs, out, board, fisheye=fisheye, mirror=mirror, force=force))


@calibrate.command()
@click.option("--out", type=options.PATH, metavar="FILE", default="target.pdf")
@_force
def target(out: Path, force: bool) -> None:
    """Write the ChArUco target, for printing."""
    from helmsight.workflows.calibrate_camera import write_target  # Not needed for a dial.

    write_target(out, force=force)
    click.echo(f"Wrote {out}.")


@calibrate.command()
@click.argument("recording", type=options.PATH)
@click.option("--topic", metavar="NAME", help="A bag's image topic.")
@options.mirror
@options.camera
@options.hfov
@click.option(
    "--facing", type=options.Between(-360, 360), default=0.0, help="Degrees from the bow."
)
@click.option("--height", type=float, metavar="METRES", help="Corrects for the horizon's dip.")
@click.option("--out", type=options.PATH, metavar="FILE", default="mount.toml")
@_force
@options.runs_networks
def mount(
    recording: Path,
    topic: str | None,
    mirror: bool,
    camera: Path | None,
    hfov: float | None,
    facing: float,
    height: float | None,
    out: Path,
    force: bool,
    engines: EngineOptions,
) -> None:
    """Measure a camera's roll and pitch from a clip of the vessel lying level on average."""
    from helmsight.workflows.calibrate_mount import calibrate_mount  # Not needed for a dial.

    geometry = Camera(load_lens(camera) if camera else None, hfov, height_m=height)
    click.echo(
        calibrate_mount(
            open_recording(recording),
            topic,
            geometry,
            facing,
            out,
            engines,
            mirror=mirror,
            force=force,
        )
    )

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions

_USUAL = ("headline", "gpu", "replay", "service")
_PARTS = (*_USUAL, "stages", "commands", "cameras")


def _eager() -> Callable[[], object] | None:
    if not find_spec("torch"):
        return None
    from helmsight.training.eager import eager_sealine

    return eager_sealine()


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice([*_PARTS, "all"]), metavar="[PART]...")
@click.option(
    "--video",
    type=options.PATH,
    metavar="FILE",
    help="Time on its frames.  [default: a rendered sea]",
)
@click.option(
    "--seconds",
    type=options.Between(0.5),
    default=20.0,
    help="The length of each replayed recording, and of each load on the service.",
)
@options.as_json
@options.runs_networks
def bench(
    parts: tuple[str, ...],
    video: Path | None,
    seconds: float,
    as_json: bool,
    engines: "EngineOptions",
) -> None:
    """Measure speed and memory, beside their floors and baselines.

    \b
    headline  each feature through its Python class
    gpu       TensorRT beside PyTorch
    replay    beside decoding alone
    service   its memory, its latency, and its cost with no frames
    stages    decode, resize, network and the rest; 480p to 4K, 1 to 24 dials
    commands  each command from start to exit, on small and large inputs
    cameras   the service with 1 to 8 cameras
    all       all of these; with no PART, the first four
    """
    from tempfile import TemporaryDirectory

    from helmsight.evaluation import figures
    from helmsight.evaluation.bench.timing import Bench, Report

    whole: Report = {}
    for part in _PARTS if "all" in parts else parts or _USUAL:
        module = import_module(f"helmsight.evaluation.bench.{part}")
        with TemporaryDirectory() as folder:
            settings = Bench(engines, video, seconds, Path(folder))
            report = module.report(settings, _eager) if part == "gpu" else module.report(settings)
        whole |= report
        if not as_json:
            click.echo(figures.as_text(report))
    if as_json:
        click.echo(figures.as_json(whole))

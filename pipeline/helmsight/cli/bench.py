from pathlib import Path
from tempfile import TemporaryDirectory

import click

from helmsight.bench import cameras, commands, gpu, headline, replay, service, stages
from helmsight.bench.timing import Bench, Report
from helmsight.cli import options
from helmsight.engines.loader import EngineOptions
from helmsight.evaluation import figures

_USUAL = {"headline": headline, "gpu": gpu, "replay": replay, "service": service}
_PARTS = {**_USUAL, "stages": stages, "commands": commands, "cameras": cameras}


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
    engines: EngineOptions,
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
    whole: Report = {}
    for part in _PARTS if "all" in parts else parts or _USUAL:
        with TemporaryDirectory() as folder:
            report = _PARTS[part].report(Bench(engines, video, seconds, Path(folder)))
        whole |= report
        if not as_json:
            click.echo(figures.as_text(report))
    if as_json:
        click.echo(figures.as_json(whole))

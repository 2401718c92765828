from pathlib import Path
from typing import TYPE_CHECKING

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions


@click.command("eval")
@click.argument("model", type=click.Choice(["sealine", "gauge"]))
@click.argument("data", type=options.PATH)
@click.option("--source", "sources", multiple=True, help="Score only the labels of this source.")
@click.option(
    "--empty",
    multiple=True,
    type=options.PATH,
    metavar="DIR",
    help="For gauge: images with no dial, in which no value should be read.",
)
@options.as_json
@options.runs_networks
def evaluate(
    model: str,
    data: Path,
    sources: tuple[str, ...],
    empty: tuple[Path, ...],
    as_json: bool,
    engines: "EngineOptions",
) -> None:
    """Score the models, beside their baselines, on a labelled folder."""
    from helmsight.evaluation import figures, reports

    if model == "gauge":
        report = reports.gauge_report(data, sources, empty, engines)
    else:
        report = reports.sealine_report(data, sources, engines)
    click.echo(figures.as_json(report) if as_json else figures.as_text(report))

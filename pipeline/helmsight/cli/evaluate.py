from functools import wraps
from typing import Any

import click

from helmsight.cli import options
from helmsight.evaluation import figures, reports

_EDGE_METHODS = ("net", "fractional", "fractional-published", "iskelm", "elm", "canny", "sobel")

_sources = click.option(
    "--source", "sources", multiple=True, help="Score only this source's labels."
)


@click.group("eval")
def evaluate() -> None:
    """Score the models, beside their baselines, on a labelled folder."""


def _report(describe: options.Command) -> options.Command:
    """A command that prints what `evaluation.reports.<its name>_report` makes of its options."""

    @wraps(describe)
    def command(as_json: bool, **given: Any) -> None:
        report = getattr(reports, f"{describe.__name__}_report")(**given)
        click.echo(figures.as_json(report) if as_json else figures.as_text(report))

    data = click.argument("data", type=options.PATH)
    return evaluate.command()(data(options.as_json(options.runs_networks(command))))


@_report
@_sources
def sealine() -> None:
    """Lines and attitudes."""


@_report
@_sources
@click.option("--empty", multiple=True, type=options.PATH, metavar="DIR", help="Images of no dial.")
@click.option(
    "--hazards",
    type=click.Choice(["all", "photos", "videos", "units"]),
    is_flag=False,
    flag_value="all",
    help="Score the dials spoiled by glare, cables and more, instead. It takes minutes.",
)
def gauge() -> None:
    """Dials, readings, units and masks; and any clips in a folder `clips` beside DATA."""


@_report
@click.option(
    "--method", "methods", type=click.Choice(_EDGE_METHODS), multiple=True, default=_EDGE_METHODS
)
@click.option("--every", type=click.IntRange(1), default=1, help="Score every Nth image.")
@click.option("--noise", type=options.Between(0, 255), default=0.0, help="Grey levels to add.")
def edges() -> None:
    """ODS, OIS, AP, five rates and Pratt's figure of merit. It takes minutes for each method."""


@_report
@_sources
def scene() -> None:
    """IoU of each class, and accuracy near boundaries."""

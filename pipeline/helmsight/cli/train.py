from pathlib import Path

import click

from helmsight.cli import options
from helmsight.core.errors import ConfigError
from helmsight.core.extras import needing_extra
from helmsight.engines.catalogue import MODELS
from helmsight.training.edges.iskelm import train_iskelm
from helmsight.training.recipe import WithSources


@click.command()
@click.argument("model", type=click.Choice([*MODELS, "iskelm"]))
@click.argument("data", type=options.PATH)
@click.argument("edge_map", type=options.PATH, required=False)
@click.option(
    "--out",
    type=options.PATH,
    default="runs",
    metavar="DIR",
    help="For MODEL.onnx and the checkpoint MODEL.pt.",
)
@click.option(
    "--recipe", type=options.PATH, metavar="FILE", help="In place of the shipped model's recipe."
)
@click.option("--steps", type=click.IntRange(1), help="In place of the recipe's.")
@click.option("--seed", type=click.IntRange(0), help="In place of the recipe's.")
@click.option(
    "--leave-out", multiple=True, metavar="SOURCE", help="Skip the labels of this source."
)
@click.option(
    "--start",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Another run's MODEL.pt, or a MODEL.onnx, to fine-tune.",
)
@click.option("--workers", type=click.IntRange(0), default=0, help="Processes that make samples.")
@click.option("--threads", type=click.IntRange(1), help="CPU threads.  [default: all]")
@click.option(
    "--compile", "fuse", is_flag=True, help="Faster, after a minute's wait. Needs a C++ compiler."
)
def train(
    model: str,
    data: Path,
    edge_map: Path | None,
    out: Path,
    recipe: Path | None,
    steps: int | None,
    seed: int | None,
    leave_out: tuple[str, ...],
    start: Path | None,
    workers: int,
    threads: int | None,
    fuse: bool,
) -> None:
    """Train a model on a labelled folder and export it. Run it again to resume.

    iskelm also learns from one image, given as DATA, and its EDGE_MAP.
    """
    if model == "iskelm":
        click.echo(train_iskelm(data, edge_map, out, seed or 0))
        return
    if edge_map:
        raise ConfigError(f"{model} learns from one folder. Only iskelm takes an edge map.")
    with needing_extra("train", "Training"):  # PyTorch is optional, and iskelm does without.
        import torch

        from helmsight.training.models import load_recipe, train_and_export

    if threads:
        torch.set_num_threads(threads)
    settings = load_recipe(model, recipe)
    if leave_out and not isinstance(settings, WithSources):
        raise ConfigError(f"The labels of {model} have no sources. Do not give --leave-out.")
    changes = {"steps": steps, "seed": seed, "leave_out": list(leave_out) or None}
    settings = settings.model_copy(
        update={key: value for key, value in changes.items() if value is not None}
    )
    click.echo(
        train_and_export(model, settings, data, out, start=start, workers=workers, fuse=fuse)
    )

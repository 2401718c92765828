"""Training a model by its name."""

from pathlib import Path
from typing import Any

from helmsight.core.settings import load_toml
from helmsight.training.edges.task import EdgeTask
from helmsight.training.export import check_exportable, export
from helmsight.training.gauge.finder import FinderTask
from helmsight.training.gauge.macunet import MacuTask
from helmsight.training.gauge.needle_net import NeedleTask
from helmsight.training.gauge.text_net import TextTask
from helmsight.training.loop import train
from helmsight.training.recipe import Recipe, WithHead
from helmsight.training.sea.context_net import ContextTask
from helmsight.training.sea.paper_net import PaperTask
from helmsight.training.sea.scene_task import SceneNetTask
from helmsight.training.task import TrainingTask
from helmsight.training.teaching import TaughtTask

_PACKAGED = Path(__file__).parent / "recipes"
RECIPES = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "engines"
"""The repository's engines/, or a wheel's copy of the recipes in it."""

TASKS: dict[str, type[TrainingTask[Any]]] = {
    "sealine": ContextTask,
    "sealine-paper": PaperTask,
    "macunet": MacuTask,
    "text": TextTask,
    "finder": FinderTask,
    "needle": NeedleTask,
    "edges": EdgeTask,
    "scene": SceneNetTask,
}


def load_recipe(model: str, path: Path | None = None) -> Recipe:
    schema: type[Recipe] = TASKS[model].recipe_type
    return load_toml(path or RECIPES / model / "recipe.toml", schema)


def train_and_export(
    model: str,
    recipe: Recipe,
    data: Path,
    out: Path,
    *,
    start: Path | None = None,
    workers: int = 0,
    fuse: bool = False,
) -> Path:
    """Returns the ONNX file."""
    check_exportable(model, TASKS[model].build(recipe))
    task = TASKS[model](recipe, data)
    out.mkdir(parents=True, exist_ok=True)
    if isinstance(task, TaughtTask) and task.recipe.teacher:
        teacher = task.train_teacher(out / f"{model}-teacher.pt", workers)
        if fuse:
            teacher.compile()
    network = train(task, out / f"{model}.pt", start=start, workers=workers, fuse=fuse)
    if isinstance(recipe, WithHead) and recipe.head_steps:
        second = {"steps": recipe.head_steps, "head_steps": 0, "head_only": True}
        task.recipe = recipe.model_copy(update=second)
        first = out / f"{model}.pt"
        network = train(task, out / f"{model}-head.pt", start=first, workers=workers, fuse=fuse)
    return export(model, network, out)

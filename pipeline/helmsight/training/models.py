"""Training a model by its name."""

from pathlib import Path

from helmsight.training.edges.task import EdgeTask
from helmsight.training.export import export
from helmsight.training.gauge.finder import FinderTask
from helmsight.training.gauge.macunet import MacuTask
from helmsight.training.gauge.needle_net import NeedleTask
from helmsight.training.gauge.text_net import TextTask
from helmsight.training.loop import train
from helmsight.training.recipe import Recipe
from helmsight.training.sea.context_net import ContextTask
from helmsight.training.sea.paper_net import PaperTask
from helmsight.training.sea.scene_task import SceneTask
from helmsight.training.task import Network, Task
from helmsight.training.teaching import TaughtTask

_TEACHER_SETTINGS = {"batch": 24, "learning_rate": 0.0015}

TASKS: dict[str, type[Task]] = {
    "sealine": ContextTask,
    "sealine-paper": PaperTask,
    "macunet": MacuTask,
    "text": TextTask,
    "finder": FinderTask,
    "needle": NeedleTask,
    "edges": EdgeTask,
    "scene": SceneTask,
}


def _teacher(task: TaughtTask, checkpoint: Path, workers: int) -> Network:
    recipe = task.recipe
    task.recipe = recipe.model_copy(update=_TEACHER_SETTINGS | {"steps": recipe.teacher_steps})
    task.trains_teacher = True
    teacher = train(task, checkpoint, workers=workers)
    task.recipe, task.trains_teacher = recipe, False
    return teacher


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
    task = TASKS[model](recipe, data)
    out.mkdir(parents=True, exist_ok=True)
    if isinstance(task, TaughtTask) and recipe.teacher:
        task.teacher = _teacher(task, out / f"{model}-teacher.pt", workers)
        if fuse:
            task.teacher.compile()
    network = train(task, out / f"{model}.pt", start=start, workers=workers, fuse=fuse)
    if recipe.head_steps:
        second = {"steps": recipe.head_steps, "head_steps": 0, "head_only": True}
        task.recipe = recipe.model_copy(update=second)
        first = out / f"{model}.pt"
        network = train(task, out / f"{model}-head.pt", start=first, workers=workers, fuse=fuse)
    export(network, out / f"{model}.onnx")
    return out / f"{model}.onnx"

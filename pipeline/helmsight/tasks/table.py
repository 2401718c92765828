"""The table of tasks, by the name that the config and `replay --task` give."""

from dataclasses import replace
from typing import Any

from helmsight.tasks.edges import EdgesTask
from helmsight.tasks.gauge import GaugeTask
from helmsight.tasks.scene import SceneTask
from helmsight.tasks.sealine import SeaLineTask
from helmsight.tasks.task import Task, TaskSetup

TASKS: dict[str, type[Task]] = {
    "sealine": SeaLineTask,
    "gauge": GaugeTask,
    "scene": SceneTask,
    "edges": EdgesTask,
}


def task_setup(name: str, camera: str, **given: Any) -> TaskSetup:
    """With the task's own defaults for whichever of `TaskSetup`'s fields are not given."""
    task = TASKS[name]
    return replace(TaskSetup(name, task, camera, task.rate_hz, task.priority), **given)

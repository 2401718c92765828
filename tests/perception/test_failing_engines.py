"""A frame on which an engine gives NaN has no readings, and leaves no trace in later ones."""

from collections import Counter

import pytest

from helmsight.calibration.dial import DialSetup
from helmsight.core.engine import Intercepted
from helmsight.core.errors import NotFiniteError
from helmsight.core.status import Status

from panels import BOXES, NAMED, PITCH, follower, near, never_wrong, values, view

MODELS = "finder", "macunet", "text", "needle"
PANELS = {
    "named": (NAMED, False),
    "found": ([], True),
    "both": ([DialSetup("a", BOXES[0], 0, 10)], True),
    "one with no box": ([*NAMED[:2], DialSetup("c", None, 0, 10)], False),
}


class Failing:
    """Opens the shipped engines. One of them raises once, when it is told to."""

    def __init__(self, shipped):
        self._shipped, self._runs_left = shipped, Counter()

    def __call__(self, name):
        def run(engine, inputs):
            self._runs_left[name] -= 1
            if self._runs_left[name] == 0:
                raise NotFiniteError(f"The model {name} gives NaN.")
            return engine.run(**inputs)

        return Intercepted(self._shipped(name), run)

    def fail(self, model, on_run):
        self._runs_left[model] = on_run


def after_a_failure(shipped, panel, model, on_run, sound_frames, picture):
    """The readings of the eight frames of the picture that follow the one which fails."""
    engines = Failing(shipped)
    following = follower(engines, *PANELS[panel])
    moments = (n / 5 for n in range(120))
    for _ in range(sound_frames):
        following.update(view(), next(moments))
    engines.fail(model, on_run)
    for now_s in moments:
        try:
            following.update(picture, now_s)
        except NotFiniteError:
            assert set(values(following.blank(Status.INVALID))) == {None}
            return [following.update(picture, next(moments)) for _ in range(8)]
    pytest.fail(f"{model} was not run")


@pytest.mark.parametrize("panel", PANELS)
@pytest.mark.parametrize(
    ("model", "on_run"), [("finder", 1), *((model, n) for model in MODELS[1:] for n in (1, 2, 8))]
)
def test_while_the_dials_are_learnt(shipped, panel, model, on_run):
    frames = after_a_failure(shipped, panel, model, on_run, 0, view())
    assert never_wrong(frames, (2, 5, 8))
    assert all(values(frame) == near(2, 5, 8) for frame in frames[1:])


@pytest.mark.parametrize("panel", ["named", "found"])
@pytest.mark.parametrize("model", MODELS)
def test_at_steady_state(shipped, panel, model):
    """All but the needle net run only for the periodic checks."""
    frames = after_a_failure(shipped, panel, model, 1, 8, view())
    assert all(values(frame) == near(2, 5, 8) for frame in frames)
    numbers = [1, 2, 3] if panel == "found" else [None] * 3
    assert [reading.dial for reading in frames[-1]] == numbers


@pytest.mark.parametrize(
    ("model", "on_run"), [("finder", 1), ("macunet", 1), *(("needle", n) for n in (1, 2, 3))]
)
def test_on_the_frame_of_a_knock_that_puts_each_dial_in_its_neighbours_place(
    shipped, model, on_run
):
    knocked = view((2, 6, 9), shift=(-PITCH, 0))
    frames = after_a_failure(shipped, "named", model, on_run, 8, knocked)
    assert never_wrong(frames, (2, 6, 9))
    assert values(frames[-1]) == near(None, 6, 9)

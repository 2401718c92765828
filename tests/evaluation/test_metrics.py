import cv2
import numpy as np
import pytest

from helmsight.core.results import SeaLine
from helmsight.evaluation.baselines import canny_hough, gradient_ransac
from helmsight.evaluation.datasets import SeaLabel
from helmsight.evaluation.figures import Share
from helmsight.evaluation.sealine import score_lines


@pytest.mark.parametrize("baseline", [canny_hough, gradient_ransac])
def test_the_baselines_find_a_clear_line(baseline, voyage, finder):
    image = voyage.view(6, -3, -45)
    found, truth = (np.polyval(f(image).curve[::-1], [0, 959]) for f in (baseline, finder.find))
    assert found == pytest.approx(truth, abs=3)


def test_no_answer_is_a_miss_but_not_a_wrong_answer(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((448, 64), np.uint8))
    label = SeaLabel(image=tmp_path / "a.png", kind="shore", points=[(0, 100), (63, 100)])
    answers = iter(
        [SeaLine(curve=(y, 0, 0), kind="horizon") for y in (104, 109, 121)] + [SeaLine()]
    )
    figures = score_lines(lambda _: next(answers), [label] * 4)
    names = ["within_2_px", "within_5_px", "answered_over_10_px", "shore_called_horizon"]
    assert [figures[name] for name in names] == [Share(count, 4) for count in (1, 2, 1, 3)]

import subprocess
import sys

import cv2
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from helmsight.evaluation.boundaries import Segmented, boundaries
from helmsight.evaluation.edges import figure_of_merit, score_boundaries, step_card
from helmsight.evaluation.matching import TOLERANCE, Matcher, thinned


def test_matching_pairs_as_many_pixels_as_a_dense_solver():
    rng = np.random.default_rng(0)
    for _ in range(20):
        found, truth = np.zeros((2, 300, 400), bool)
        found[:25, :25], truth[:25, :25] = rng.random((2, 25, 25)) < rng.uniform(
            0.02, 0.2, (2, 1, 1)
        )
        near = (
            np.linalg.norm(np.argwhere(found)[:, None] - np.argwhere(truth), axis=2)
            <= 500 * TOLERANCE
        )
        assert len(Matcher(found).matched(truth)) == near[linear_sum_assignment(~near)].sum()


def test_thinning_leaves_a_ring_one_pixel_wide_and_closed():
    ring = thinned(cv2.circle(np.zeros((80, 80), np.uint8), (40, 40), 25, 1, 7) > 0)
    assert 135 < ring.sum() < 160
    assert cv2.connectedComponents((~ring).astype(np.uint8), connectivity=4)[0] == 3


@pytest.mark.parametrize(
    ("shifts", "ods", "missed", "false_share", "false_px"),
    [
        ([0], 1, 0, 0, 0),
        ([2], 1, 0, 0, 0),
        # The border fades to nothing in the first and last of the 320 rows.
        ([20], 0, 1, 1, 318),
        # The best threshold drops the 5 faded rows at each end; a match reaches 3 rows beyond.
        ([-2, 2], 2 / 3, 0, 0.5, 2 * 310 - 316),
    ],
)
def test_a_near_line_scores_and_a_doubled_one_scores_once(
    shifts, ods, missed, false_share, false_px
):
    regions = (np.arange(480) > 200).astype(np.uint8)[None, None].repeat(320, 1)
    strength = sum(np.roll(boundaries(regions)[0], shift, 1) for shift in shifts).astype(float)
    figures = score_boundaries(lambda _: strength, [Segmented(None, regions)])
    assert (figures["ODS"], figures["OIS"]) == pytest.approx((ods, ods), abs=0.02)
    rates = [figures[name] for name in ("FRR", "TER", "FER")]
    # The faded border may cost a line 4 of its 320 pixels.
    assert rates == pytest.approx([missed, 1 - false_share, false_share], abs=0.013)
    false_alarms = false_px / (320 * 479)  # One column of the 480 is the boundary.
    assert figures["FAR"] == pytest.approx(false_alarms)
    assert figures["FR"] == pytest.approx(missed + false_alarms, abs=0.013)


def test_pratts_figure_of_merit():
    line = np.eye(1, 20, 5, bool).repeat(20, 0)
    assert figure_of_merit(np.roll(line, 2, 1), line, 0.1) == pytest.approx(1 / 1.4)
    ideal = step_card()[1]
    assert figure_of_merit(ideal, ideal, 0.9) == 1


def test_without_scipy_scoring_edges_names_the_extra_before_it_reads_the_data(tmp_path):
    program = "import sys; sys.modules['scipy'] = None; from helmsight.cli.main import main; main()"
    call = [sys.executable, "-c", program, "eval", "edges", tmp_path]
    done = subprocess.run(call, capture_output=True, text=True)
    assert done.stderr == "Scoring edges needs scipy. Install the extra `eval`.\n"
    assert done.returncode == 2

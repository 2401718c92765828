"""`calibrate dial`, and reading by the file that it writes."""

import re

import cv2
import pytest

from helmsight.core.errors import ConfigError
from helmsight.rendering.dial.plain import plain_dial

from support import helmsight, photograph, records, wall, write_video

OIL = plain_dial(range(0, 11, 2), "bar")
TANK = plain_dial([0, 1, 2], "Tank", ends_deg=(-100, 100), shares=[0, 0.35, 1], texts=[""] * 3)


def calibrated(folder, image, *options):
    cv2.imwrite(str(folder / "a.png"), image)
    return helmsight("calibrate", "dial", "a.png", *options, cwd=folder)


@pytest.fixture(scope="module")
def oil_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dial")
    assert "0 to 10 bar" in calibrated(folder, photograph(OIL, 3)).stdout
    return folder / "a.dial.toml"


def test_the_file_reads_other_pictures_of_its_dial(oil_file, reader):
    assert cv2.imread(str(oil_file.with_name("a.dial.preview.jpg"))).shape == (900, 900, 3)
    for image in (photograph(OIL, 7.7, turn_rad=0.3), cv2.resize(photograph(OIL, 7.7), (800, 800))):
        (reading,) = reader.read(image, dial=oil_file)
        assert (reading.value, reading.unit) == (pytest.approx(7.7, abs=0.1), "bar")


def test_another_dial_or_picture_shape_is_refused(oil_file, reader):
    other = photograph(plain_dial(range(0, 161, 40), "psi", ends_deg=(-100, 100)), 90)
    assert reader.read(other, dial=oil_file)[0].status == "dial_mismatch"
    assert reader.read(other[:300], dial=oil_file)[0].status == "wrong_resolution"


def test_a_corrected_file_is_not_overwritten(oil_file):
    done = helmsight("calibrate", "dial", "a.png", cwd=oil_file.parent)
    assert (done.returncode, "--force" in done.stderr) == (2, True)


def test_a_person_gives_values_to_a_scale_with_no_numerals(tmp_path):
    assert "Give its marks their values" in calibrated(tmp_path, photograph(TANK, 0.4)).stdout
    file = tmp_path / "a.dial.toml"
    assert "two marks" in helmsight("gauge", tmp_path / "a.png", "--dial", file).stderr
    text = file.read_text()
    angles = re.findall(r"angle_deg = (\S+)}", text)
    for true_deg, value in ((-100, 0), (-30, 0.5), (100, 1)):
        nearest = min(angles, key=lambda angle: abs(float(angle) - true_deg))
        text = text.replace(f"= {nearest}}}", f"= {nearest}, value = {value}}}")
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    cv2.imwrite(str(tmp_path / "b.png"), photograph(TANK, 1.5))
    (reading,) = records(helmsight("gauge", tmp_path / "b.png", "--dial", file, "--json"))
    assert reading["value"] == pytest.approx(0.75, abs=0.015)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("value = 4}", "value = 40}", "rise or all fall"),
        ("format = 1", "format = 2\nnew_key = 1", "Upgrade Helmsight"),
        ("angle_deg", "angle", "Did you mean 'angle_deg'"),
    ],
)
def test_a_spoiled_file_names_the_cause(oil_file, reader, tmp_path, old, new, complaint):
    (tmp_path / "d.toml").write_text(oil_file.read_text().replace(old, new, 1))
    with pytest.raises(ConfigError, match=complaint):
        reader.read(photograph(OIL, 3), dial=tmp_path / "d.toml")


def test_with_several_dials_their_boxes_are_offered(tmp_path):
    done = calibrated(
        tmp_path, wall((700, 360), [(OIL, 2, (30, 40, 310, 320)), (OIL, 6, (380, 40, 660, 320))])
    )
    assert done.returncode == 2
    assert re.search(r"2 dials. Give --box [\d,]+ or [\d,]+", done.stderr)


def test_a_config_takes_the_file_and_raises_alarms_in_a_replay(oil_file, tmp_path):
    video = write_video(tmp_path / "v.avi", [photograph(OIL, 3)] * 5 + [photograph(OIL, 9)] * 5, 10)
    (tmp_path / "c.toml").write_text(
        f'[cameras.panel]\nsource = "file://{video}"\ntasks = ["gauge"]\n'
        f'[gauges.oil]\ncamera = "panel"\ndial = "{oil_file}"\nhigh = 8\n'
    )
    found = records(helmsight("replay", video, "--config", tmp_path / "c.toml", "--json"))
    (alarm,) = [record for record in found if record["type"] == "alarm"]
    assert (alarm["name"], alarm["alarm"], alarm["active"], alarm["limit"]) == (
        "oil",
        "high",
        True,
        8,
    )
    assert alarm["time_s"] == pytest.approx(0.6)


def test_a_video_is_read_with_no_config(tmp_path):
    video = write_video(tmp_path / "v.avi", [photograph(OIL, 3)] * 5, 10)
    last = records(helmsight("replay", video, "--task=gauge", "--json"))[-1]
    assert (last["value"], last["unit"], last["dial"]) == (pytest.approx(3, abs=0.1), "bar", 1)

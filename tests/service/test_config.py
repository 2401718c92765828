import shutil

import pytest

from helmsight.config.vessel import load_config
from helmsight.core.errors import ConfigError

from support import ROOT

CONFIG = """
[cameras.bow]
source = "rtsp://127.0.0.1:8554/bow"
hfov_deg = 70
tasks = ["sealine"]

[cameras.panel]
source = "/dev/video0"
tasks = ["gauge"]

[gauges.oil]
camera = "panel"
box = [160, 36, 514, 390]
min = 0
max = 10
unit = "bar"

[outputs.bridge]
protocol = "nmea"
port = "/dev/ttyTHS1"
baud = 38400
"""


def load(text, folder):
    (folder / "c.toml").write_bytes(text.encode())
    return load_config(folder / "c.toml")


def test_the_example_loads():
    config = load_config(ROOT / "deploy" / "helmsight.toml")
    assert config.cameras["bow"].geometry().hfov_deg == 70
    assert list(config.gauges_on("panel")) == ["EngineOil#0"]


def test_notepad_changes_nothing(tmp_path):
    assert load("\ufeff" + CONFIG.replace("\n", "\r\n"), tmp_path) == load(CONFIG, tmp_path)


def test_a_calibration_is_found_beside_the_config(tmp_path):
    shutil.copy(ROOT / "calibration" / "camera-fisheye.yaml", tmp_path / "bow.yaml")
    shutil.copy(ROOT / "calibration" / "mount.toml", tmp_path)
    files = 'calibration = "bow.yaml"\nmount = "mount.toml"'
    config = load(CONFIG.replace("hfov_deg = 70", files), tmp_path)
    assert config.cameras["bow"].mount.facing_deg == 90
    assert config.cameras["bow"].geometry().calibration.fisheye


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("hfov_deg", "hfov", "cameras.bow: unknown key 'hfov'. Did you mean 'hfov_deg'"),
        ("[outputs.", "[output.", "Did you mean 'outputs'"),
        (
            "hfov_deg = 70",
            "mount = {pich_deg = 1}",
            "mount: unknown key 'pich_deg'. Did you mean 'pitch_deg'",
        ),
        ("hfov_deg = 70", "mount = {roll_deg = 60}", "roll_deg is 60. Give -45 to 45"),
        ("hfov_deg = 70", "mount = {facing_deg = 90}", "needs the lens"),
        ("hfov_deg = 70", "hfov_deg = 200", "1 to 170"),
        ("hfov_deg = 70", "hfov_deg = nan", "finite"),
        ("hfov_deg = 70", "hfov_deg = true", "number"),
        ("hfov_deg = 70", "hfov_deg = 70,5", "line 4"),
        ("hfov_deg = 70", "min_shore_distance_m = 100", "without height_m"),
        ("hfov_deg = 70", 'calibration = "gone.yaml"', "gone.yaml"),
        ('camera = "panel"', 'camera = "pannel"', "Did you mean 'panel'"),
        ('camera = "panel"', 'camera = "bow"', "does not read gauges"),
        ("hfov_deg = 70", "latency_ms = 600", "too old to send"),
        ("max = 10", 'max = 10\nkind = "dail"', "Did you mean 'dial'"),
        ('"nmea"', '"nema"', "Did you mean 'nmea'"),
        ('["sealine"]', '["sealin"]', "Did you mean 'sealine'"),
        ('["gauge"]', '["gauge"]\nfind_dial = false', "Did you mean 'find_dials'"),
        ('["gauge"]', '["gauge"]\nfind_dials = "maybe"', "find_dials"),
        ("max = 10", "max = 0", "min below the max"),
        ("max = 10", "", "gauges.oil: Only one end"),
        ("max = 10", "max = 10\nhigh = 80", "off the scale"),
        ("max = 10", "max = 10\nlow = 8\nhigh = 2", "low below the high"),
        ("[cameras.bow]", "format = 2\n[cameras.bow]", "Upgrade Helmsight"),
        ("hfov_deg = 70", "rate_hz = {gauge = 2}", "Add that to its tasks"),
        ('"nmea"', '"mavlink"\nsystem_id = 255', "link-loss failsafe"),
        ('"nmea"', '"mavlink"\nground_station_id = 1', "link-loss failsafe"),
        ('"nmea"', '"mavlink"\nnames = {oil = "EngineOil#0"}', "up to 9 ASCII"),
        ("baud", "system_id = 2\nbaud", "means nothing to nmea"),
        ("baud", 'names = {oil = "a,b*"}\nbaud', "cannot go in an NMEA sentence"),
        ("baud", 'names = {oil = "X", roll = "X"}\nbaud', "Two values"),
        ("baud", 'names = {oyl = "X"}\nbaud', "Did you mean 'oil'"),
        ("/dev/ttyTHS1", "udp://127.0.0.1", "udp://HOST:PORT"),
        ("160, 36, 514", "514, 36, 160", "no area"),
        ("gauges.oil", "gauges.ROLL_SD", "the vessel's roll"),
        ("rtsp://127", "rtps://me:secret@127", r"'rtps://\*\*\*@127"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(old, new, message, tmp_path):
    with pytest.raises(ConfigError, match=message) as caught:
        load(CONFIG.replace(old, new), tmp_path)
    assert "\n" not in str(caught.value)

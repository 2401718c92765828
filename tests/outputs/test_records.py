import json

import numpy as np

from helmsight.core.records.attitude import SeaLine
from helmsight.core.records.gauge import GaugeReading
from helmsight.outputs.text import json_line


def test_a_record_keeps_its_text_and_its_time_and_has_no_nan():
    name = 'a "b"\n\u00e9'
    record = json.loads(
        json_line(GaugeReading(name=name, time_s=1798878090.123456, sd=float("nan")))
    )
    assert (record["type"], record["name"], record["sd"]) == ("gauge", name, None)
    assert record["time_s"] == 1798878090.123456


def test_a_tiny_curvature_is_not_rounded_away():
    assert json.loads(json_line(SeaLine(curve=(488.8, -0.0244, 1.5e-9))))["curve"][2] == 1.5e-9


def test_numpys_scalars_are_plain_numbers():
    line = SeaLine(roll_deg=np.float32(1.5), trusted=np.True_, curve=(np.int64(3), 0.0, 0.0))
    record = json.loads(json_line(line))
    assert (record["roll_deg"], record["trusted"], record["curve"]) == (1.5, True, [3, 0, 0])
    assert json.dumps(line.measurements()[0].value) == "1.5"

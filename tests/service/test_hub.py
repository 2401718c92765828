import math

import pytest

from helmsight.core.records.attitude import SeaLine
from helmsight.core.samples import AttitudeSample
from helmsight.core.status import Status
from helmsight.service.hub import Hub
from helmsight.service.outage import AttitudeOutage
from helmsight.tasks.pipeline import Pipeline

from fakes import frame
from support import FakeClock


class Boat:
    def __init__(self):
        self.clock, self.records, self.samples = FakeClock(), [], []
        self.hub = Hub(Pipeline([], {"fc": 2}), self.clock)
        self.hub.listeners.append(lambda records, _: self.records.extend(records))
        self.hub.listeners.append(AttitudeOutage(self.hub.health).on_results)
        self.hub.sample_listeners.append(self.samples.append)

    def sail(self, seconds, drift_deg=0, status=Status.OK):
        for _ in range(round(10 * seconds)):
            self.clock.sleep(0.1)
            now_s = self.clock.now_s()
            roll = 5 * math.sin(now_s)
            line = SeaLine(source="bow", status=status, roll_deg=roll, trusted=status == "ok")
            self.hub.on_results(None, frame(now_s), [line])
            for sensor in ("fc", "unchecked"):
                sample = AttitudeSample(source=sensor, clock_s=now_s, roll_deg=roll + drift_deg)
                self.hub.on_sample(sample)
            self.hub.tick()

    def of(self, kind):
        return [record for record in self.records if record.type == kind]


def test_each_line_is_followed_by_its_attitude_and_every_sample_is_passed_on():
    boat = Boat()
    boat.sail(0.2)
    assert [record.type for record in boat.records] == ["sealine", "attitude"] * 2
    assert [sample.type for sample in boat.samples] == ["attitude", "attitude", "tick"] * 2


def test_drift_comes_each_second_and_its_alarm_stands_until_it_clears():
    boat = Boat()
    boat.sail(10, drift_deg=3)
    assert [x.roll_deg for x in boat.of("drift")] == pytest.approx([3] * 6, abs=0.02)
    assert {x.source for x in boat.of("drift")} == {"fc"}
    assert [x.alarm for x in boat.hub.health.active()] == ["drift"]
    boat.sail(15)
    assert [x.active for x in boat.of("alarm")] == [True, False]
    assert not boat.hub.health.active()


def test_an_outage_is_news_only_after_a_second_and_fog_is_no_fault():
    boat = Boat()
    boat.sail(1)
    boat.sail(0.9, status=Status.NO_LINE)
    assert not boat.of("health")
    boat.sail(0.3, status=Status.NO_LINE)
    assert not boat.hub.health.has_fault()
    boat.sail(0.1)
    assert [x.status for x in boat.of("health")] == ["no_line", "ok"]

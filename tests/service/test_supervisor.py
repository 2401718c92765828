import threading

import pytest

from helmsight.core.errors import EngineError
from helmsight.outputs.output import Output
from helmsight.service.health import HealthBoard
from helmsight.service.supervisor import TICK_S, Supervisor, WorkerError

from fakes import frame, job, scheduling
from rig import until
from support import FakeClock


@pytest.fixture
def health():
    return HealthBoard(lambda *_: None, FakeClock())


def states(health):
    return [(x.subject, x.status) for x in health.active()]


@pytest.mark.parametrize(("rank", "limit_s"), [(0, 4), (1, 20)])
def test_a_task_has_hung_after_its_ranks_limit(rank, limit_s, health):
    release, supervisor = threading.Event(), Supervisor(health, [], {})
    jobs = [job(priority=1), job(priority=2)]
    jobs[rank] = job(lambda _: release.wait() and [], priority=rank + 1)
    with scheduling(jobs) as scheduler:
        scheduler.submit(frame(0))
        until(lambda: scheduler.lanes[rank].working_on and scheduler.lanes[1 - rank].done)
        for _ in range(round(limit_s / TICK_S) + 1):
            supervisor.check(scheduler.lanes, 0)
        with pytest.raises(WorkerError, match="scripted on bow has hung"):
            supervisor.check(scheduler.lanes, 0)
        release.set()


def test_an_idle_task_never_has(health):
    supervisor = Supervisor(health, [], {})
    with scheduling([job()]) as scheduler:
        for _ in range(1000):
            supervisor.check(scheduler.lanes, 0)
    assert not states(health)


def test_a_bug_in_a_task_is_reported_and_a_gpu_fault_ends_the_service(health):
    errors, supervisor = [ValueError("a bug"), EngineError("the GPU")], Supervisor(health, [], {})

    def failing(given):
        raise errors[given.time_s]

    with scheduling([job(failing)]) as scheduler:
        (lane,) = scheduler.lanes
        scheduler.submit(frame(0))
        until(lambda: lane.error)
        supervisor.check([lane], 0)
        assert states(health) == [("scripted on bow", "failed")]
        scheduler.submit(frame(1))
        until(lambda: lane.error is errors[1])
        with pytest.raises(EngineError):
            supervisor.check([lane], 0)


class Port(Output):
    alive = True

    def publish(self, records, moment):
        pass

    def is_alive(self):
        return self.alive


def test_an_outputs_fault_comes_and_goes_but_its_death_ends_the_service(health):
    port = Port()
    supervisor, port.fault = Supervisor(health, [], {"bridge": port}), "No cable."
    supervisor.check([], 0)
    assert health.troubles() == ["output bridge: No cable."]
    port.fault = None
    supervisor.check([], 0)
    assert not states(health)
    port.alive = False
    with pytest.raises(WorkerError, match="bridge"):
        supervisor.check([], 0)

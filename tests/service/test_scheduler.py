import queue
import threading

import numpy as np

from helmsight.core.frames import Frame
from helmsight.core.records.attitude import SeaLine
from helmsight.service.jobs import Job
from helmsight.service.scheduler import Lane, Scheduler


def frame(time_s, camera="bow"):
    return Frame(camera, np.zeros((1, 1, 3), np.uint8), time_s, time_s)


def quick(_):
    return [SeaLine()]


def test_replay_gives_every_frame_to_its_own_cameras_jobs():
    seen = []
    jobs = [Job("bow", "sealine", quick, period_s=9), Job("panel", "gauge", quick)]
    with Scheduler(jobs, [lambda _, results: seen.extend(results)], live=False) as scheduler:
        for time_s in range(3):
            scheduler.submit(frame(time_s))
    assert [(line.source, line.time_s) for line in seen] == [("bow", 0), ("bow", 1), ("bow", 2)]


def test_a_stuck_job_holds_up_no_other_and_resumes_on_the_newest_frame():
    done, started, release = queue.Queue(), threading.Event(), threading.Event()

    def stuck(_):
        started.set()
        release.wait(10)
        return [SeaLine(status="slow")]

    jobs = [Job("bow", "gauge", stuck), Job("bow", "sealine", quick)]
    with Scheduler(jobs, [lambda _, results: done.put(results[0])], live=True) as scheduler:
        for time_s in range(10):
            scheduler.submit(frame(time_s))
            assert started.wait(10)
            assert done.get(timeout=10) == SeaLine(source="bow", time_s=time_s)
        release.set()
        assert [done.get(timeout=10).time_s for _ in range(2)] == [0, 9]
    assert [lane.dropped for lane in scheduler.lanes] == [8, 0]


def test_a_job_that_raises_is_counted_and_goes_on():
    done, raised = queue.Queue(), threading.Event()

    def fragile(given):
        if given.time_s == 0:
            raised.set()
            raise ValueError("bad frame")
        return [SeaLine()]

    with Scheduler(
        [Job("bow", "sealine", fragile)], [lambda f, _: done.put(f)], live=True
    ) as scheduler:
        scheduler.submit(frame(0))
        assert raised.wait(10)
        scheduler.submit(frame(1))
        assert done.get(timeout=10).time_s == 1
    assert scheduler.lanes[0].failed == 1


def test_under_overload_the_lowest_job_slows_first_and_none_starves():
    jobs = [Job("bow", task, quick, 0.04, rank) for rank, task in enumerate(["a", "b", "c"])]
    scheduler = Scheduler(jobs, [], live=True)
    first, second, third = scheduler.lanes

    def seconds(count, dropped):
        for _ in range(count):
            first.done, first.dropped = first.done + 20, first.dropped + dropped
            scheduler.balance()

    seconds(3, 5)
    assert (first.slowdown, second.slowdown, third.slowdown > 3) == (1, 1, True)
    seconds(30, 5)
    for index in range(250):
        scheduler.submit(frame(index / 25))
    assert (first.shed, second.slowdown) == (0, 16)
    assert 220 < third.shed < 240
    seconds(30, 0)
    assert second.slowdown == third.slowdown == 1


def test_a_result_with_a_nan_in_it_has_no_values():
    job = Job("bow", "sealine", lambda _: [SeaLine(roll_deg=1.0, pitch_deg=np.nan, trusted=True)])
    assert job.process(frame(0)) == [SeaLine(status="invalid", source="bow", time_s=0)]


def test_a_live_job_takes_frames_at_its_own_rate():
    lane = Lane(Job("bow", "gauge", quick, period_s=0.2), [])
    for index in range(300):
        lane.offer(frame(index / 30))
    assert 49 <= lane.dropped + 1 <= 51  # Nothing serves this lane, so all but one are dropped.

import queue
import threading

from helmsight.core.records.attitude import SeaLine
from helmsight.service.scheduler import Lane, Scheduler

from fakes import frame, job, scheduling


def test_a_stuck_job_holds_up_no_other_and_resumes_on_the_newest_frame():
    done, started, release = queue.Queue(), threading.Event(), threading.Event()

    def stuck(_):
        started.set()
        release.wait(10)
        return [SeaLine(kind="shore")]

    with scheduling([job(stuck), job()], lambda *given: done.put(given[2][0])) as scheduler:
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

    with scheduling([job(fragile)], lambda *given: done.put(given[1])) as scheduler:
        scheduler.submit(frame(0))
        assert raised.wait(10)
        scheduler.submit(frame(1))
        assert done.get(timeout=10).time_s == 1
    assert scheduler.lanes[0].failed == 1


def test_under_overload_the_lowest_job_slows_first_and_none_starves():
    scheduler = Scheduler([job(rate_hz=25, priority=rank) for rank in (1, 2, 3)], [])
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


def test_a_live_job_takes_frames_at_its_own_rate():
    lane = Lane(job(rate_hz=5), [])
    for index in range(300):
        lane.offer(frame(index / 30))
    assert 49 <= lane.dropped + 1 <= 51  # Nothing serves this lane, so all but one are dropped.

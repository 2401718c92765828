import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext

import pytest

from helmsight.engines.gpu_thread import OwnerThread


def test_one_thread_enters_works_and_leaves():
    threads = []

    @contextmanager
    def context():
        threads.append(threading.get_ident())
        yield
        threads.append(threading.get_ident())

    with closing(OwnerThread(context())) as owner:
        threads.append(owner.call(threading.get_ident))
        with pytest.raises(ZeroDivisionError):
            owner.call(lambda: 1 / 0)
    assert threads == [threads[0]] * 3
    assert threads[0] != threading.get_ident()


def test_waiting_attitude_goes_before_waiting_gauges():
    order, busy, release = [], threading.Event(), threading.Event()
    with closing(OwnerThread(nullcontext())) as owner, ThreadPoolExecutor(3) as callers:
        callers.submit(owner.call, lambda: busy.set() or release.wait(10))
        busy.wait(10)
        for queued, (name, priority) in enumerate([("gauge", 2), ("attitude", 0)], 1):
            callers.submit(owner.call, lambda name=name: order.append(name), priority)
            while len(owner._calls) < queued:
                time.sleep(0.001)
        release.set()
    assert order == ["attitude", "gauge"]

from concurrent.futures import ThreadPoolExecutor

from evalgit.base.processes import Processes
from evalgit.running.scheduler import run_all, undisturbed


def test_work_can_be_scheduled_from_any_thread():
    seen = []

    def schedule():
        with undisturbed():
            return run_all(range(5), seen.append, 2, Processes(), lambda done: None)

    with ThreadPoolExecutor() as pool:
        assert pool.submit(schedule).result()
    assert sorted(seen) == [0, 1, 2, 3, 4]

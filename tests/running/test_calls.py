from collections import deque
from concurrent.futures import ThreadPoolExecutor

import pytest

from evalgit.base.notices import notices_to, notify
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.responders.base import Question
from evalgit.running.calls import CallLoop
from evalgit.running.scheduler import undisturbed
from evalgit.suite.config import Config, Responder


@pytest.fixture
def make_loop(project):
    snapshot = Snapshot.of_worktree(Repository(str(project.root)))
    config = Config(subject=Responder(command="cat"))
    return lambda max_calls=None, jobs=4: CallLoop(snapshot, config, max_calls, jobs)


def run(loop, queue, work, calls=1, progress=lambda *_: None):
    loop.run(queue, work, lambda _: calls, progress, "subject")


def test_any_thread_can_run_a_loop_and_hears_only_its_own_notices(make_loop):
    def hear(names):
        heard = []
        with notices_to(heard.append), undisturbed():
            run(make_loop(), deque(names), notify)
        return sorted(heard)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(hear, ["ab", "cd"])) == [["a", "b"], ["c", "d"]]


def test_the_cap_goes_to_whole_items_from_the_first(make_loop):
    loop, answers = make_loop(max_calls=5), []

    def ask_twice(text):
        for _ in range(2):
            answers.append(loop.ask("subject", Question([text])).response.strip())

    run(loop, deque("abcd"), ask_twice, calls=2)
    assert sorted(answers) == ["a", "a", "b", "b"]
    assert (loop.capped, loop.calls_left) == (True, 1)


def test_calls_that_an_item_did_not_make_go_to_the_next(make_loop):
    loop, taken = make_loop(max_calls=1, jobs=1), []
    run(loop, deque("abc"), taken.append)
    assert (taken, loop.capped) == (["a", "b", "c"], False)


def test_work_can_queue_more_work(make_loop):
    queue, ticks = deque([3]), []
    run(make_loop(), queue, lambda n: n and queue.append(n - 1), 0, lambda *at: ticks.append(at))
    assert ticks[-1] == (4, 4, [])

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.processes import Service, answer_of, wait_until

AMBIGUOUS, ENDLESS = "S -> S S [0.4] | 'a' [0.6]", "a " * 20_000


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    limits = {"parse_threads": 2, "max_parse_requests": 2, "max_chart_items": 50}
    with Service(tmp_path_factory.mktemp("pool"), **limits) as running:
        yield running


def busy_threads(service):
    """How many threads of the worker compute during the next moment."""
    (worker,) = service.workers()
    before = {thread.id: thread.user_time for thread in worker.threads()}
    time.sleep(0.5)
    return sum(one.user_time - before.get(one.id, 0) > 0.04 for one in worker.threads())


def test_a_deadline_stops_one_sentence_and_not_the_batch(small):
    answer = small.call("/parse", grammar=AMBIGUOUS, sentences=["a a", ENDLESS, "a"], timeout=0.3)
    first, stopped, last = answer["results"]
    assert first["accepted"]
    assert last["accepted"]
    assert "out of time" in stopped["error"]["detail"]
    assert busy_threads(small) == 0


def test_a_batch_uses_the_whole_pool_and_a_full_queue_refuses(small):
    small.train("words", text="a b")
    slow = {"grammar": AMBIGUOUS, "sentences": [ENDLESS, "a" + " a" * 20_001], "timeout": 3}
    with ThreadPoolExecutor() as callers:
        running = [callers.submit(small.call, "/parse", **slow)]
        wait_until(lambda: busy_threads(small) == 2)
        running.append(callers.submit(small.call, "/parse", grammar=AMBIGUOUS, sentence="a"))
        time.sleep(0.3)
        refused = small.http.get("/parse", params={"model": "words", "sentence": "a"})
        assert "max_parse_requests" in answer_of(refused, 429)
        assert refused.headers["Retry-After"] == "1"
        assert small.logprobs("words", ["a b"])[0] < 0
        answer_of(small.http.get("/health/ready"), 200)
        assert not running[0].done()
    assert running[1].result()["results"][0]["accepted"]


def test_chart_memory_is_capped(tmp_path):
    with Service(tmp_path, max_chart_bytes=200_000) as service:
        large, fine = service.call("/parse", grammar=AMBIGUOUS, sentences=["a " * 300, "a a"])[
            "results"
        ]
    assert "max_chart_bytes" in large["error"]["detail"]
    assert fine["accepted"]


def test_a_listed_chart_is_capped(small):
    result = small.parse("a " * 20, grammar=AMBIGUOUS, include=["chart"])
    assert "max_chart_items" in result["error"]["detail"]

import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from tests.processes import Service, answer_of, run_python, wait_until

FULL, SCORE = "full-secret", "score-secret"


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyed")
    with Service(folder, api_key=FULL, score_key=SCORE, workers=2) as running:
        running.train("default", text="a b")
        yield running


def status(service, key, request, **body):
    method, path = request.split()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.request(method, service.url + path, headers=headers, json=body or None).status_code


def test_it_listens_on_loopback_only(service):
    sockets = psutil.Process(service.process.pid).net_connections()
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"host": "0.0.0.0"}, "LMSCORE_API_KEY"),
        ({"host": "0.0.0.0", "api_key": " "}, "LMSCORE_API_KEY"),
        ({"require_redis": 1}, "LMSCORE_REDIS_URL"),
        ({"score_key": SCORE}, "LMSCORE_API_KEY"),
    ],
)
def test_an_unsafe_start_is_refused(settings, remedy):
    assert remedy in run_python("-m", "lmscore", "serve", status=2, **settings)[1]


def test_what_each_key_may_do(keyed):
    lists = [{"hypotheses": ["a"], "reference": "a"}]
    for request, body, expected in (
        ("GET /health/ready", {}, [200, 200, 200, 200]),
        ("GET /", {}, [200, 200, 200, 200]),
        ("GET /models", {}, [401, 401, 200, 200]),
        ("GET /metrics", {}, [401, 401, 200, 200]),
        ("POST /probability", {"sentence": "a"}, [401, 401, 200, 200]),
        ("POST /tune", {"utterances": lists}, [401, 401, 200, 200]),
        ("POST /tune", {"utterances": lists, "save": True}, [401, 401, 403, 200]),
        ("POST /train", {"text": "a"}, [401, 401, 403, 201]),
        ("POST /models/default@1/restore", {}, [401, 401, 403, 201]),
        ("GET /models/default/export", {}, [401, 401, 403, 200]),
        ("DELETE /models/default@1", {}, [401, 401, 403, 204]),
    ):
        keys = (None, "wrong", SCORE, FULL)
        assert [status(keyed, key, request, **body) for key in keys] == expected, request


def test_without_a_key_other_sites_are_refused(service):
    for headers in ({"Origin": "http://other.test"}, {"Origin": "null"}, {"Host": "other.test"}):
        answer_of(service.http.get("/models", headers=headers), 403)
        answer_of(service.http.get("/health/live", headers=headers), 200)
    answer_of(service.http.get("/models", headers={"Origin": service.url}), 200)


@pytest.mark.parametrize("model", ["../x", "a/b", "a}:{b", "a*", ".hidden", "a\n", "é", "a" * 101])
def test_a_name_cannot_leave_its_place(service, model):
    assert "name" in service.call("/train", 422, model=model, text="a")


def test_logs_are_json_with_request_ids_and_no_secrets(keyed):
    answer = keyed.http.get("/probability?sentence=private", headers={"X-Request-Id": "trace-1"})
    assert answer.headers["X-Request-Id"] == "trace-1"
    keyed.call("/train", 422, grammar="private private")
    keyed.http.get("/private")
    keyed.http.get("/probability?sentence=" + "private" * 2000)
    wait_until(lambda: "trace-1" in keyed.log() and '"status":404' in keyed.log())
    assert not re.search("private|secret", keyed.log())
    (line,) = (
        one
        for one in map(json.loads, keyed.log().splitlines())
        if one.get("request_id") == "trace-1"
    )
    assert (line["endpoint"], line["status"]) == ("/probability", 200)


def test_metrics_add_up_over_workers_dead_ones_too(keyed):
    def ask_often():
        with ThreadPoolExecutor(8) as callers:
            assert set(callers.map(lambda _: status(keyed, SCORE, "GET /next"), range(30))) == {200}

    ask_often()
    for worker in keyed.workers():
        worker.kill()
    keyed.reconnect()
    ask_often()
    metrics = keyed.http.get("/metrics").text
    assert 'lmscore_requests_total{endpoint="/next",status="200"} 60.0' in metrics
    assert 'lmscore_request_seconds_count{endpoint="/next"} 60.0' in metrics

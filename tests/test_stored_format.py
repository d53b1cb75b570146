"""What earlier releases stored must open whole. The files in stored/ are never made again."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from pytest import approx

from tests.data import ROOT
from tests.processes import Redis, Service

STORED = ROOT / "tests/stored"
THE_DOG_RAN = {
    "counted@1": -5.68051,
    "counted": -6.19535,
    "classed": -5.60767,
    "imported": -5.68051,
    "ruled": -1.38629,
    "mixed": -3.48061,
    "copied": -3.48061,
}


@pytest.mark.parametrize("store", ["sqlite", "redis"])
def test_format_1_opens(tmp_path, store):
    (tmp_path / "data").mkdir()
    copy = shutil.copy(STORED / "format-1.sqlite", tmp_path / "data/models.sqlite")
    with Redis(tmp_path / "redis") as redis:
        with closing(sqlite3.connect(copy)) as database, redis.client() as client:
            client.mset(dict(database.execute("SELECT key, value FROM entries")))
        with Service(tmp_path, redis_url=redis.url if store == "redis" else "") as service:
            found = {model: service.logprobs(model, ["the dog ran"])[0] for model in THE_DOG_RAN}
            assert found == approx(THE_DOG_RAN, abs=1e-5)
            assert service.http.delete("/models/ruled").status_code == 409
            appended = service.train("counted", text="a b", append=True)
            assert (appended["version"], appended["words"]) == (4, 13)
            assert "none" in appended["tuned"]


def test_a_format_1_bundle_opens(service, name):
    service.upload(name, {"bundle": STORED / "format-1.bundle"})
    assert service.logprobs(name, ["the dog ran"]) == approx([THE_DOG_RAN["mixed"]], abs=1e-5)

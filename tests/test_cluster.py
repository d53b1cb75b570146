import signal
import subprocess
import time
from contextlib import ExitStack

import pytest

from lmscore import Client, ConflictError
from lmscore.store.versions import LEASE_SECONDS
from tests.processes import Redis, Service, free_port, wait_until


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    def node():
        options = "--cluster-enabled", "yes", "--cluster-port", str(free_port())
        return stack.enter_context(Redis(tmp_path_factory.mktemp("node"), *options))

    def is_ready(node):
        with node.client() as client:
            return client.cluster("info")["cluster_state"] == "ok"

    with ExitStack() as stack:
        started = [node() for _ in range(3)]
        addresses = [f"127.0.0.1:{one.port}" for one in started]
        command = ["redis-cli", "--cluster", "create", *addresses, "--cluster-yes"]
        subprocess.run(command, check=True, capture_output=True, timeout=60)
        wait_until(lambda: all(map(is_ready, started)))
        yield started


def test_replicas_on_a_cluster(nodes, tmp_path):
    replicas = (Service(tmp_path / str(i), redis_url=nodes[i].url, redis_cluster=1) for i in (0, 1))
    with ExitStack() as stack:
        one, other = (stack.enter_context(Client(stack.enter_context(r).url)) for r in replicas)
        for name in "abc":
            one.train(model=name, text=f"{name} x")
        assert all(node.keys("*:head") for node in nodes)
        assert other.wait(one.start_training(model="a", text="y z", append=True))["words"] == 4
        other.train(model="mixed", mix=[{"model": name} for name in "abc"], held_out="a x")
        assert one.probability("a b c z", model="mixed")["results"][0]["unknown"] == 0
        assert [model["model"] for model in other.models()] == ["a", "b", "c", "mixed"]
        assert one.info()["warnings"] == []
        with pytest.raises(ConflictError):
            one.delete("b")
        for name in ("mixed", *"abc"):
            one.delete(name)
        assert other.models() == []
        assert not any(node.keys("*:chunk:*") for node in nodes)


def test_a_cluster_without_the_setting_is_explained(nodes, tmp_path):
    with Service(tmp_path, redis_url=nodes[0].url) as service:
        assert "LMSCORE_REDIS_CLUSTER" in service.http.get("/info").json()["warnings"][0]


@pytest.mark.parametrize("all_silent", [False, True])
def test_silent_nodes_delay_only_the_first_request(nodes, tmp_path, all_silent):
    with Service(tmp_path, redis_url=nodes[0].url, redis_cluster=1) as service:
        service.train("b", text="a")
        expected = service.logprobs("b", ["a"])
        silent = [node for node in nodes if all_silent or node.keys("*{b}:head")]
        for node in silent:
            node.signal(signal.SIGSTOP)
        try:
            time.sleep(LEASE_SECONDS)
            assert service.logprobs("b", ["a"]) == expected
            time.sleep(0.5)
            assert service.http.get("/next?model=b", timeout=0.9).json()["warnings"]
        finally:
            for node in silent:
                node.signal(signal.SIGCONT)

"""Ways to measure that keep a noisy machine from favouring either side."""

import http.client
import re
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import orjson
import psutil


def timed(work, *arguments, **named):
    began = time.perf_counter()
    work(*arguments, **named)
    return time.perf_counter() - began


def side_by_side(inputs, *contenders, turn=1, summary=median):
    """Each contender's time for an input. They take turns of `turn` inputs, and see each once."""
    times = [[] for _ in contenders]
    for some in in_batches(inputs, turn):
        for own, contender in zip(times, contenders, strict=True):
            own += [timed(contender, one) for one in some]
    return [summary(own) for own in times]


def in_batches(items, size):
    return [items[at : at + size] for at in range(0, len(items) - size + 1, size)]


def poster(server, path):
    """Posts bytes on one kept connection, and reads the answer without decoding it."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port)

    def post(body):
        connection.request("POST", path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = response.read()
        assert response.status < 300, answer
        return answer

    return post


def curl(*arguments):
    command = ["curl", "--silent", "--fail-with-body", *arguments]
    subprocess.run(command, capture_output=True, check=True)


def upload(service, *fields):
    """Trains from form fields as curl takes them, such as text=@file."""
    curl(f"{service.url}/train", *(part for field in fields for part in ("-F", field)))


_CYCLE = """
local requests, at = {}, 0
init = function(args)
  for body in io.lines(args[1]) do requests[#requests + 1] = wrk.format("POST", nil, nil, body) end
end
request = function() at = at % #requests + 1; return requests[at] end
"""


def requests_per_second(folder, *loads):
    """Each load is a URL and the bodies to post in turn, by wrk on four connections."""
    script, bodies = folder / "cycle.lua", folder / "bodies.jsonl"
    script.write_text(_CYCLE)

    def rate(url, requests):
        bodies.write_bytes(b"\n".join(map(orjson.dumps, requests)))
        command = ["wrk", "-t1", "-c4", "-d2s", "-s", script, url, "--", bodies]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert "Non-2xx" not in report, report
        return float(re.search(r"Requests/sec:\s*(\S+)", report)[1])

    rounds = [[rate(*load) for load in loads] for _ in range(3)]
    return [median(own) for own in zip(*rounds, strict=True)]


def most_resident(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(re.search(r"HWM:\s*(\d+)", status)[1])


@contextmanager
def peak_memory(processes):
    """Gives a list whose one item is the most resident memory that any of `processes()` had."""
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.05):
            with suppress(psutil.Error, OSError, TypeError):  # the process has just ended
                for process in processes():
                    peak[0] = max(peak[0], most_resident(process))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()

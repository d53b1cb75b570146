"""Ten minutes of mixed requests on two workers, while the model is retrained and pruned."""

import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil

from benchmarks.bench import duration
from tests.data import DATA, read_lines, read_records
from tests.processes import Service

MINUTES, CALLERS = 10, 4


def run(bench):
    bench.headings = "work", "lmscore"
    service = bench.enter_context(
        Service(bench.folder / "soak", redis_url=bench.redis.url, workers=2)
    )
    sentences, lists = (
        read_lines(DATA / "novels/dev.txt.gz"),
        read_records(DATA / "nbest/dev-clean.jsonl.gz"),
    )
    parsed = read_lines(DATA / "grammars/treebank.sentences.txt")[:20]
    corpus = (DATA / "novels/small.txt.gz").read_bytes()
    service.upload("default", {"text": corpus})
    service.upload("treebank", {"grammar": DATA / "grammars/treebank.pcfg"})
    requests = {
        "/probability": lambda chooser: {
            "sentences": chooser.sample(sentences, chooser.choice([1, 100]))
        },
        "/rank": lambda chooser: {"hypotheses": chooser.choice(lists)["hypotheses"]},
        "/next": lambda chooser: {"context": chooser.choice(sentences)},
        "/parse": lambda chooser: {"model": "treebank", "sentence": chooser.choice(parsed)},
    }
    end, statuses, times = time.monotonic() + 60 * MINUTES, Counter(), defaultdict(list)

    def call(seed):
        chooser = random.Random(seed)
        while time.monotonic() < end:
            path = chooser.choice(list(requests))
            response = service.http.post(path, json=requests[path](chooser))
            statuses[response.status_code] += 1
            times[path].append(response.elapsed.total_seconds())

    def retrain():
        while time.monotonic() < end:
            service.upload("default", {"text": corpus})
            time.sleep(1)
            version = service.train("default", text=random.choice(sentences), append=True)[
                "version"
            ]
            statuses[service.http.delete("/models/default?keep=2").status_code] += 1
            time.sleep(1)
        return version

    with ThreadPoolExecutor(CALLERS + 1) as threads:
        callers = [threads.submit(call, seed) for seed in range(CALLERS)]
        trainer, memory = threads.submit(retrain), []
        for _ in range(MINUTES):
            memory.append(np.median([time.sleep(5) or resident(service) for _ in range(12)]))
    for caller in callers:
        caller.result()
    failed = sum(count for status, count in statuses.items() if status >= 400)
    bench.row(
        f"{statuses.total():,} requests beside {trainer.result()} trainings", f"{failed} errors"
    )
    for path, own in sorted(times.items()):
        bench.row(f"{path}, median and p99", ", ".join(map(duration, np.percentile(own, [50, 99]))))
    bench.row(
        "both workers' memory in each minute, MB", " ".join(f"{one / 1e6:.0f}" for one in memory)
    )


def resident(service):
    with suppress(psutil.Error):
        return sum(worker.memory_full_info().pss for worker in service.workers())

"""Time and memory in training as the corpus grows, and the time of a start."""

import random

from benchmarks.bench import duration
from benchmarks.ngrams import first_score
from benchmarks.timing import peak_memory, timed
from tests.data import DATA, read_lines
from tests.processes import Service


def run(bench):
    lines, chooser = read_lines(DATA / "novels/train.txt.gz"), random.Random(0)
    bench.headings = "work", "lmscore"
    service, path = bench.service, bench.folder / "corpus.txt"
    for label, copies, make in (
        ("`train`", 1, lambda: lines),
        (
            "ten times as many of its sentences, drawn at random",
            10,
            lambda: chooser.choices(lines, k=len(lines)),
        ),
        (
            "ten times as many, spliced from halves of its sentences",
            10,
            lambda: spliced(lines, chooser),
        ),
    ):
        with path.open("w") as file:
            for _ in range(copies):
                print(*make(), sep="\n", file=file)
        with peak_memory(service.trainers) as peak:
            seconds = first_score(service, "scaled", f"text=@{path}")
        made = service.http.get("/models/scaled").json()
        service.http.delete("/models/scaled")
        words, ngrams = made["words"] / 1e6, sum(made["ngrams"]) / 1e6
        work = f"order 3, {label}: {words:.0f}M words, {ngrams:.1f}M n-grams"
        rate = 1e9 * seconds / made["words"]
        bench.row(work, f"{duration(seconds)}, {rate:.0f} ns a word, {peak[0] / 1e9:.2f} GB")

    for label in ("first start, with compiling", "later start"):
        fresh = Service(bench.folder / "start", launcher=["env", f"NUMBA_CACHE_DIR={bench.folder}"])
        bench.row(label, duration(timed(fresh.start)))
        fresh.kill()


def spliced(lines, chooser):
    for one, other in zip(lines, chooser.sample(lines, len(lines)), strict=True):
        yield (
            one[: one.find(" ", len(one) // 2) + 1] + other[other.find(" ", len(other) // 2) + 1 :]
        )

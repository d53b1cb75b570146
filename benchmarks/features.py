"""Every other feature on a small input and on one ten times as large, by each interface."""

import itertools
import shutil

import orjson

from benchmarks.bench import duration
from benchmarks.timing import poster, timed
from lmscore import Client
from tests.data import DATA, ROOT, read_lines, read_records, read_text
from tests.processes import Service

GREEK = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ΑΒΨΔΕΦΓΗΙΞΚΛΜΝΟΠϘΡΣΤΘΩϜΧΥΖ")


def best(work, *arguments, repeats=3, **named):
    return min(timed(work, *arguments, **named) for _ in range(repeats))


def run(bench):
    train_models(bench)
    requests(bench)
    interfaces(bench)
    whole_models(bench)


def growth(bench, work, size, seconds_for):
    small, large = seconds_for(size), seconds_for(10 * size)
    bench.row(f"{work}: {size:,} and {10 * size:,}", f"{duration(small)}, {duration(large)}")


def train_models(bench):
    service, small = bench.service, read_text(DATA / "novels/small.txt.gz")
    trees = read_text(DATA / "treebank/train.ptb.gz")
    prose = " ".join(f"{line.capitalize()}." for line in small.splitlines())
    large = {"text": DATA / "novels/train.txt.gz"}
    for name, label, files, fields in (
        ("words", "`train`", large, {}),
        (
            "fitted",
            "`train`, Jelinek-Mercer with fitted lambda",
            large,
            {"smoothing": "jelinek-mercer"},
        ),
        ("greek", "`small` in Greek letters", {"text": small.translate(GREEK).encode()}, {}),
        ("prose", "`small` as running prose", {"text": prose.encode()}, {"split_sentences": True}),
        (
            "letters",
            "`small`, characters, order 7",
            {"text": small.encode()},
            {"tokenizer": "characters", "order": 7},
        ),
        ("classes", "`small` with classes", {"text": small.encode()}, {"classes": True}),
        ("trees", "the treebank's trees", {"trees": trees.encode()}, {}),
        ("cards", "a JSGF file", {"grammar": DATA / "grammars/jsgf/cards.gram"}, {}),
        ("tiny", "45 sentences", {"text": ROOT / "examples/demo/demo.txt"}, {}),
    ):
        bench.row(f"/train, {label}", duration(timed(service.upload, name, files, **fields)))
    service.upload("arpa", {"arpa": service.export("prose", "arpa")})
    mix = [{"model": name} for name in ("words", "tiny", "cards")]
    seconds = timed(
        service.train, "mixed", mix=mix, held_out=read_lines(DATA / "novels/dev.txt.gz")[:1000]
    )
    bench.row("/train, a mixture fitted on 1,000 sentences", duration(seconds))
    bench.row(
        "/train, one line appended to `train`",
        duration(best(service.train, "words", text="a b", append=True)),
    )


def requests(bench):
    lines, lists = (
        read_lines(DATA / "novels/test.txt.gz"),
        read_records(DATA / "nbest/test-clean.jsonl.gz"),
    )
    typed = [f"“{line.capitalize().replace(' and', ', and')}.”" for line in lines]
    greek = [line.translate(GREEK) for line in lines]
    short = [line for line in lines if len(line.split()) == 10]
    twenty = read_lines(DATA / "grammars/treebank.sentences.txt")[10]
    fresh = itertools.count()
    boost = dict.fromkeys(short[:100], 1.0)

    def rules(count):
        return "S -> " + " | ".join(f"'w{i}' S" for i in range(count)) + " | ''"

    for path, label, size, fields in (
        ("/probability", "sentences", 1000, lambda n: {"model": "words", "sentences": lines[:n]}),
        (
            "/probability",
            "with `detail`",
            1000,
            lambda n: {"model": "words", "sentences": lines[:n], "detail": True},
        ),
        (
            "/probability",
            "with punctuation",
            1000,
            lambda n: {"model": "words", "sentences": typed[:n]},
        ),
        (
            "/probability",
            "in Greek letters",
            1000,
            lambda n: {"model": "greek", "sentences": greek[:n]},
        ),
        (
            "/probability",
            "characters",
            1000,
            lambda n: {"model": "letters", "sentences": lines[:n]},
        ),
        (
            "/probability",
            "ARPA, other case",
            1000,
            lambda n: {"model": "arpa", "sentences": lines[:n]},
        ),
        ("/probability", "classes", 1000, lambda n: {"model": "classes", "sentences": lines[:n]}),
        (
            "/probability",
            "n-grams and a grammar mixed",
            1000,
            lambda n: {"model": "mixed", "sentences": lines[:n]},
        ),
        (
            "/probability",
            "treebank grammar, 10 words",
            10,
            lambda n: {"model": "trees", "sentences": short[:n]},
        ),
        (
            "/rank",
            "lists with 100 boosts",
            100,
            lambda n: {"model": "words", "utterances": lists[:n], "boost": boost},
        ),
        *(
            (
                "/next",
                f"{model}, words asked for",
                10,
                lambda n, model=model: {"model": model, "context": "it was", "top_n": n},
            )
            for model in ("words", "classes", "mixed", "trees")
        ),
        *(
            (
                "/generate",
                f"{model}, sentences",
                10,
                lambda n, model=model: {"model": model, "count": n, "seed": 1, "max_words": 20},
            )
            for model in ("words", "classes", "mixed", "trees", "cards")
        ),
        (
            "/parse",
            "best trees of 20 words",
            100,
            lambda n: {"model": "trees", "sentence": twenty, "trees": n},
        ),
        (
            "/parse",
            "sentences with prefixes",
            10,
            lambda n: {"model": "trees", "sentences": short[:n], "include": ["prefix"]},
        ),
        (
            "/parse",
            "sentences, n-gram model",
            10,
            lambda n: {"model": "words", "sentences": short[:n]},
        ),
        (
            "/parse",
            "rules of a new inline grammar",
            1000,
            lambda n: {"grammar": rules(n) + f"# {next(fresh)}", "sentence": "w1 w2"},
        ),
    ):
        post = poster(bench.service, path)

        def seconds_for(n, post=post, fields=fields):
            return min(timed(post, orjson.dumps(fields(n))) for _ in range(3))

        growth(bench, f"{path}, {label}", size, seconds_for)


def interfaces(bench):
    service, lines = bench.service, read_lines(DATA / "novels/test.txt.gz")
    with Client(service.url) as client:
        for size in (1, 1000):
            growth(
                bench,
                "client, sentences",
                size,
                lambda n: best(client.probability, lines[:n], model="words"),
            )
    score = "score", "-m", "words"
    for size in (1, 10_000):
        growth(
            bench,
            "`lmscore score`, sentences",
            size,
            lambda n: best(service.run, *score, stdin="\n".join((lines * 7)[:n]).encode()),
        )
    for label, arguments in (
        ("`lmscore models`", ["models"]),
        ("`lmscore train` on `train`", ["train", DATA / "novels/train.txt.gz"]),
        ("`lmscore rescore` on test-clean", ["rescore", DATA / "nbest/test-clean.jsonl.gz"]),
        ("`lmscore tune` on dev-clean", ["tune", DATA / "nbest/dev-clean.jsonl.gz"]),
    ):
        bench.row(label, duration(timed(service.run, *arguments)))


def whole_models(bench):
    service = bench.service
    for form in ("arpa", "counts", "bundle"):
        bench.row(f"export of `train` as {form}", duration(timed(service.export, "words", form)))
    cache = service.settings["cache_dir"]
    for label in ("with the cache", "with an empty cache"):
        with Service(bench.folder / "again", redis_url=bench.redis.url, cache_dir=cache) as again:
            bench.row(
                f"first score after a restart, {label}",
                duration(timed(again.logprobs, "words", ["a"])),
            )
        shutil.rmtree(cache)
    versions = bench.versions()
    manifest = versions.manifest(("tiny", None)) | {"segments": []}  # a listing reads no chunks
    for number in range(1000):
        versions.publish(f"listed{number}", manifest)
    bench.row("listing 1,000 models", duration(best(service.http.get, "/models")))

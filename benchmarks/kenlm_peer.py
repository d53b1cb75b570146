"""KenLM's programs, and the least Flask service that can wrap its Python module."""

import math
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import httpx
import kenlm
import orjson
from flask import Flask, Response, request

from benchmarks.timing import timed
from tests.data import DATA, ROOT
from tests.processes import Process


class Trained(NamedTuple):
    arpa: Path
    binary: Path
    lmplz_seconds: float
    build_seconds: float

    @property
    def seconds(self):
        return self.lmplz_seconds + self.build_seconds


def train_again(folder, corpus, order, text=None):
    """A probing model, KenLM's fastest kind, with memory enough that nothing is sorted on disk."""
    arpa, binary = (folder / f"{corpus}{order}.{suffix}" for suffix in ("arpa", "binary"))
    text = text or DATA / f"novels/{corpus}.txt.gz"
    room = ["-S", "4G" if corpus == "train" else "500M", "-T", folder]
    commands = (
        ["lmplz", "-o", str(order), *room, "--discount_fallback", "--text", text, "--arpa", arpa],
        ["build_binary", "probing", arpa, binary],
    )
    seconds = [timed(subprocess.run, one, capture_output=True, check=True) for one in commands]
    return Trained(arpa, binary, *seconds)


train = cache(train_again)


def load(binary):
    config = kenlm.Config()
    config.show_progress = False
    return kenlm.Model(str(binary), config)


class Wrapper(Process):
    def __init__(self, folder, binary):
        super().__init__(folder)
        self.binary, self.url = binary, f"http://127.0.0.1:{self.port}"

    def start(self):
        options = ["--threads", "4", "--keep-alive", "75", "--no-control-socket"]
        command = [sys.executable, "-m", "gunicorn", "-b", f"127.0.0.1:{self.port}", *options]
        environment = os.environ | {"KENLM_MODEL": str(self.binary)}
        return self.launch([*command, f"{__name__}:create_app()"], env=environment, cwd=ROOT)

    def answers(self):
        with suppress(httpx.TransportError):
            return httpx.post(f"{self.url}/probability", json={"sentences": []}).is_success


def create_app():
    """No validation, tokenizer, log or metrics; nor unknown words, posteriors or totals."""
    app, score = Flask(__name__), load(os.environ["KENLM_MODEL"]).score
    ln10 = math.log(10)

    def ranked(hypotheses):
        for index, one in enumerate(hypotheses):
            one["index"], one["logprob"] = index, score(one["text"]) * ln10
            one["total"] = one["score"] + 0.4 * one["logprob"]
        return sorted(hypotheses, key=lambda one: -one["total"])

    @app.post("/probability")
    def probability():
        scores = [score(sentence) for sentence in orjson.loads(request.get_data())["sentences"]]
        return Response(orjson.dumps(scores), content_type="application/json")

    @app.post("/rank")
    def rank():
        asked = orjson.loads(request.get_data())
        results = [ranked(one["hypotheses"]) for one in asked.get("utterances", [asked])]
        return Response(orjson.dumps(results), content_type="application/json")

    return app

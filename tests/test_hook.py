import json
import math
import shutil
import signal
from types import SimpleNamespace

import jiwer
import numpy as np
import pytest
from pytest import approx

from lmscore import InvalidError, NotFoundError, Rescorer
from lmscore.client.recognisers import from_huggingface, from_pocketsphinx
from tests.conftest import require
from tests.data import ROOT, read_records
from tests.processes import Service, run_python

WRONG, RIGHT = "it's hard to wreck a nice beach", "it's hard to recognize speech"


@pytest.fixture
def hook(service):
    with Rescorer(service.url, model="demo", timeout=60) as rescorer:
        yield rescorer


def recorded_decoder(best, listed):
    hypotheses = [one and SimpleNamespace(hypstr=one[0], score=one[1]) for one in listed]
    return SimpleNamespace(hyp=lambda: SimpleNamespace(hypstr=best), nbest=lambda: hypotheses)


def test_real_audio_is_corrected(service):
    require(shutil.which("flite"), "flite")
    said = "the dog sat on the mat"
    output, errors = run_python(ROOT / "examples/rescore_speech.py", said, url=service.url)
    lines = dict(map(str.strip, line.split(":")) for line in output.splitlines())
    assert lines["heard"] != lines["corrected"] == said
    assert errors == ""


def test_real_pocketsphinx_lists_get_fewer_errors(hook, novels, data):
    records = read_records(data / "nbest/pocketsphinx.jsonl")
    said, heard, corrected = [], [], []
    for record in records:
        listed = [(one["text"], one["raw_score"]) for one in record["hypotheses"]]
        decoder = recorded_decoder(record["decoder_best"], listed)
        said.append(record["reference"])
        heard.append(record["decoder_best"])
        corrected.append(hook.pocketsphinx(decoder, model=novels))
    assert jiwer.wer(said, corrected) < jiwer.wer(said, heard)


def test_pocketsphinx_quirks():
    decoder = recorded_decoder("own", [("b", math.exp(-2)), None, ("a", 1), ("b", 1 / math.e)])
    assert from_pocketsphinx(decoder) == [
        {"text": "own", "score": 0},
        {"text": "a", "score": 0},
        {"text": "b", "score": approx(-51.2)},
    ]
    assert from_pocketsphinx(SimpleNamespace(hyp=lambda: None)) == []


def test_vosk(hook):
    alternatives = [{"text": f" {WRONG}", "confidence": 312.4}, {"text": RIGHT, "confidence": 311}]
    assert hook.vosk(json.dumps({"alternatives": alternatives})) == RIGHT
    alternatives[0]["confidence"] = 340
    assert hook.vosk({"alternatives": alternatives}) == WRONG
    assert hook.vosk('{"text": "plain"}') == "plain"
    assert hook.vosk({"alternatives": []}) == ""


def test_beam_scores_get_their_length_back(hook):
    output = SimpleNamespace(
        sequences=[f" {WRONG.capitalize()}.", f" {RIGHT.capitalize()}."],
        sequences_scores=np.array([-0.5, -0.8]),
        beam_indices=np.array([[0, 0, 1, 0], [0, 1, 1, -1]]),
    )
    tokenizer = SimpleNamespace(batch_decode=lambda sequences, skip_special_tokens: sequences)
    assert [one["score"] for one in from_huggingface(output, tokenizer)] == approx([-2, -2.4])
    assert hook.huggingface(output, tokenizer) == "It's hard to recognize speech."
    with pytest.raises(ValueError, match="output_scores"):
        hook.huggingface(output.sequences, tokenizer)


def test_any_other_recogniser(hook):
    assert hook.best([WRONG, RIGHT]) == RIGHT
    assert hook.best([WRONG, RIGHT], lm_weight=0) == WRONG
    scored = [{"text": RIGHT, "score": -math.inf}, {"text": WRONG, "score": np.float32(-3)}]
    assert hook.best(scored) == WRONG
    assert hook.best([]) == ""


def test_mistakes_raise(hook):
    with pytest.raises(NotFoundError):
        hook.best([WRONG], model="misspelt")
    with pytest.raises(InvalidError, match="no score"):
        hook.best([WRONG, {"text": RIGHT, "score": 1}])


def test_speech_goes_on_when_the_service_stalls_or_dies(tmp_path, caplog):
    costs = [{"text": RIGHT, "score": 2}, {"text": WRONG, "score": 1}]
    with Service(tmp_path) as service, Rescorer(service.url, score_kind="cost") as hook:
        service.train("default", text=RIGHT)
        service.logprobs("default", ["a"])
        assert hook.best(costs) == RIGHT
        service.signal(signal.SIGSTOP)
        assert hook.best(costs) == WRONG
        service.kill()
        assert hook.best(costs) == WRONG
    assert [record.levelname for record in caplog.records] == ["WARNING"] * 2

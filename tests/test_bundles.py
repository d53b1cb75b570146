import io
import json
import random
import zipfile

import numpy as np
import pytest

from tests.data import ROOT
from tests.processes import Service, answer_of

TEXT = (ROOT / "examples/demo/demo.txt").read_text()
SENTENCES = ["the dog ran", "she saw a zebra", "I saw the cat"]
KINDS = ["counted", "classed", "imported", "ruled", "mixed"]


@pytest.fixture(scope="module")
def bundles(service):
    service.train("counted", text=TEXT, smoothing="jelinek-mercer", order=3)
    service.train("counted", text="she saw the dog", append=True)
    heard = [{"hypotheses": ["the dog run", "the dog ran"], "reference": "the dog ran"}]
    service.call("/tune", model="counted", utterances=heard, save=True)
    service.train("classed", text=TEXT, classes=True)
    service.upload("imported", {"arpa": service.export("counted", "arpa")})
    service.upload("ruled", {"grammar": ROOT / "examples/demo/english.grammar"})
    service.train("mixed", mix=[{"model": kind} for kind in KINDS[:-1]], held_out=SENTENCES)
    return {kind: service.export(kind, "bundle") for kind in KINDS}


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("other")) as running:
        yield running


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_is_copied_whole_to_another_store(service, other, bundles, kind):
    other.upload("first-copy", {"bundle": bundles[kind]})
    copied = other.upload("copy", {"bundle": other.export("first-copy", "bundle")})
    answer_of(other.http.delete("/models/first-copy"), 204)
    original = service.http.get(f"/models/{kind}").json()
    differing = {field for field in original if original[field] != copied.get(field)}
    assert differing <= {"model", "version", "versions", "created"}
    assert other.logprobs("copy", SENTENCES) == service.logprobs(kind, SENTENCES)


def test_a_bundles_counts_stand_in_for_text(service, other, bundles):
    other.upload("recounted", {"counts": bundles["classed"]}, order=2)
    other.upload("recounted", {"counts": bundles["classed"]}, append=True)
    other.train("twice", text=TEXT * 2, order=2)
    assert other.export("recounted", "arpa") == other.export("twice", "arpa")
    assert "order" in other.upload("recounted", {"counts": bundles["classed"]}, 422, order=4)


def altered(bundle, chooser):
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    name = chooser.choice(sorted(files))
    if name.endswith(".json"):
        fields = json.loads(files[name])
        fields[chooser.choice(sorted(fields))] = chooser.choice([None, 0, 2, -1, [], [99], "text"])
        files[name] = json.dumps(fields)
    elif len(array := np.load(io.BytesIO(files[name]))):
        array[chooser.randrange(len(array))] = np.int64(chooser.choice([0, 1, 50, -1])).astype(
            array.dtype
        )
        np.save(saved := io.BytesIO(), chooser.choice([array, array, array[1:], array * 1.0]))
        files[name] = saved.getvalue()
    with zipfile.ZipFile(result := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return result.getvalue()


def test_an_altered_bundle_is_refused_or_works(other, bundles):
    chooser, statuses = random.Random(1), set()
    for _ in range(150):
        files = {"bundle": ("b", altered(bundles[chooser.choice(KINDS)], chooser))}
        response = other.http.post("/train", files=files)
        statuses.add(response.status_code)
        assert response.status_code < 500, response.text
        if response.is_success:
            other.logprobs("default", SENTENCES)
    assert statuses >= {201, 400}
    assert "not a bundle" in other.upload("cut", {"bundle": bundles["ruled"][:-30]}, 400)

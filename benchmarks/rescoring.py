"""Word error rates on LibriSpeech n-best lists, and the cost of /rank beside KenLM."""

import orjson

from benchmarks import kenlm_peer
from benchmarks.bench import duration
from benchmarks.timing import in_batches, poster, side_by_side, timed
from tests.data import DATA, read_records

FORMS = {
    "as recognised": (lambda text, score: (text, score), {}),
    "lower-cased and punctuated": (lambda text, score: (f"{text.capitalize()}.", score), {}),
    "scores as costs": (lambda text, score: (text, -score), {"score_kind": "cost"}),
    "scores times 100": (lambda text, score: (text, 100 * score), {}),
}


def lists(*names, change=lambda text, score: (text, score)):
    records = [one for name in names for one in read_records(DATA / f"nbest/{name}.jsonl.gz")]
    for record in records:
        for one in record["hypotheses"]:
            one["text"], one["score"] = change(one["text"], one["score"])
    return records


def tuned_error_rates(service, model, form="as recognised"):
    """Tuned on the dev lists, and measured on test-clean."""
    change, fields = FORMS[form]
    dev, test = lists("dev-clean", "dev-other", change=change), lists("test-clean", change=change)
    weights = service.call("/tune", model=model, utterances=dev, **fields)["weights"]
    return service.call("/rank", model=model, utterances=test, top_n=1, **weights, **fields)["wer"]


def run(bench):
    service = bench.service
    service.upload("novels", {"text": DATA / "novels/train.txt.gz"})
    test = lists("test-clean")
    rates = service.call("/rank", model="novels", utterances=test)["wer"]
    for label, rate in rates.items():
        bench.row(f"word errors on test-clean, default weights: {label}", f"{rate:.2%}")
    for form in FORMS:
        rate = tuned_error_rates(service, "novels", form)["rescored"]
        bench.row(f"word errors on test-clean, tuned on dev, {form}", f"{rate:.2%}")
    dev = lists("dev-clean", "dev-other")
    seconds = timed(service.call, "/tune", model="novels", utterances=dev)
    bench.row(f"tuning on {len(dev):,} lists", duration(seconds))

    unseen = [{"hypotheses": one["hypotheses"]} for one in dev + test]
    peer = kenlm_peer.train(bench.shared_folder, "train", 3)
    with kenlm_peer.Wrapper(bench.folder / "wrapper", peer.binary) as wrapper:
        for label, requests, turn in (
            ("one 10-best list", test, 100),
            ("1,000 lists", [{"utterances": some} for some in in_batches(unseen, 1000)] * 3, 4),
        ):
            fields = (
                {k: one[k] for k in one.keys() & {"hypotheses", "utterances"}} for one in requests
            )
            bodies = [orjson.dumps({"model": "novels@1", **own}) for own in fields]
            posts = poster(service, "/rank"), poster(wrapper, "/rank")
            bench.times(f"{label} by HTTP", *side_by_side(bodies, *posts, turn=turn))

import math
from collections import Counter

import nltk
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tests.test_counting import lines_of
from tests.test_smoothing import CATS, CORPORA, QUERIES


def test_worked_example(service, cats):
    result = service.parse("the dog ran", model=cats)
    assert result["parses"][0]["tree"] == "(S (V_the the (V_dog dog (V_ran ran))))"
    assert result["logprob"] == approx(-5.68051, abs=1e-5)


def test_a_nonterminal_is_a_history(service, name):
    service.train(name, text=CATS, order=3)
    tree = service.parse("the dog ran", model=name)["parses"][0]["tree"]
    assert tree == "(S (V_the the (V_the_dog dog (V_dog_ran ran))))"


def test_histories_that_are_spelled_alike_stay_apart(service, name):
    service.train(name, text="a_b c x\na b_c y", order=3, tokenizer="whitespace")
    sentence = "a_b c x a b_c y"
    result = service.parse(sentence, model=name, include=["count"])
    assert [result["logprob"], result["count"]] == approx([*service.logprobs(name, [sentence]), 1])


@given(
    corpus=CORPORA,
    order=st.integers(1, 4),
    query=QUERIES,
    smoothing=st.sampled_from(["kneser-ney", "mle"]),
)
def test_parse_and_probability_agree(service, name, corpus, order, query, smoothing):
    service.train(name, sentences=lines_of(corpus), order=order, smoothing=smoothing)
    if order == 3:
        service.upload(name, {"arpa": service.export(name, "arpa")})
    result = service.parse(" ".join(query), model=name, include=["prefix", "count", "chart"])
    (logprob,) = service.logprobs(name, [" ".join(query)])
    assert result["accepted"] == result["count"] == (logprob > -math.inf)
    if result["accepted"]:
        assert [result["logprob"], result["parses"][0]["logprob"]] == approx(
            [logprob] * 2, abs=1e-9
        )
        prefixes = [" ".join(query[: n + 1]) for n in range(len(query))]
        assert result["prefix"] == approx(
            service.logprobs(name, prefixes, end=False) if query else []
        )
    else:
        failure = result["failure"]
        assert failure["token"] not in [one["token"] for one in failure["expected"]]


@given(corpus=CORPORA, query=QUERIES, weight=st.sampled_from([0.1, 0.8]), smooth_end=st.booleans())
def test_a_bigram_model_is_a_grammar(service, name, corpus, query, weight, smooth_end):
    service.train(name, sentences=lines_of(corpus), lambda_=weight, smooth_end=smooth_end)
    sentence, text = " ".join(query), service.export(name, "grammar").decode()
    (expected,) = service.logprobs(name, [sentence])

    sums = Counter()
    rules = nltk.PCFG.fromstring(text).productions()
    for rule in rules:
        sums[rule.lhs()] += rule.prob()
    assert list(sums.values()) == approx([1] * len(sums), abs=1e-6)
    assert any(not rule.rhs() for rule in rules) == smooth_end

    for result in (service.parse(sentence, model=name), service.parse(sentence, grammar=text)):
        assert (result["logprob"] or -math.inf) == approx(expected, abs=1e-5)


def test_a_large_model_is_not_exported_as_a_grammar(service, name):
    service.train(name, sentences=[f"w{number}" for number in range(2000)], order=2)
    response = service.http.get(f"/models/{name}/export?format=grammar")
    assert (response.status_code, "max_export_rules" in response.text) == (413, True)

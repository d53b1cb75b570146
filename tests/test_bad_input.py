import gzip
import json
import socket

import pytest

from tests.processes import answer_of
from tests.test_arpa import SMALL


@pytest.fixture(autouse=True)
def nothing_is_stored(redis, cats):
    before = redis.keys("lmscore:{*")
    yield
    assert redis.keys("lmscore:{*") == before


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/train", b'{"text": "a', 400, "line 1 column 11"),
        ("/train", b'{"text": "caf\xe9"}', 400, "UTF-8"),
        ("/train", b'{"text": "\\ud800"}', 400, "not valid JSON"),
        ("/train", b"[]", 422, "JSON object"),
        ("/train", {"text": "a", "lamda": 0.5}, 422, "lamda: unknown field. Use `lambda`"),
        (
            "/train",
            {"text": "a", "lambda": 1.5},
            422,
            "lambda: input should be less than or equal to 1",
        ),
        ("/train", {"text": "a", "lambda": [0.5, 2]}, 422, "lambda[1]"),
        ("/train", b'{"text": "a", "lambda": NaN}', 422, "lambda"),
        ("/train", {"text": "a", "lambda": [0.5], "order": 3}, 422, "takes a list of 2"),
        ("/train", {"text": "a", "lambda": 0.5, "smoothing": "mle"}, 422, "lambda belongs to"),
        ("/train", {"text": "a", "order": 11}, 422, "order"),
        ("/train", {"text": "a", "prune": [1, 0]}, 422, "must not fall"),
        ("/train", {"text": " \n...\n"}, 422, "text is empty"),
        ("/train", {"text": "", "smoothing": "jelinek-mercer"}, 422, "text is empty"),
        ("/train", {"sentences": []}, 422, "sentences is empty"),
        ("/train", {}, 422, "exactly one source"),
        ("/train", {"text": "a", "grammar": "S -> a"}, 422, "text and grammar"),
        ("/train", {"grammar": "S -> a", "order": 2}, 422, "`order` does not apply"),
        ("/train", {"grammar": "S -> 'a' [0.5]"}, 422, "'S' sum to 0.5"),
        ("/train", {"text": SMALL}, 422, "as `arpa`"),
        ("/train", {"text": "# mine\nS -> NP VP\nNP -> 'it'"}, 422, "as `grammar`"),
        ("/train", {"text": "#JSGF V1.0;\ngrammar g;"}, 422, "as `grammar`"),
        ("/train", {"text": "(S (NP Ann) (VP runs))"}, 422, "as `trees`"),
        ("/train", {"text": "a", "model": "../up"}, 422, "a model's name"),
        ("/train", {"text": "a", "model": "a}:b"}, 422, "a model's name"),
        ("/train", {"text": "a", "model": "a\n"}, 422, "a model's name"),
        ("/train", {"text": "a", "model": "cats@1"}, 422, "with no @"),
        ("/probability", {"sentence": "a", "model": "nobody"}, 404, "no model 'nobody'"),
        ("/probability", {"sentence": "a", "model": "cats@9"}, 404, "no cats@9"),
        ("/probability", {"model": "cats"}, 422, "`sentence` or `sentences`"),
        ("/probability", {"model": "cats", "sentences": ["a", 1]}, 422, "sentences[1]"),
        ("/probability", {"model": "cats", "sentence": "a " * 100_001}, 413, "max_sentence_words"),
        ("/probability?model=cats", {"sentence": "a"}, 422, "in the body"),
        (
            "/rank",
            {"model": "cats", "hypotheses": [{"text": "a", "scor": 1}]},
            422,
            "hypotheses[0].scor",
        ),
        ("/rank", {"model": "cats", "hypotheses": []}, 422, "hypotheses"),
        ("/parse", {"model": "cats", "sentence": "a", "trees": 10**6}, 413, "max_trees"),
        ("/parse", {"model": "cats", "sentence": "a", "timeout": 1e9}, 413, "max_parse_seconds"),
        ("/nowhere", {}, 404, "/docs"),
        ("/models", {}, 405, "GET"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_json(service, path, body, status, cause):
    content = body if isinstance(body, bytes) else json.dumps(body)
    assert cause in answer_of(service.http.post(path, content=content), status)


@pytest.mark.parametrize(
    ("files", "fields", "status", "cause"),
    [
        ({"text": b"one\ntwo\ncaf\xe9\n"}, {}, 400, "line 3: the bytes are not utf-8"),
        ({"text": "a b".encode("utf-16-le")}, {}, 400, "`encoding`"),
        ({"text": gzip.compress(b"a b c\n" * 9999)[:-20]}, {}, 400, "cut or damaged gzip"),
        ({"text": b""}, {}, 422, "empty"),
        ({"text": b"a"}, {"encoding": "klingon"}, 422, "encoding"),
        ({"text": b"a"}, {"order": "three"}, 422, "order"),
        ({"txet": b"a"}, {}, 422, "'txet' is an unknown field"),
        ({"held_out": b"a"}, {"text": "corpus.txt"}, 422, "-F text=@"),
    ],
)
def test_bad_uploads(service, files, fields, status, cause):
    assert cause in service.upload("cats", files, status, **fields)


FORM = b'--x\r\nContent-Disposition: form-data; name="text"; filename="a"\r\n\r\na b c\n'


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ("Content-Length: 99", b'{"text": "a b c"}'),
        ("Transfer-Encoding: chunked", b'11\r\n{"text": "a b c"}\r\n'),
        (
            "Content-Length: 999\r\nContent-Type: multipart/form-data; boundary=x",
            FORM + b"\r\n--x--\r\n",
        ),
        (f"Content-Length: {len(FORM)}\r\nContent-Type: multipart/form-data; boundary=x", FORM),
    ],
)
def test_a_cut_upload(service, headers, body):
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        connection.sendall(
            f"POST /train HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n".encode() + body
        )
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as stream:
            answer = stream.read()
    assert answer.startswith(b"HTTP/1.1 400")
    assert b" cut " in answer

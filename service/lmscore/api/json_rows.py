"""Columns of numbers as a JSON list of objects, without a Python object for each number."""

import numpy as np
import orjson

from lmscore.kernels import Array, inline, request_kernel, unsigned

_OPEN, _CLOSE, _COMMA, _BEGIN, _END = b"[],{}"


def json_rows(columns: dict[str, Array]) -> orjson.Fragment:
    """{"a":[1,2],"b":[3,4]} becomes [{"a":1,"b":3},{"a":2,"b":4}]. There is at least one row."""
    text = np.frombuffer(orjson.dumps(columns, option=orjson.OPT_SERIALIZE_NUMPY), np.uint8)
    count = len(next(iter(columns.values())))
    keys = sum(len(f'"{name}":') for name in columns)
    rows = np.empty(len(text) + count * (keys + len("},")), np.uint8)
    length = _transpose(text, count, np.empty((len(columns), 2), np.int64), rows)
    return orjson.Fragment(rows[:length].tobytes())


@inline
def _copy_until(text: Array, at: int, stop: int, rows: Array, length: int) -> tuple[int, int]:
    while (text[unsigned(at)] != stop) & (text[unsigned(at)] != _CLOSE):
        rows[unsigned(length)] = text[unsigned(at)]
        at, length = at + 1, length + 1
    return at + 1, length


@request_kernel("text")
def _transpose(text: Array, count: int, places: Array, rows: Array) -> int:
    """`places` gets where each column's name is, and where its next number is."""
    at = 1
    for column in range(len(places)):
        places[column, 0] = at
        places[column, 1], _ = _copy_until(text, at, _OPEN, rows, 0)
        while text[unsigned(at)] != _CLOSE:
            at += 1
        at += 2
    rows[0], length = _OPEN, 1
    for _ in range(count):
        for column in range(len(places)):
            rows[length] = _COMMA if column else _BEGIN
            _, length = _copy_until(text, places[column, 0], _OPEN, rows, length + 1)
            places[column, 1], length = _copy_until(text, places[column, 1], _COMMA, rows, length)
        rows[length], rows[length + 1] = _END, _COMMA
        length += 2
    rows[length - 1] = _CLOSE
    return length

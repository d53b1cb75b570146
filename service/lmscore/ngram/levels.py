"""A back-off model as plain lists: what smoothing and an ARPA file both give."""

from collections.abc import Iterable
from typing import NamedTuple

from lmscore.kernels import Array


class Level(NamedTuple):
    """The n-grams of one order. Unigram i is word i. Logarithms are natural, in float32."""

    context: Array  # an index in the level below
    word: Array
    logprob: Array
    backoff: Array  # what it costs to back off from this n-gram; empty at the top order


class BackoffModel(NamedTuple):
    words: list[str]
    sizes: list[int]  # n-grams in each level
    levels: Iterable[Level]  # may be computed as it is read, and so be read only once

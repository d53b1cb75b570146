"""The interface that scoring, ranking and generation see of any language model."""

from typing import NamedTuple, Protocol

from lmscore.kernels import Array
from lmscore.text.encoding import Batch, Encoder


class TokenScores(NamedTuple):
    """One entry for each id of a batch."""

    logprobs: Array
    ngram_lengths: Array | None


class LanguageModel(Protocol):
    encoder: Encoder
    parses: bool  # whether it runs the parser, and so belongs in the parse pool

    def score(self, batch: Batch, context: Array) -> TokenScores:
        """Each token given those before it in its sentence, which begins with `context`."""

    def next_logprobs(self, context: Array) -> Array:
        """Each word of the vocabulary, END too, after a sentence's first words."""

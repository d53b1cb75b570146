"""What comes next: the likeliest words, and sampled sentences."""

import math
from collections.abc import Iterator

import numpy as np

from lmscore.answers import Candidate
from lmscore.kernels import Array
from lmscore.model import LanguageModel
from lmscore.scoring import LARGEST_LOG, within_limit
from lmscore.text.vocabulary import END, UNKNOWN

# Work on a large vocabulary is done on blocks of words first, and then only within a few.
_BLOCK = 128


def likeliest_words(model: LanguageModel, context: Array, top_n: int) -> list[Candidate]:
    """Words of probability zero are left out. Ties stand in the vocabulary's order."""
    logprobs = model.next_logprobs(context)
    threshold, blocks = np.finfo(np.float64).min, len(logprobs) // _BLOCK
    if top_n <= blocks:
        maxima = logprobs[: blocks * _BLOCK].reshape(_BLOCK, blocks).max(axis=0)
        threshold = max(threshold, np.partition(maxima, -top_n)[-top_n])
    ids = np.flatnonzero(logprobs >= threshold)
    ids = ids[np.argsort(-logprobs[ids], kind="stable")[:top_n]]
    words = model.encoder.vocabulary.words
    return [
        {"token": words[i], "probability": math.exp(min(logprob, LARGEST_LOG)), "logprob": logprob}
        for i, logprob in zip(ids.tolist(), logprobs[ids].tolist(), strict=True)
    ]


def sample_sentences(
    model: LanguageModel, context: str, seed: int, max_words: int, max_context: int
) -> Iterator[str]:
    """Sentences that begin with the context, for ever; or none if the model rejects the context."""
    encoder, random = model.encoder, np.random.default_rng(seed)
    batch = within_limit(encoder.encode([context], closes=False), max_context)
    opening, words = encoder.spell(batch)[:-1], encoder.vocabulary.words
    ids = np.append(batch.ids[:-1], np.empty(max_words, np.uint32))
    while True:
        length = len(opening)
        while length < len(ids):
            word = _draw(model.next_logprobs(ids[:length]), random)
            if word is None and length == len(opening):
                return
            if word in (END, None):
                break
            ids[length] = word
            length += 1
        yield encoder.join([*opening, *(words[i] for i in ids[len(opening) : length].tolist())])


def _draw(logprobs: Array, random: np.random.Generator) -> int | None:
    """<unk> is no word that a reader could use, so it is drawn only when nothing else can be."""
    unknown, logprobs[UNKNOWN] = logprobs[UNKNOWN], -np.inf
    if (highest := logprobs.max()) == -np.inf:
        return UNKNOWN if unknown > -np.inf else None
    weights = np.exp((logprobs - highest).astype(np.float32))
    first = _BLOCK * _pick(np.add.reduceat(weights, np.arange(0, len(weights), _BLOCK)), random)
    return first + _pick(weights[first : first + _BLOCK], random)


def _pick(weights: Array, random: np.random.Generator) -> int:
    sums = weights.cumsum(dtype=np.float64)
    return int(sums.searchsorted((1 - random.random()) * sums[-1]))

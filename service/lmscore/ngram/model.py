"""Scoring with a back-off table."""

import numpy as np

from lmscore.kernels import (
    Array,
    choose,
    inline,
    kernel,
    prefetch,
    request_kernel,
    signed,
    unsigned,
)
from lmscore.model import LanguageModel, TokenScores
from lmscore.ngram.table import (
    BACKOFF,
    FREE,
    LOGPROB,
    Table,
    fetch,
    find,
    number,
    region_of,
    slot_width,
)
from lmscore.pipeline import in_halves
from lmscore.text.encoding import Batch, Encoder
from lmscore.text.vocabulary import END, START

# A token to look up: first with its context's cell, and then with that context's region.
_LOOKUP = np.dtype([("token", np.uint32), ("size", np.uint32), ("cell", np.int64)])
# Tokens scored together: enough to keep memory busy, and few enough to stay in the nearest cache.
_WINDOW = 256


class NgramModel:
    parses = rejects = False

    def __init__(self, table: Table, encoder: Encoder) -> None:
        self.table = table
        self.encoder = encoder
        self.order = len(table.bases)
        self.memory: int | None = self.order - 1
        self._unigrams = unigram_logprobs(table, len(encoder.vocabulary)).astype(np.float64)
        self._unigrams[START] = -np.inf
        self._sentence_start = self._history(np.empty(0, np.uint32))

    def score(self, batch: Batch, context: Array | None) -> TokenScores:
        if context is None:
            return score_tokens(self.table, batch, np.full(self.order - 1, -1))
        history = self._history(context) if len(context) else self._sentence_start
        return score_tokens(self.table, batch, history)

    def next_logprobs(self, context: Array) -> Array:
        logprobs = np.empty_like(self._unigrams)
        _next_logprobs(*self.table, self._unigrams, self._history(context), logprobs)
        logprobs[START] = -np.inf  # some ARPA files predict it
        return logprobs

    def _history(self, context: Array) -> Array:
        history = np.empty(self.order - 1, np.int64)
        words = np.concatenate((np.array([START], np.uint32), context[-self.order :]))
        _find_history(*self.table, words, history)
        return history


def unigram_logprobs(table: Table, vocabulary_size: int) -> Array:
    width = 2 if len(table.bases) == 1 else 4
    return table.cells[LOGPROB::width][:vocabulary_size].view(np.float32)


def ngram_batch(ngrams: Array) -> tuple[Batch, slice]:
    """Each row as a sentence; and where their last words are."""
    order = ngrams.shape[1]
    ids = np.pad(ngrams, ((0, 0), (0, 1)), constant_values=END).ravel()
    batch = Batch(ids, np.arange(0, len(ids) + 1, order + 1), order, list)
    return batch, slice(order - 1, None, order + 1)


def score_ngrams(model: LanguageModel, ngrams: Array) -> Array:
    """The last word of each row, given the others and nothing else."""
    batch, last = ngram_batch(ngrams)
    return model.score(batch, None).logprobs[last]


def score_tokens(table: Table, batch: Batch, history: Array) -> TokenScores:
    """history[k] is the cell of the last k + 1 words before each sentence, or -1."""
    logprobs, lengths = np.empty(len(batch.ids)), np.empty(len(batch.ids), np.uint8)

    def score(first: int, end: int) -> None:
        lookups = np.empty(max(batch.longest + 1, _WINDOW) + 1, _LOOKUP)
        offsets = batch.offsets[first : end + 1]
        _score(*table, batch.ids, offsets, history, lookups, logprobs, lengths)

    in_halves(score, len(batch.offsets) - 1, len(batch.ids))
    return TokenScores(logprobs, lengths)


@inline
def _follow(cells: Array, bases: Array, level: int, context: int, word: int) -> int:
    region, size = region_of(cells, bases, level, context)
    return signed(find(cells, region, size, slot_width(bases, level + 1), word))


@request_kernel("words")
def _find_history(cells: Array, bases: Array, words: Array, history: Array) -> None:
    for k in range(len(history)):
        first = len(words) - 1 - k
        cell = 4 * words[first] if first >= 0 else -1
        for level in range(k):
            if cell >= 0:
                cell = _follow(cells, bases, level, cell, words[first + 1 + level])
        history[k] = cell


@request_kernel("ids")
def _score(
    cells: Array,
    bases: Array,
    ids: Array,
    offsets: Array,
    history: Array,
    lookups: Array,
    logprobs: Array,
    lengths: Array,
) -> None:
    """Some sentences at a time go up one order at a time, so that their cache misses overlap.

    Where an n-gram is found, its probability replaces the shorter one's, and it is the next
    token's context. Where only its context is, the context's back-off weight is added.
    """
    first, width = 0, slot_width(bases, 0)
    while first < len(offsets) - 1:
        last, count = first + 1, 0
        while last < len(offsets) - 1 and offsets[last + 1] - offsets[first] <= _WINDOW:
            last += 1
        for i in range(unsigned(offsets[first]), unsigned(offsets[last])):
            prefetch(cells, ids[unsigned(min(signed(i) + _WINDOW, len(ids) - 1))] * width)
            logprobs[i], lengths[i] = number(cells, ids[i] * width + LOGPROB), 1
            count = _queue(lookups, count, signed(i) + 1, ids[i] * width, ids[i] != END)
        for level in range(1, len(bases)):
            for opening in offsets[first:last]:
                count = _queue(lookups, count, opening, history[level - 1], history[level - 1] >= 0)
            _back_off(cells, bases, level, ids, lookups[:count], logprobs)
            count = _extend(cells, bases, level, ids, lookups[:count], (logprobs, lengths))
        first = last


@inline
def _queue(lookups: Array, count: int, token: int, context: int, wanted: bool) -> int:
    """Without a branch: what is not wanted is overwritten by the next."""
    lookup = lookups[unsigned(count)]
    lookup["token"], lookup["cell"] = token, context
    return count + wanted


@inline
def _back_off(
    cells: Array, bases: Array, level: int, ids: Array, lookups: Array, logprobs: Array
) -> None:
    for j in range(len(lookups)):
        lookup = lookups[unsigned(j)]
        logprobs[lookup["token"]] += number(cells, lookup["cell"] + BACKOFF)
        region, size = region_of(cells, bases, level - 1, lookup["cell"])
        fetch(cells, region, size, slot_width(bases, level), ids[lookup["token"]])
        lookup["cell"], lookup["size"] = region, size


@inline
def _extend(
    cells: Array, bases: Array, level: int, ids: Array, lookups: Array, scores: tuple[Array, Array]
) -> int:
    """Replaces the look-ups with those of the next order, and returns their number."""
    count, (logprobs, lengths) = 0, scores
    for j in range(len(lookups)):
        lookup = lookups[unsigned(j)]
        i = lookup["token"]
        cell = find(cells, lookup["cell"], signed(lookup["size"]), slot_width(bases, level), ids[i])
        logprobs[i] = choose(cell >= 0, number(cells, cell + LOGPROB), logprobs[i])
        lengths[i] = choose(cell >= 0, level + 1, lengths[i])
        count = _queue(lookups, count, i + 1, cell, (cell >= 0) & (ids[i] != END))
    return count


@kernel
def _next_logprobs(
    cells: Array, bases: Array, unigrams: Array, history: Array, logprobs: Array
) -> None:
    """Every word starts from its unigram; each longer context overwrites its own followers."""
    for level in range(len(bases)):
        backoff = 0.0
        for longer in range(level, len(history)):
            if history[longer] >= 0:
                backoff += number(cells, history[longer] + BACKOFF)
        if level == 0:
            for word in range(len(unigrams)):
                logprobs[word] = unigrams[word] + backoff
        elif history[level - 1] >= 0:
            region, size = region_of(cells, bases, level - 1, history[level - 1])
            width = slot_width(bases, level)
            for cell in range(region, region + size * width, width):
                word = START if cells[cell] == FREE else cells[cell]
                logprobs[word] = number(cells, cell + LOGPROB) + backoff

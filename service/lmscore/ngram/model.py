"""Scoring with a back-off table."""

import numpy as np

from lmscore.kernels import AHEAD, Array, inline, kernel, prefetch
from lmscore.model import TokenScores
from lmscore.ngram.table import (
    BACKOFF,
    FREE,
    LOGPROB,
    Table,
    find,
    find_each,
    number,
    region_of,
    slot_width,
)
from lmscore.text.encoding import Batch, Encoder
from lmscore.text.vocabulary import END, START


class NgramModel:
    parses = False

    def __init__(self, table: Table, encoder: Encoder) -> None:
        self.table = table
        self.encoder = encoder
        self.order = len(table.bases)
        self._unigrams = unigram_logprobs(table, len(encoder.vocabulary)).astype(np.float64)
        self._unigrams[START] = -np.inf
        self._sentence_start = self._history(np.empty(0, np.uint32))

    def score(self, batch: Batch, context: Array) -> TokenScores:
        history = self._history(context) if len(context) else self._sentence_start
        return score_tokens(self.table, batch.ids, history)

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


def score_tokens(table: Table, ids: Array, history: Array) -> TokenScores:
    """history[k] is the cell of the last k + 1 words before each sentence, or -1."""
    logprobs, lengths = np.empty(len(ids)), np.empty(len(ids), np.uint8)
    _score(*table, ids, history, np.empty((6, len(ids) + 1), np.int64), logprobs, lengths)
    return TokenScores(logprobs, lengths)


@inline
def _follow(cells: Array, bases: Array, level: int, context: int, word: int) -> int:
    region, size = region_of(cells, bases, level, context)
    return find(cells, region, size, slot_width(bases, level + 1), word)


@kernel
def _find_history(cells: Array, bases: Array, words: Array, history: Array) -> None:
    for k in range(len(history)):
        first = len(words) - 1 - k
        cell = 4 * words[first] if first >= 0 else -1
        for level in range(k):
            if cell >= 0:
                cell = _follow(cells, bases, level, cell, words[first + 1 + level])
        history[k] = cell


@kernel
def _score(
    cells: Array,
    bases: Array,
    ids: Array,
    history: Array,
    scratch: Array,
    logprobs: Array,
    lengths: Array,
) -> None:
    """The whole batch goes up one order at a time, so that its cache misses overlap.

    Where an n-gram is found its probability replaces the shorter one's. Where only its context
    is, the context's back-off weight is added.
    """
    found, positions, words = scratch[0], scratch[1], scratch[2]
    regions, sizes, hits = scratch[3], scratch[4], scratch[5]
    width = slot_width(bases, 0)
    for i in range(len(ids)):
        prefetch(cells, ids[min(i + AHEAD, len(ids) - 1)] * width)
        found[i] = ids[i] * width
        logprobs[i], lengths[i] = number(cells, found[i] + LOGPROB), 1

    for level in range(1, len(bases)):
        wanted, context = 0, history[level - 1]
        for i in range(len(ids)):
            # Without a branch: a token with no context reads slot 0, and is overwritten.
            cell = max(context, 0)
            logprobs[i] += number(cells, cell + BACKOFF) if context >= 0 else 0.0
            positions[wanted], words[wanted] = i, ids[i]
            regions[wanted], sizes[wanted] = region_of(cells, bases, level - 1, cell)
            wanted += (context >= 0) & (sizes[wanted] > 0)
            context = history[level - 1] if ids[i] == END else found[i]
            found[i] = -1

        find_each(cells, regions, sizes, slot_width(bases, level), words[:wanted], hits)
        for j in range(wanted):
            if hits[j] >= 0:
                i = positions[j]
                found[i] = hits[j]
                logprobs[i], lengths[i] = number(cells, hits[j] + LOGPROB), level + 1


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

"""Bonuses for phrases that the caller expects, such as names that the model has never seen."""

import numpy as np

from lmscore.answers import TokenizerName
from lmscore.errors import InvalidError, quoted
from lmscore.kernels import Array
from lmscore.text.encoding import encode_together


def boost_sums(texts: list[str], boosts: dict[str, float], tokenizer: TokenizerName) -> Array:
    """For each text, the bonus of each occurrence of each phrase."""
    if not boosts:
        return np.zeros(len(texts))
    batch = encode_together([*boosts, *texts], tokenizer)
    ids, offsets = batch.ids.tolist(), batch.offsets.tolist()
    bonuses: dict[tuple[int, ...], float] = {}
    lengths: dict[int, set[int]] = {}  # of the phrases that begin with a word
    for (text, bonus), first, end in zip(boosts.items(), offsets, offsets[1:], strict=False):
        phrase = tuple(ids[first : end - 1])
        if not phrase:
            raise InvalidError(f"boost: {quoted(text)} has no words. Remove it.")
        bonuses[phrase] = bonuses.get(phrase, 0) + bonus
        lengths.setdefault(phrase[0], set()).add(len(phrase))

    gains = np.zeros(len(ids))
    for at in np.flatnonzero(np.isin(batch.ids, list(lengths))).tolist():
        gains[at] = sum(bonuses.get(tuple(ids[at : at + n]), 0) for n in lengths[ids[at]])
    return np.add.reduceat(gains, batch.offsets[:-1])[len(boosts) :]

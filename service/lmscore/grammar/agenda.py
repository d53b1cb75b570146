"""A set of small integers that gives them back in ascending order.

Adding one is two plain stores, with no read or branch, which matters in the parser's inner loop.
"""

from typing import Any, NamedTuple

import numpy as np

from lmscore.kernels import Array, eight_bytes, inline, lowest_bit, unsigned

BLOCK = 64


class Agenda(NamedTuple):
    members: Array  # a byte for each integer
    blocks: Array  # a byte for each BLOCK of them


def new_agenda(size: int) -> Agenda:
    blocks = size // BLOCK + 1
    return Agenda(np.zeros(blocks * BLOCK, np.uint8), np.zeros(blocks + 8, np.uint8))


@inline
def mark(agenda: Agenda, index: int) -> None:
    agenda.members[unsigned(index)] = 1
    agenda.blocks[unsigned(index) >> unsigned(6)] = 1


@inline
def next_block(agenda: Agenda, block: int) -> int:
    """The first block from this one on that has a member, or -1."""
    while block < len(agenda.blocks) - 8:
        marks = eight_bytes(agenda.blocks, block)
        if marks:
            return block + (lowest_bit(marks) >> 3)
        block += 8
    return -1


@inline
def _bits(agenda: Agenda, block: int) -> Any:
    bits = unsigned(0)
    for offset in range(0, BLOCK, 8):
        # The product gathers eight bytes of 0 or 1 in its top eight bits.
        spread = eight_bytes(agenda.members, block * BLOCK + offset)
        bits |= spread * unsigned(0x0102040810204080) >> unsigned(56) << unsigned(offset)
    return bits


@inline
def take_block(agenda: Agenda, block: int) -> Any:
    """Remove a block's members, and return them as bits."""
    bits = _bits(agenda, block)
    for offset in range(BLOCK):
        agenda.members[unsigned(block * BLOCK + offset)] = 0
    agenda.blocks[block] = 0
    return bits


@inline
def take_lowest(agenda: Agenda, at_least: int, limit: int) -> int:
    """Remove and return the lowest member if it is below `limit`, or else return -1."""
    block = next_block(agenda, at_least // BLOCK)
    if block < 0:
        return -1
    bits = _bits(agenda, block)
    index = block * BLOCK + lowest_bit(bits)
    if index >= limit:
        return -1
    agenda.members[index] = 0
    agenda.blocks[block] = bits & bits - unsigned(1) != 0
    return index

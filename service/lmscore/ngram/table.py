"""The scoring table's layout, and how it is built.

Each context owns a small hash table, its region, of the words seen after it. So a key is just a
word id, matches are exact, a look-up is one cache miss, and a context's followers lie together.
Regions are in the order of their contexts' slots, so each ends where the next begins.

A slot is 32-bit cells: word and log probability; and below the top order, back-off weight and
where its region begins. Unigram i is in slot i.
"""

from typing import Any, NamedTuple

import numpy as np

from lmscore.errors import LimitError
from lmscore.kernels import AHEAD, Array, inline, kernel, prefetch, signed, unsigned
from lmscore.ngram.counting import tally
from lmscore.ngram.levels import BackoffModel, Level

WORD, LOGPROB, BACKOFF, REGION = range(4)
FREE = NOT_FOUND = 0xFFFFFFFF
# A region this small is scanned, so it needs no free slots.
_FULL_UP_TO = 4
_MAX_LEVEL_SIZE = 2_000_000_000


class Table(NamedTuple):
    cells: Array  # uint32
    bases: Array  # the first cell of each order


@inline
def slot_width(bases: Array, level: int) -> int:
    return 2 if level == len(bases) - 1 else 4


@inline
def number(cells: Array, cell: int) -> Any:
    return np.uint32(cells[unsigned(cell)]).view(np.float32)


@inline
def region_of(cells: Array, bases: Array, level: int, cell: int) -> tuple[Any, Any]:
    """The first cell and the number of slots of the region of the context at `cell`."""
    start = signed(cells[unsigned(cell + REGION)])
    size = cells[unsigned(cell + 4 + REGION)] - start
    return bases[level + 1] + start * slot_width(bases, level + 1), size


@inline
def home(word: int, size: int) -> Any:
    """The slot of a region at which the search for a word begins."""
    return signed(np.uint32(word * 0x9E3779B1)) * size >> 32


@inline
def probe(cells: Array, region: int, size: int, width: int, word: int) -> int:
    """The cell of the slot that holds a word, or else of a free slot, or else -1."""
    slot = home(word, size)
    for _ in range(size):
        cell: int = region + slot * width
        if (cells[unsigned(cell)] == word) | (cells[unsigned(cell)] == FREE):
            return cell
        slot = slot + 1 if slot + 1 < size else 0
    return -1


@inline
def find(cells: Array, region: int, size: int, width: int, word: int) -> int:
    """The cell of the slot that holds a word, or -1."""
    cell = probe(cells, region, size, width, word)
    return cell if cell >= 0 and cells[unsigned(cell)] == word else -1


@inline
def find_each(
    cells: Array, regions: Array, sizes: Array, width: int, words: Array, found: Array
) -> None:
    """`find` for many words at once, so that their cache misses overlap."""
    count = len(words)
    for i in range(-AHEAD, count):
        if i + AHEAD < count:
            soon = unsigned(i + AHEAD)
            cell = regions[soon] + home(words[soon], sizes[soon]) * width
            prefetch(cells, cell)
            prefetch(cells, cell + 7)  # the next slot may lie in the next cache line
        if i >= 0:
            now = unsigned(i)
            found[now] = find(cells, regions[now], sizes[now], width, words[now])


def build_table(model: BackoffModel) -> Table:
    builder = TableBuilder(model.sizes)
    for level in model.levels:
        builder.add(level)
    return builder.table


class TableBuilder:
    def __init__(self, sizes: list[int]) -> None:
        """`sizes` may overstate the levels: pages that are never written take no memory."""
        if max(sizes) > _MAX_LEVEL_SIZE:
            raise LimitError(
                f"A model holds at most {_MAX_LEVEL_SIZE:,} n-grams of one order. Use `prune`."
            )
        self._cells = np.empty(sum(7 * size + 32 for size in sizes), np.uint32)
        self._bases = np.zeros(len(sizes), np.int64)
        self._levels = self._used = 0
        self._slots = np.empty(0, np.uint32)  # of the n-grams of the last level added
        self._slot_count = 0
        self._indices: Array | None = None  # of the n-gram in each of those slots
        self.duplicate: int | None = None  # an n-gram of that level that was given twice

    @property
    def table(self) -> Table:
        return Table(self._cells[: self._used], self._bases)

    def add(self, level: Level) -> None:
        k, base = self._levels, self._used
        self._bases[k] = base
        if k == 0:
            owners, slot_count = level.context, len(level.word)
        else:
            owners = self._slots.take(level.context)
            followers = np.zeros(self._slot_count + 1, np.uint32)
            tally(owners, followers)
            slot_count = _lay_out_regions(self._cells, self._bases[k - 1], followers)
        # One slot more marks where the last region ends. Levels start on a cache line.
        width = 2 if k == len(self._bases) - 1 else 4
        self._used += -(-(slot_count + 1) * width // 16) * 16
        self._cells[base : self._used] = FREE
        self._slots, self._slot_count = np.empty_like(level.word), slot_count
        duplicate = _insert(self._cells, self._bases, k, level, owners, self._slots)
        self.duplicate = duplicate if duplicate >= 0 else None
        self._levels += 1
        self._indices = None

    def indices_of(self, ngrams: Array) -> Array:
        """Each row's index in the last level added, or NOT_FOUND."""
        if self._indices is None:
            self._indices = np.empty(self._slot_count, np.uint32)
            self._indices[self._slots] = np.arange(len(self._slots), dtype=np.uint32)
        found, regions, sizes = np.empty((3, len(ngrams)), np.int64)
        columns, indices = ngrams.T.copy(), np.empty(len(ngrams), np.uint32)
        _locate(*self.table, columns, found, regions, sizes, self._indices, indices)
        return indices


@kernel
def _locate(
    cells: Array,
    bases: Array,
    columns: Array,
    found: Array,
    regions: Array,
    sizes: Array,
    index_in_slot: Array,
    indices: Array,
) -> None:
    last = len(found) - 1
    for i in range(last + 1):
        found[i] = 4 * columns[0, i]
    for level in range(1, len(columns)):
        for i in range(last + 1):
            prefetch(cells, found[min(i + AHEAD, last)] + 4 + REGION)
            regions[i], sizes[i] = region_of(cells, bases, level - 1, max(found[i], 0))
            sizes[i] *= found[i] >= 0
        find_each(cells, regions, sizes, 4, columns[level], found)
    base = bases[len(columns) - 1]
    for i in range(last + 1):
        prefetch(index_in_slot, found[min(i + AHEAD, last)] - base >> 2)
        indices[i] = index_in_slot[found[i] - base >> 2] if found[i] >= 0 else NOT_FOUND


@kernel
def _lay_out_regions(cells: Array, base: int, followers: Array) -> int:
    used = 0
    for slot in range(len(followers)):
        cells[base + 4 * slot + REGION] = used
        count = followers[slot]
        used += count + (count * 3 // 4 if count > _FULL_UP_TO else 0)
    return used


@kernel
def _insert(cells: Array, bases: Array, k: int, level: Level, owners: Array, slots: Array) -> int:
    width, last = slot_width(bases, k), len(slots) - 1
    for i in range(last + 1):
        word = level.word[i]
        if k == 0:
            cell = word * width
        else:
            # An ARPA file's n-grams come in any order, so both steps miss the cache.
            prefetch(cells, bases[k - 1] + 4 * owners[min(i + 2 * AHEAD, last)])
            soon = min(i + AHEAD, last)
            region, size = region_of(cells, bases, k - 1, bases[k - 1] + 4 * owners[soon])
            prefetch(cells, region + home(level.word[soon], size) * width)
            region, size = region_of(cells, bases, k - 1, bases[k - 1] + 4 * owners[i])
            cell = probe(cells, region, size, width, word)
        if cells[cell + WORD] != FREE:
            return i
        cells[cell + WORD] = word
        cells[cell + LOGPROB] = np.float32(level.logprob[i]).view(np.uint32)
        if width == 4:
            cells[cell + BACKOFF] = np.float32(level.backoff[i]).view(np.uint32)
        slots[i] = cell - bases[k] >> width // 2
    return -1

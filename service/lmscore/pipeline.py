"""Two stages of work on two cores. Kernels run without the GIL, so a thread is enough."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def one_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, each made while the caller works on the one before."""
    # No `with`: the collector may close an abandoned generator while any lock is held, and waiting
    # for a thread there can deadlock. An executor that is dropped ends its thread by itself.
    wrapped, thread = ([item] for item in items), ThreadPoolExecutor(1)
    coming: Future[list[Item]] = thread.submit(next, wrapped, [])
    while box := coming.result():
        coming = thread.submit(next, wrapped, [])
        yield box.pop()
    thread.shutdown()

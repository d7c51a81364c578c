"""The thread pool that runs serial, GIL-free kernels over chunks of work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import islice
from typing import TypeVar

from pointsure.core.errors import InputError
from pointsure.core.notices import check_cancelled, done_share

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def thread_count() -> int:
    """Return the number of cores that this process may use, or the limit in force if lower."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(filter(None, (_limit.get(), cores or 1)))


@contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Limit the work inside the block to ``count`` threads. None changes nothing."""
    if count is not None and count < 1:
        raise InputError(f"The thread count is {count}; ask for 1 or more.")
    token = _limit.set(count or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


def map_in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], share: float = 0.0
) -> list[Result]:
    """Apply ``function`` to each item on the pool, and return the results in order.

    ``share`` is about how much of the present piece of work this is, for its progress.
    """
    items = list(items)

    def apply(item: Item) -> Result:
        result = _unless_cancelled(function, item)
        if share:
            done_share(share / len(items))
        return result

    workers = min(thread_count(), len(items))
    if workers <= 1:
        return list(map(apply, items))
    with _pool(workers) as pool:
        return list(pool.map(apply, items))


def map_ahead(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like ``map_in_threads``, but only one result for each thread waits in memory."""
    workers, pending = thread_count(), deque[Future[Result]]()
    with _pool(workers) as pool:
        for item in items:
            pending.append(pool.submit(_unless_cancelled, function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _pool(workers: int) -> Iterator[ThreadPoolExecutor]:
    """A pool for each call survives a fork, and calls from several threads at once."""
    context = copy_context()

    def inherit() -> None:
        for variable, value in context.items():
            variable.set(value)
        _limit.set(1)  # Work that is already on the pool starts no pool of its own.

    pool = ThreadPoolExecutor(workers, initializer=inherit)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _unless_cancelled(function: Callable[[Item], Result], item: Item) -> Result:
    check_cancelled()
    return function(item)


def run_in_chunks(
    task: Callable[[int, int], object], size: int, chunk_size: int, share: float = 0.0
) -> None:
    """Call ``task(start, stop)`` over ``range(size)``. The chunks ignore the thread count."""
    map_in_threads(
        lambda start: task(start, min(start + chunk_size, size)), range(0, size, chunk_size), share
    )


def prefetch(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items, while another thread makes the next one."""
    iterator, context = iter(items), copy_context()

    def advance() -> list[Item]:
        check_cancelled()
        return list(islice(iterator, 1))

    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(context.run, advance)
        while made := pending.result():
            pending = pool.submit(context.run, advance)
            yield made.pop()

"""Run kernels on all cores.

Kernels release the GIL and run on a plain thread pool that lives for one step. Numba's own
thread layers are not used: one kills a forked child, and the other kills concurrent callers.
Tasks are kept short, because Ctrl-C waits for those that are running.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from alsobought.runtime.feedback import report_progress

Result = TypeVar("Result")
Span = tuple[int, int]

thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def thread_count() -> int:
    """Return the number of threads that the current call may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(thread_limit.get() or cores or 1, 256)


@contextmanager
def _pool() -> Iterator[Callable[..., Future[Any]]]:
    """Lend a `submit` function. Tasks that have not begun are dropped on the way out."""

    def alone(work: Callable[..., Result], *task: object) -> Result:
        thread_limit.set(1)  # this pool already fills the cores
        return work(*task)

    pool = ThreadPoolExecutor(thread_count())
    try:
        yield lambda work, *task: pool.submit(copy_context().run, alone, work, *task)
    finally:
        pool.shutdown(cancel_futures=True)


def _result(future: Future[Result]) -> Result:
    # Polars' signal handler restarts a blocked wait, so only a wait that ends can see Ctrl-C.
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()


def stream(jobs: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    """Yield each job's result in turn, with only a few jobs in memory at a time."""
    jobs, pending = iter(jobs), deque[Future[Result]]()
    first = list(islice(jobs, 2))
    if len(first) < 2:
        yield from (job() for job in first)
        return
    with _pool() as submit:
        for job in chain(first, jobs):
            pending.append(submit(job))
            if len(pending) > thread_count() + 1:
                yield _result(pending.popleft())
        while pending:
            yield _result(pending.popleft())


def run(
    work: Callable[[int, int], Result],
    spans: Sequence[Span],
    label: str | None = None,
    *,
    stop: Callable[[], object] | None = None,
) -> list[Result]:
    """Call `work(lo, hi)` for each span, and return the results in the spans' sequence.

    Tasks that may run long come with a `stop`, which asks them to return early. They stay off
    the calling thread, so that it can take a Ctrl-C.
    """
    results: list[Result] = []

    def keep(result: Result) -> None:
        results.append(result)
        report_progress(label, len(results) / len(spans))

    if stop is None and (len(spans) < 2 or thread_count() == 1):
        for span in spans:
            keep(work(*span))
        return results
    with _pool() as submit:
        try:
            for future in [submit(work, *span) for span in spans]:
                keep(_result(future))
        finally:
            if stop:
                stop()
    return results


def even_spans(count: int, size: int = 1 << 20) -> list[Span]:
    """Cut `range(count)` into spans of `size`. There is always at least one."""
    return [(lo, min(lo + size, count)) for lo in range(0, max(count, 1), size)]


def weighted_spans(starts: NDArray[Any], weight: float = 1 << 20) -> list[Span]:
    """Cut rows into spans of about `weight`, where `starts` is the running total of weights."""
    if starts[-1] <= weight:
        return [(0, len(starts) - 1)]
    cuts = np.searchsorted(starts, np.arange(weight, starts[-1], weight).astype(starts.dtype))
    return list(pairwise(sorted({0, *cuts.tolist(), len(starts) - 1})))

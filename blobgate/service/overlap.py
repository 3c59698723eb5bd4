"""Calls that do not depend on each other, made at the same time so that their waits overlap."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

_MOST_THREADS = 8
T = TypeVar("T")


@contextmanager
def meanwhile(call: Callable[[], T]) -> Iterator[Future[T]]:
    """Make the call while the block runs. The block does not end before it, so no write can land after a retry."""
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(call)


def side_by_side(first: Callable[[], T], *others: Callable[[], T]) -> list[T]:
    """The answers in order. An error is raised only once every call has ended."""
    with ThreadPoolExecutor(_MOST_THREADS) as pool:
        futures = [pool.submit(call) for call in others]
        return [first(), *(future.result() for future in futures)]

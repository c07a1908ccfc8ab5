"""One BLAS thread, for work on many small matrices.

Threads gain nothing there, and NumPy and SciPy each bring a pool of their own. Work
that alternates between the two takes up to six times as long with both pools awake.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_limiting = Lock()


@cache  # finding the libraries takes milliseconds
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread(needed: bool = True) -> Iterator[int]:
    """Hold BLAS to one thread. Yield its former count, or 1 if this sets no limit.

    The limit is process-wide, and only the thread that set it can lift it. So of calls
    that overlap, the first sets and lifts it, and the others leave it alone.
    """
    if not (needed and _limiting.acquire(blocking=False)):
        yield 1
        return
    try:
        with _libraries().limit(limits=1) as limit:
            yield limit.get_original_num_threads().get("blas") or 1
    finally:
        _limiting.release()

"""Keeping Ctrl-C alive during a library call that cannot be cut into chunks."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")

LARGE = 100_000  # With fewer states than this, such calls are over in a moment.


def interruptibly(work: Callable[[], Result], n_states: int) -> Result:
    """Wait for `work`, which releases the GIL. After Ctrl-C it runs to its end unattended."""
    if n_states < LARGE:
        return work()
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)  # A pool's thread would delay the exit.
    thread.start()
    while thread.is_alive():
        thread.join(0.1)  # On Windows, a wait with no timeout is deaf too.
    return future.result()

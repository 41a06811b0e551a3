"""Running a call that may hang, without letting it hold up the process's exit."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Returned = TypeVar("Returned")


def call_in_background(call: Callable[[], Returned], name: str) -> Future[Returned]:
    """Run `call` on a daemon thread with this name. A ThreadPoolExecutor would be waited for at exit."""
    future: Future[Returned] = Future()

    def work() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, name=name, daemon=True).start()
    return future

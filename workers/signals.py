"""Turns Ctrl-C and SIGTERM into a request to stop."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def on_signal(stop: Callable[[], None]) -> Iterator[None]:
    """Only the main thread gets signals. The handlers that it had are put back."""
    events = asyncio.get_running_loop()
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.getsignal(number))
                events.add_signal_handler(number, stop)
                stack.callback(events.remove_signal_handler, number)
        yield

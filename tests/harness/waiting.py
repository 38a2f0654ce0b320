"""Waiting for what another process does."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Seconds for any one event. Only a failing test waits this long, so it allows for a sanitizer on a busy machine.
PATIENCE = 30.0


def wait_until(condition: Callable[[], T | None], what: str = "the condition", seconds: float = PATIENCE) -> T:
    """Returns the first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while True:
        late = time.monotonic() > deadline
        if value := condition():
            return value
        if late:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.02)

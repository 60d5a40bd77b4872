"""Keep native libraries' chatter off the terminal."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Two threads at once would save each other's silence, and restore that for good.
_one_at_a_time = threading.RLock()


@contextmanager
def silenced_stderr() -> Iterator[None]:
    """LiteRT and TensorFlow write from C++, where no Python setting reaches."""
    with _one_at_a_time, Path(os.devnull).open("wb") as nowhere:
        sys.stderr.flush()
        saved = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)

"""The folder where a door keeps its state."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from facelatch.models.errors import InputError


def open_home(home: str | os.PathLike[str] | None = None) -> Path:
    chosen = home or os.environ.get("FACELATCH_HOME") or platformdirs.user_data_path("facelatch")
    path = Path(chosen).expanduser().absolute()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be used: {error.strerror}. Set FACELATCH_HOME to a folder of yours."
        ) from None
    return path


def create_private(path: Path) -> None:
    """SQLite gives its journals the database's permissions, so they are private too."""
    if not path.exists():
        path.touch(mode=0o600)


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Excludes other threads and processes, and ends by itself when this process dies."""
    handle = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(handle)

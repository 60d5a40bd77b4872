"""Open SQLite files the way that all of ours are opened."""

from __future__ import annotations

import sqlite3
from pathlib import Path

from facelatch.device.home import create_private
from facelatch.models.errors import InputError


def connect(path: Path) -> sqlite3.Connection:
    create_private(path)
    database = sqlite3.connect(path, isolation_level=None, timeout=10)
    database.row_factory = sqlite3.Row
    # No write-ahead log, and zeroed free pages: a removed face must leave nothing in a file.
    database.execute("PRAGMA secure_delete = ON")
    database.execute("PRAGMA foreign_keys = ON")
    return database


def is_damage(error: BaseException) -> bool:
    """A damaged file, and not a full, busy or read-only disk."""
    if isinstance(error, sqlite3.OperationalError):
        return str(error).startswith(("no such", "unsupported file format", "Could not decode"))
    return type(error) in (sqlite3.DatabaseError, UnicodeDecodeError)


def unusable(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} cannot be used ({error}). Check the disk's space and permissions.")


def delete(path: Path) -> None:
    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
    path.unlink(missing_ok=True)

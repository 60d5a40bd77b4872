"""Past visits with their snapshots, bounded in age and bytes."""

from __future__ import annotations

import logging
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from facelatch.device.database import connect, delete, is_damage, unusable
from facelatch.device.settings import LogSettings
from facelatch.models.arrays import Floats
from facelatch.models.errors import InputError

T = TypeVar("T")
log = logging.getLogger(__name__)
DAY_S = 86_400
# Generous on purpose: deleting a look-alike's snapshot costs little, and keeping a removed
# person's breaks a promise.
LIKENESS_DISTANCE = 1.15
SCHEMA = """
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS visits (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL,
    outcome TEXT NOT NULL, reason TEXT, person TEXT, reference TEXT, distance REAL, threshold REAL);
CREATE INDEX IF NOT EXISTS visits_by_time ON visits (time);
CREATE INDEX IF NOT EXISTS visits_by_person ON visits (person, time);
CREATE TABLE IF NOT EXISTS pictures (visit INTEGER PRIMARY KEY REFERENCES visits ON DELETE CASCADE,
    model TEXT NOT NULL, embedding BLOB NOT NULL, snapshot BLOB NOT NULL, crop BLOB);
PRAGMA user_version = 1;
COMMIT;
"""


@dataclass(frozen=True)
class Outcome:
    outcome: str  # the last event that settled something
    reason: str | None
    person: str | None  # an id, so that the log follows a change of name
    reference: str | None
    distance: float | None
    threshold: float | None


@dataclass(frozen=True)
class LoggedVisit(Outcome):
    id: int
    time: float
    has_snapshot: bool
    can_enroll: bool


@dataclass(frozen=True)
class Pictures:
    model: str
    embedding: Floats
    snapshot_jpeg: bytes
    crop_png: bytes | None  # only when it is good enough to enroll from


class VisitLog:
    def __init__(self, home: Path) -> None:
        self._path = home / "visits.db"

    def record(self, visit: int | None, outcome: Outcome, pictures: Pictures | None) -> int:
        """Start an entry, or bring entry `visit` up to date. Returns its id."""
        values = tuple(vars(outcome).values())

        def work(database: sqlite3.Connection) -> int:
            columns = ", ".join(vars(outcome))
            updated = database.execute(
                f"UPDATE visits SET ({columns}) = (?, ?, ?, ?, ?, ?) WHERE id = ?", (*values, visit)
            )
            entry = visit if updated.rowcount else None
            entry = (
                entry
                or database.execute(
                    f"INSERT INTO visits (time, {columns}) VALUES (?, ?, ?, ?, ?, ?, ?)",
                    (time.time(), *values),
                ).lastrowid
            )
            if pictures:
                embedding = pictures.embedding.astype(np.float32).tobytes()
                database.execute(
                    "INSERT OR REPLACE INTO pictures VALUES (?, ?, ?, ?, ?)",
                    (entry, pictures.model, embedding, pictures.snapshot_jpeg, pictures.crop_png),
                )
            return entry or 0

        return self._transact(work)

    def latest(self, count: int, before: int | None = None) -> list[LoggedVisit]:
        """Newest first, by id: the clock may have jumped."""
        query = """SELECT visits.*, visit NOTNULL AS has_snapshot, crop NOTNULL AS can_enroll
            FROM visits LEFT JOIN pictures ON visit = id WHERE id < ? ORDER BY id DESC LIMIT ?"""
        rows = self._transact(lambda db: db.execute(query, (before or 2**62, count)).fetchall())
        flags = ("has_snapshot", "can_enroll")
        return [LoggedVisit(**{**row, **{flag: bool(row[flag]) for flag in flags}}) for row in rows]

    def pictures(self, visit: int) -> Pictures:
        query = "SELECT model, embedding, snapshot, crop FROM pictures WHERE visit = ?"
        row = self._transact(lambda db: db.execute(query, [visit]).fetchone())
        if not row:
            raise InputError(f"Visit {visit} has no snapshot any more. Choose a later visit.")
        return Pictures(row[0], np.frombuffer(row[1], np.float32), row[2], row[3])

    def attribute(self, visit: int, person: str | None) -> None:
        """The owner's word on who it was."""
        query = "UPDATE visits SET person = ?, reference = NULL WHERE id = ?"
        self._transact(lambda database: database.execute(query, (person, visit)))

    def forget(self, person: str, likenesses: Sequence[tuple[str, Floats]] = ()) -> None:
        """Delete a person's visits, and the snapshots from before the door knew them."""

        def work(database: sqlite3.Connection) -> None:
            database.execute("DELETE FROM visits WHERE person = ?", [person])
            alike = [
                (visit,)
                for visit, model, embedding in database.execute(
                    "SELECT visit, model, embedding FROM visits JOIN pictures ON visit = id "
                    "WHERE person IS NULL"
                )
                for known_model, known in likenesses
                if model == known_model
                and np.linalg.norm(known - np.frombuffer(embedding, np.float32)) < LIKENESS_DISTANCE
            ]
            database.executemany("DELETE FROM pictures WHERE visit = ?", alike)

        self._transact(work)

    def prune(self, limits: LogSettings, now: float) -> None:
        def work(database: sqlite3.Connection) -> None:
            database.execute("DELETE FROM visits WHERE time < ?", [now - limits.keep_days * DAY_S])
            database.execute(
                "DELETE FROM pictures WHERE visit IN "
                "(SELECT id FROM visits WHERE person IS NULL AND time < ?)",
                [now - limits.stranger_snapshot_days * DAY_S],
            )
            used = (
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
            oldest = "DELETE FROM visits WHERE id = (SELECT min(id) FROM visits)"
            while database.execute(used).fetchone()[0] > limits.max_megabytes * 1e6:
                if not database.execute(oldest).rowcount:
                    break

        self._transact(work)

    def _transact(self, work: Callable[[sqlite3.Connection], T], repair: bool = True) -> T:
        try:
            with closing(connect(self._path)) as database:
                if not database.execute("PRAGMA user_version").fetchone()[0]:
                    database.executescript(SCHEMA)
                database.execute("BEGIN IMMEDIATE")
                result = work(database)
                database.execute("COMMIT")
                return result
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            if not (repair and is_damage(error)):
                raise unusable(self._path, error) from error
        # Kept aside, its snapshots would outlive their time limits and every removal.
        log.warning("%s was damaged. A new log starts here.", self._path)
        delete(self._path)
        return self._transact(work, repair=False)

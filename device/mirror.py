"""A database and its backup, which one transaction changes together.

SQLite commits to two attached files atomically. The backup is therefore never behind:
restoring it loses nobody, and brings back nobody who was removed.
"""

from __future__ import annotations

import logging
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from facelatch.device.database import connect, delete, is_damage, unusable
from facelatch.device.home import locked
from facelatch.models.errors import InputError
from facelatch.models.files import replacing

T = TypeVar("T")
log = logging.getLogger(__name__)


class Transaction:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        return self.database.execute(sql, values).fetchall()

    def change(self, sql: str, *values: Any) -> None:
        """Run `sql` on both files, which `{db}` stands for."""
        for schema in ("backup", "main"):
            self.database.execute(sql.format(db=schema), values)
            self.database.execute(f"UPDATE {schema}.revision SET number = number + 1")


class Mirror:
    def __init__(
        self,
        path: Path,
        version: int,
        schema: Sequence[str],
        is_whole: Callable[[sqlite3.Connection], bool],
    ) -> None:
        """`is_whole` checks the contents, which SQLite's own check does not read."""
        self.path, self._backup = path, path.with_suffix(".backup.db")
        self._version, self._schema, self._is_whole = version, schema, is_whole
        self._name = os.fsencode(path)
        self._guarded(self._repair)

    def stamp(self) -> tuple[int, bytes]:
        """Differs after any change by any process. The header holds a count of commits."""
        try:
            handle = os.open(self._name, os.O_RDONLY)  # each frame asks, and `open` is much slower
        except OSError:
            return 0, b""
        try:
            return os.fstat(handle).st_mtime_ns, os.read(handle, 100)
        finally:
            os.close(handle)

    def transact(self, work: Callable[[Transaction], T]) -> T:
        """Runs `work` whole or not at all. If it meets damage, repairs that and runs it again."""

        def attempt() -> T:
            with closing(connect(self.path)) as database:
                connect(self._backup).close()  # ATTACH would create it readable by all
                database.execute("ATTACH ? AS backup", [str(self._backup)])
                for schema in ("main", "backup"):
                    database.execute(f"PRAGMA {schema}.synchronous = EXTRA")
                database.execute("BEGIN")
                result = work(Transaction(database))
                database.execute("COMMIT")
                return result

        def with_repair() -> T:
            try:
                return attempt()
            except (sqlite3.Error, UnicodeDecodeError) as error:
                if not is_damage(error):
                    raise
            self._repair()
            return attempt()

        return self._guarded(with_repair)

    def _guarded(self, work: Callable[[], T]) -> T:
        try:
            with locked(self.path.parent):
                return work()
        except (sqlite3.Error, OSError) as error:
            raise unusable(self.path, error) from error

    def _repair(self) -> None:
        files = [self.path, self._backup]
        if not any(path.exists() for path in files):
            self._create()
        revisions = [self._revision(path) for path in files]
        if max(revisions) < 0:
            raise InputError(
                f"{self.path} and its backup are both damaged. Move both away, "
                "then enroll again or run `facelatch people import`."
            )
        if revisions[0] != revisions[1]:
            good, bad = files if revisions[0] > revisions[1] else files[::-1]
            if max(revisions) > 0:
                log.warning("%s was damaged or missing. It is restored from %s.", bad, good.name)
            delete(bad)
            with replacing(bad) as draft, closing(connect(good)) as a, closing(connect(draft)) as b:
                a.backup(b)
        for path in files:  # a kill can leave a draft behind, with faces in it
            for leftover in path.parent.glob(f".{path.name}.*"):
                leftover.unlink()

    def _create(self) -> None:
        with replacing(self.path) as draft, closing(connect(draft)) as database:
            database.execute("PRAGMA synchronous = OFF")  # the draft is synced once, whole
            for statement in self._schema:
                database.execute(statement)
            database.execute("CREATE TABLE revision AS SELECT 0 AS number")
            database.execute(f"PRAGMA user_version = {self._version}")

    def _revision(self, path: Path) -> int:
        """How many changes the file has seen, or −1 if it is damaged or missing."""
        if not path.exists():
            return -1
        try:
            with closing(connect(path)) as database:
                if database.execute("PRAGMA user_version").fetchone()[0] > self._version:
                    raise InputError(f"{path} is from a newer facelatch. Upgrade facelatch.")
                if database.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
                    return -1
                number = database.execute("SELECT max(number) FROM revision").fetchone()[0]
                return number if isinstance(number, int) and self._is_whole(database) else -1
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if is_damage(error):
                return -1
            raise

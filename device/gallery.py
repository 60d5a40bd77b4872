"""The people whom the door knows.

A reference is a face crop. Its embedding is only a cache, kept for each model, so a new model
needs no new enrollment.
"""

from __future__ import annotations

import sqlite3
import time
import uuid
import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from facelatch.device.access import Access, clean_name
from facelatch.device.mirror import Mirror, Transaction
from facelatch.device.visit_log import VisitLog
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.errors import InputError

FORMAT_VERSION = 1
MAX_REFERENCES = 50  # for one person
SCHEMA = (
    """CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT NOT NULL, folded TEXT NOT NULL UNIQUE,
        access TEXT NOT NULL, checksum INTEGER NOT NULL)""",
    """CREATE TABLE faces (id TEXT PRIMARY KEY,
        person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
        added REAL NOT NULL, checksum INTEGER NOT NULL, png BLOB NOT NULL)""",
    "CREATE INDEX faces_by_person ON faces (person, added, id)",
    """CREATE TABLE embeddings (face TEXT NOT NULL REFERENCES faces ON DELETE CASCADE,
        model TEXT NOT NULL, checksum INTEGER NOT NULL, vector BLOB NOT NULL,
        PRIMARY KEY (face, model))""",
)


@dataclass(frozen=True)
class Person:
    id: str  # never reused, so an old visit cannot come to mean someone else
    name: str
    access: Access
    references: tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    """Someone to add, or references to add to someone. A new person without a name is numbered."""

    name: str | None
    crops: Iterable[Pixels]  # it may be gone through more than once
    access: Access


class Gallery:
    """Every change is on disk, in the backup too, by the time that its method returns."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._mirror = Mirror(home / "gallery.db", FORMAT_VERSION, SCHEMA, _is_whole)
        self.stamp = self._mirror.stamp

    def people(self) -> list[Person]:
        return self._mirror.transact(_people)

    def person(self, name: str) -> Person:
        return self._mirror.transact(lambda db: _named(db, name))

    def by_id(self, person_ids: Collection[str]) -> dict[str, Person]:
        """Those of them who are still enrolled."""
        where = f"people.id IN ({', '.join('?' * len(person_ids))})"
        return {p.id: p for p in self._mirror.transact(lambda db: _people(db, where, *person_ids))}

    def add(self, entries: Sequence[Entry]) -> list[Person]:
        """All or none. Someone already here keeps their access, and gains the new references."""
        return self._mirror.transact(lambda db: [_add(db, entry) for entry in entries])

    def add_reference(self, person_id: str, crop: Pixels) -> Person:
        def work(db: Transaction) -> Person:
            person = _with_id(db, person_id)
            return _add(db, Entry(person.name, [crop], person.access))

        return self._mirror.transact(work)

    def update(
        self, person_id: str, name: str | None = None, access: Access | None = None
    ) -> Person:
        def work(db: Transaction) -> Person:
            person = _with_id(db, person_id)
            new_name = person.name if name is None else clean_name(name)
            if any(other.id != person_id for other in _find(db, new_name)):
                raise InputError(f"{new_name} is already enrolled. Choose another name.")
            _store(db, person_id, new_name, access or person.access)
            return _with_id(db, person_id)

        return self._mirror.transact(work)

    def confirm(self, person_id: str) -> Person:
        """Vouch for someone whom the button enrolled. The owner's own choice is never overruled."""

        def work(db: Transaction) -> Person:
            person = _with_id(db, person_id)
            if person.access.right == "unconfirmed":
                _store(
                    db, person_id, person.name, person.access.model_copy(update={"right": "unlock"})
                )
            return _with_id(db, person_id)

        return self._mirror.transact(work)

    def remove(self, person_id: str) -> None:
        """With their pictures, here and in the log."""

        def work(db: Transaction) -> None:
            _with_id(db, person_id)
            likenesses = db.rows(
                "SELECT model, vector FROM embeddings JOIN faces ON id = face WHERE person = ?",
                person_id,
            )
            # The log goes first: after a kill in between, the person is still there to remove.
            VisitLog(self.home).forget(person_id, [(m, _vector(v)) for m, v in likenesses])
            db.change("DELETE FROM {db}.people WHERE id = ?", person_id)

        self._mirror.transact(work)

    def remove_reference(self, reference: str) -> None:
        def work(db: Transaction) -> None:
            person = _with_id(db, _face(db, reference)["person"])
            if len(person.references) == 1:
                raise InputError(
                    f"{person.name} has no other reference. Add one first, or remove the person."
                )
            db.change("DELETE FROM {db}.faces WHERE id = ?", reference)

        self._mirror.transact(work)

    def png(self, reference: str) -> bytes:
        return bytes(self._mirror.transact(lambda db: _face(db, reference)["png"]))

    def contents(self) -> list[tuple[Person, list[bytes]]]:
        """Everyone with their references as PNG files, as of one moment."""
        return self._mirror.transact(
            lambda db: [(p, [_face(db, r)["png"] for r in p.references]) for p in _people(db)]
        )

    def embedded(
        self, model: str, embed: Callable[[Pixels], Floats]
    ) -> tuple[list[Person], Floats]:
        """Everyone, and a row for each of their references in turn."""

        def work(db: Transaction) -> tuple[list[Person], Floats]:
            people = _people(db)
            rows = db.rows("SELECT face, checksum, vector FROM embeddings WHERE model = ?", model)
            vectors = {face: v for face, checksum, v in rows if checksum == _checksum(face, v)}
            references = [reference for person in people for reference in person.references]
            for reference in (r for r in references if r not in vectors):
                vector = vectors[reference] = embed(decode(_face(db, reference)["png"])).tobytes()
                db.rows(
                    "INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?, ?)",
                    *(reference, model, _checksum(reference, vector), vector),
                )
            joined = _vector(b"".join(vectors[reference] for reference in references))
            return people, joined.reshape(len(references), -1 if references else 0)

        return self._mirror.transact(work)


def encode(crop: Pixels) -> bytes:
    return cv2.imencode(".png", crop)[1].tobytes()


def decode(png: bytes) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE))


def _vector(content: bytes) -> Floats:
    return np.frombuffer(content, np.float32)


def _checksum(*parts: object) -> int:
    """SQLite does not notice a changed byte inside a value, and SD cards do change them."""
    return zlib.crc32(b"\0".join(p if isinstance(p, bytes) else str(p).encode() for p in parts))


def _is_whole(database: sqlite3.Connection) -> bool:
    queries = ("checksum, id, name, access FROM people", "checksum, id, person, png FROM faces")
    return all(
        checksum == _checksum(*values)
        for query in queries
        for checksum, *values in database.execute(f"SELECT {query}")
    )


_access = lru_cache(maxsize=256)(Access.model_validate_json)


def _people(db: Transaction, where: str = "1", *values: str) -> list[Person]:
    references: dict[str, list[str]] = {}
    for person, face in db.rows(
        "SELECT person, faces.id FROM people JOIN faces ON person = people.id "
        f"WHERE {where} ORDER BY added",
        *values,
    ):
        references.setdefault(person, []).append(face)
    people = []
    for checksum, person, name, access in db.rows(
        f"SELECT checksum, id, name, access FROM people WHERE {where} ORDER BY folded", *values
    ):
        if checksum != _checksum(person, name, access):
            raise sqlite3.DatabaseError("a person's checksum is wrong")
        people.append(Person(person, name, _access(access), tuple(references.get(person, ()))))
    return people


def _find(db: Transaction, name: str) -> list[Person]:
    return _people(db, "folded = ?", clean_name(name).casefold())


def _named(db: Transaction, name: str) -> Person:
    for person in _find(db, name):
        return person
    raise InputError(f"Nobody is called {name}. `facelatch people` lists the names.")


def _with_id(db: Transaction, person_id: str) -> Person:
    for person in _people(db, "people.id = ?", person_id):
        return person
    raise InputError("That person is no longer enrolled. Enroll them again.")


def _face(db: Transaction, reference: str) -> sqlite3.Row:
    for row in db.rows("SELECT * FROM faces WHERE id = ?", reference):
        if row["checksum"] != _checksum(row["id"], row["person"], row["png"]):
            raise sqlite3.DatabaseError("a reference's checksum is wrong")
        return row
    raise InputError("That reference is no longer there. List the references again.")


def _store(db: Transaction, person_id: str, name: str, access: Access) -> None:
    rules = access.model_dump_json()
    db.change(
        "INSERT INTO {db}.people VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (id) "
        "DO UPDATE SET name = ?2, folded = ?3, access = ?4, checksum = ?5",
        *(person_id, name, name.casefold(), rules, _checksum(person_id, name, rules)),
    )


def _add(db: Transaction, entry: Entry) -> Person:
    name = _next_number(db) if entry.name is None else clean_name(entry.name)
    known = _find(db, name)
    person_id = known[0].id if known else uuid.uuid4().hex
    if not known:
        _store(db, person_id, name, entry.access)
    stored = {row[0] for row in db.rows("SELECT png FROM faces WHERE person = ?", person_id)}
    seen = {decode(png).tobytes() for png in stored}
    fresh = {crop.tobytes(): crop for crop in entry.crops if crop.tobytes() not in seen}
    if len(stored) + len(fresh) > MAX_REFERENCES:
        raise InputError(f"{name} would have over {MAX_REFERENCES} references. Remove some first.")
    for crop in fresh.values():
        reference, png = uuid.uuid4().hex, encode(crop)
        db.change(
            "INSERT INTO {db}.faces VALUES (?, ?, ?, ?, ?)",
            *(reference, person_id, time.time(), _checksum(reference, person_id, png), png),
        )
    return _with_id(db, person_id)


def _next_number(db: Transaction) -> str:
    rows = db.rows("SELECT substr(folded, 8) FROM people WHERE folded GLOB 'person [0-9]*'")
    return f"Person {max((int(row[0]) for row in rows if row[0].isdecimal()), default=0) + 1}"

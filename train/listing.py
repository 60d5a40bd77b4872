"""Which pictures there are, and whose each one is."""

from __future__ import annotations

import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facelatch.models.arrays import Flags, Ints
from facelatch.models.errors import InputError
from facelatch.models.pictures import pictures_under

NOBODY = -1
UNLABELLED = re.compile(r"(^|/)unlabell?ed(/|$)", re.IGNORECASE)
CACD_NAME = re.compile(r"\d{1,3}_(?P<person>\D.*)_\d{4}\.\w+")  # 53_First_Last_0001.jpg


@dataclass(frozen=True, eq=False)
class Pairs:
    rows: Ints  # (pairs, 2)
    same: Flags

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Ints | slice) -> Pairs:
        return Pairs(self.rows[chosen], self.same[chosen])

    def among(self, rows: Flags) -> Pairs:
        return self[np.flatnonzero(rows[self.rows].all(1))]


@dataclass(frozen=True, eq=False)
class Listing:
    root: Path
    names: list[str]  # relative to the root
    people: list[str]
    person: Ints  # each picture's place in `people`, or NOBODY

    @classmethod
    def of(cls, root: Path, names: list[str], owners: Sequence[str] | None = None) -> Listing:
        owners = owners or _owners(names)
        people = sorted(set(owners) - {""})
        numbers = {person: number for number, person in enumerate(people)}
        return cls(root, names, people, np.array([numbers.get(o, NOBODY) for o in owners]))

    def __len__(self) -> int:
        return len(self.names)

    def paths(self, rows: Sequence[int] | Ints | None = None) -> Iterator[Path]:
        return (self.root / self.names[row] for row in (range(len(self)) if rows is None else rows))

    def held_back(self, share: float, family_pattern: str = "") -> Flags:
        """The pictures of about `share` of the people. Folders that match alike stay together."""

        def draw(person: str) -> int:
            family = re.search(family_pattern, person) if family_pattern else None
            name = family[0] if family else person.rpartition("/")[2]
            return zlib.crc32(name.encode(errors="surrogateescape"))

        draws = np.array([draw(person) for person in self.people])
        count = min(max(2, round(share * len(draws))), len(draws) // 2)
        limit = np.sort(draws)[count] if count else -1
        return np.isin(self.person, np.flatnonzero(draws < limit))


def _owners(names: list[str]) -> list[str]:
    """Each picture's folder. If most names have CACD's form, the person in the name."""
    found = (CACD_NAME.fullmatch(name.rpartition("/")[2]) for name in names)
    in_names = [sys.intern(match["person"]) if match else "" for match in found]
    if 2 * in_names.count("") < len(names) and len(set(in_names) - {""}) > 1:
        return in_names
    folders = (sys.intern(name.rpartition("/")[0]) for name in names)
    return ["" if UNLABELLED.search(folder) else folder for folder in folders]


def list_folder(folder: Path) -> Listing:
    paths = pictures_under(folder) if folder.is_dir() else ()
    names = [path.relative_to(folder).as_posix() for path in paths]
    if not names:
        raise InputError(f"{folder} holds no pictures. Give a folder with a folder per person.")
    return Listing.of(folder, names)


def photos_by_person(rows: Ints, person: Ints) -> list[Ints]:
    """The rows of each person who has two or more."""
    rows = rows[person[rows] != NOBODY]
    rows = rows[np.argsort(person[rows], kind="stable")]
    groups = np.split(rows, np.flatnonzero(np.diff(person[rows])) + 1)
    return [group for group in groups if len(group) > 1]

"""Pair lists: LFW's form, or rows of two files and a label."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np

from facelatch.models.arrays import Flags, Ints
from facelatch.models.documents import read_text
from facelatch.models.errors import InputError
from facelatch.models.pictures import SUFFIXES
from facelatch.train.listing import NOBODY, Listing, Pairs, list_folder

MAX_LIST_BYTES = 100_000_000
DEFAULT_FOLDS = 10
FORMS = "Write `name 1 2`, `name 1 other 2` or `a.jpg,b.jpg,same`."
WORDS = {"same": True, "match": True, "different": False, "mismatch": False}
# Papers disagree on whether 1 is a match, so these need a heading or folders to explain them.
FLAGS = {"1": True, "true": True, "yes": True, "0": False, "-1": False, "false": False, "no": False}
DIFFERENT_HEADING, SAME_HEADING = r"diff|mismatch|not.?same|impost", r"same|match|genuine"


@dataclass(frozen=True)
class PairList:
    listing: Listing  # the photos that it names
    pairs: Pairs
    folds: int
    # Otherwise a "person" is a chain of matching pairs, and two chains may be one person.
    names_people: bool


def read_pairs(path: Path, photos: Path) -> PairList:
    finder, rows = _PhotoFinder(photos), dict[str, int]()
    pairs: list[list[int]] = []
    labels: list[str] = []
    header: list[int] = []
    heading = ""
    for number, line in enumerate(read_text(path, MAX_LIST_BYTES).splitlines(), 1):
        fields = _fields(line)
        shape = "".join(map(_kind, fields))
        where = f"{path}, line {number}"
        if not fields or fields[0].startswith("#"):
            continue
        if not pairs and shape in {"0", "00"}:
            header = [int(field) for field in fields]
        elif re.fullmatch("[0a]00|[0a]0[0a]0", shape):
            other = fields[0] if len(fields) == 3 else fields[2]
            wanted = (fields[0], int(fields[1])), (other, int(fields[-1]))
            pairs.append([rows.setdefault(finder.numbered(*w, where), len(rows)) for w in wanted])
            labels.append("same" if other == fields[0] else "different")
        elif re.fullmatch("[0a]{0,2}ff[0a]*", shape):  # a sheet may add numbers and notes
            files = fields[shape.index("f") :][:2]
            pairs.append([rows.setdefault(finder.named(f, where), len(rows)) for f in files])
            labels.append(_label(fields, shape, where))
        elif pairs or shape[1:2] == "0" or "f" in shape:
            raise InputError(f"{where}: {line.strip()[:80]!r} is not a pair. {FORMS}")
        else:
            heading = line.lower()
    if len(pairs) < 2:
        raise InputError(f"{path} lists under two pairs. {FORMS}")
    if len(header) == 2 and (promised := 2 * header[0] * header[1]) != len(pairs):
        raise InputError(
            f"{path} starts by promising {promised} pairs, and lists {len(pairs)}. "
            "Correct or remove that line."
        )
    folds = header[0] if len(header) == 2 and header[0] > 1 else DEFAULT_FOLDS
    return _with_people(
        path, Listing.of(photos, list(rows)), np.array(pairs), labels, heading, folds
    )


class _PhotoFinder:
    def __init__(self, photos: Path) -> None:
        self._photos = photos

    def named(self, file: str, where: str) -> str:
        name = PurePosixPath(file.replace("\\", "/")).as_posix()
        if not (self._photos / name).is_file():
            raise InputError(
                f"{where}: {self._photos} has no {name}. Check the name and the folder."
            )
        return name

    def numbered(self, person: str, number: int, where: str) -> str:
        if (person, number) not in self._numbered:
            raise InputError(
                f"{where}: {self._photos} has no photo {number} of {person}. "
                "Check the name and the folder."
            )
        return self._numbered[person, number]

    @cached_property
    def _numbered(self) -> dict[tuple[str, int], str]:
        listing = list_folder(self._photos)
        return {
            (listing.people[person].rpartition("/")[2], int(number[1])): name
            for name, person in zip(listing.names, listing.person, strict=True)
            if person != NOBODY and (number := re.search(r"(\d+)\.\w+$", name))
        }


def _fields(line: str) -> list[str]:
    """With another separator on the line, a name may hold spaces."""
    separator = re.search(r"[\t,;|]", re.sub('"[^"]*"', "", line))
    delimiter = separator[0] if separator else " "
    cells = next(
        csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), []
    )
    kept = "\t".join(cell.strip().strip("'") for cell in cells).strip("\t")
    # A spreadsheet may write 2 as 2.0.
    return [re.sub(r"^(-?\d+)\.0$", r"\1", cell) for cell in kept.split("\t")] if kept else []


def _kind(field: str) -> str:
    if field.isdecimal() and len(field) < 19:
        return "0"
    return "f" if PurePosixPath(field).suffix.lower() in SUFFIXES else "a"


def _label(fields: list[str], shape: str, where: str) -> str:
    """The field after the files, or else the one before them."""
    at = shape.index("f")
    label, *notes = (field.lower() for field in fields[at + 2 :] or fields[:at][-1:] or [""])
    if not (WORDS | FLAGS).keys().isdisjoint(notes):
        raise InputError(f"{where} has several labels. Keep only the column that says who matches.")
    if label and label not in WORDS | FLAGS:
        raise InputError(f"{where}: {label[:40]!r} is not a label. Write `same` or `different`.")
    return label


def _with_people(
    path: Path, listing: Listing, rows: Ints, labels: list[str], heading: str, folds: int
) -> PairList:
    """Folders say who is who, unless the labels contradict them."""
    first, second = listing.person[rows.T]
    by_folder = first == second if NOBODY not in listing.person else None
    same = _matches(path, labels, heading, by_folder)
    if by_folder is not None and (same == by_folder).all():
        return PairList(listing, Pairs(rows, same), folds, names_people=True)

    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(same.sum()), rows[same].T), shape=(len(listing),) * 2)
    chains = csgraph.connected_components(links, directed=False)[1]
    listing = Listing.of(listing.root, listing.names, [f"chain {chain}" for chain in chains])
    return PairList(listing, Pairs(rows, same), folds, names_people=False)


def _matches(path: Path, labels: list[str], heading: str, by_folder: Flags | None) -> Flags:
    if not any(labels) and by_folder is not None and len(set(by_folder)) == 2:
        return by_folder
    if set(labels) <= set(WORDS):
        return np.array([WORDS[label] for label in labels])
    if not set(labels) <= set(FLAGS):
        raise InputError(f"{path} does not label all pairs alike. Give each `same` or `different`.")
    flags = np.array([FLAGS[label] for label in labels])
    if by_folder is not None and len(set(by_folder)) == 2 and len(set(flags == by_folder)) == 1:
        return by_folder
    if re.search(DIFFERENT_HEADING, heading):
        return ~flags
    if re.search(SAME_HEADING, heading):
        return flags
    raise InputError(
        f"{path} does not say whether 1 means a match. Head that column `same` or `different`."
    )

"""The gallery as one file: a zip of `people.json` and the references as PNG."""

from __future__ import annotations

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, BinaryIO, Literal

import numpy as np
from PIL import Image
from pydantic import Field

from facelatch.device.access import Access, clean_name
from facelatch.device.gallery import MAX_REFERENCES, Entry, Gallery, Person, decode, encode
from facelatch.models.align import CROP_SIZE
from facelatch.models.arrays import Pixels
from facelatch.models.documents import Form, checked
from facelatch.models.errors import InputError

INDEX = "people.json"
MAX_INDEX_BYTES = 20_000_000
MAX_PNG_BYTES = 100_000
MAX_FACES = 50_000
MAX_INDEX_VALUES = 10 * MAX_FACES  # parsed, each takes far more memory than its few bytes


class _Listed(Form):
    name: str
    access: Access
    references: Annotated[list[str], Field(min_length=1, max_length=MAX_REFERENCES)]


class _Index(Form):
    format_version: Literal[1]
    people: Annotated[list[_Listed], Field(fail_fast=True)]


@dataclass(frozen=True)
class _Crops:
    """Kept packed, so that memory follows the size of the file."""

    pngs: list[bytes]

    def __iter__(self) -> Iterator[Pixels]:
        return map(decode, self.pngs)


def export_people(gallery: Gallery, target: Path | BinaryIO) -> int:
    listed = []
    with zipfile.ZipFile(target, "w") as archive:
        for person, pngs in gallery.contents():
            files = [f"faces/{reference}.png" for reference in person.references]
            for file, png in zip(files, pngs, strict=True):
                archive.writestr(file, png)
            listed.append(_Listed(name=person.name, access=person.access, references=files))
        archive.writestr(INDEX, _Index(format_version=1, people=listed).model_dump_json(indent=1))
    return len(listed)


def import_people(gallery: Gallery, source: Path | BinaryIO) -> list[Person]:
    """All or none. Nothing is unpacked to disk."""
    label = source if isinstance(source, Path) else "The file"
    try:
        with zipfile.ZipFile(source) as archive:
            index = _index(archive)
            if sum(len(person.references) for person in index.people) > MAX_FACES:
                raise ValueError(f"it lists over {MAX_FACES:,} references")
            entries = [
                Entry(
                    person.name,
                    _Crops([_png(archive, f) for f in person.references]),
                    person.access,
                )
                for person in index.people
            ]
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, SyntaxError) as error:
        raise _unusable(label, error) from error
    except (zipfile.BadZipFile, zlib.error, Image.DecompressionBombError) as error:
        raise _unusable(label, error) from error
    _refuse_namesakes(gallery, entries)
    return gallery.add(entries)


def _unusable(label: object, error: Exception) -> InputError:
    return InputError(f"{label} cannot be imported ({error}). Give a file from `people export`.")


def _refuse_namesakes(gallery: Gallery, entries: list[Entry]) -> None:
    """Another door's "Person 1" must not inherit the right of this door's."""
    here = {person.name.casefold(): person for person in gallery.people()}
    for entry in entries:
        if person := here.get(clean_name(entry.name or "").casefold()):
            stored = {decode(gallery.png(r)).tobytes() for r in person.references}
            if stored.isdisjoint(crop.tobytes() for crop in entry.crops):
                raise InputError(
                    f"{person.name} is here already, with other pictures, and may be someone else. "
                    "Rename or remove them, then import again. Nothing was imported."
                )


def _index(archive: zipfile.ZipFile) -> _Index:
    for path in map(PureWindowsPath, archive.namelist()):  # which knows both kinds of slash
        if path.anchor or ".." in path.parts:
            raise ValueError(f"{path.as_posix()!r} leads out of it")
    content = _member(archive, INDEX, MAX_INDEX_BYTES)
    if content.count(b",") > MAX_INDEX_VALUES:
        raise ValueError(f"{INDEX!r} is too large")
    return checked(_Index, json.loads(content), INDEX)


def _member(archive: zipfile.ZipFile, name: str, max_bytes: int) -> bytes:
    member = archive.getinfo(name)
    # zipfile can bound only these two while it unpacks.
    bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if member.file_size > max_bytes or not bounded:
        raise ValueError(f"{name!r} is too large")
    with archive.open(member) as file:
        return file.read(max_bytes)


def _png(archive: zipfile.ZipFile, name: str) -> bytes:
    with Image.open(io.BytesIO(_member(archive, name, MAX_PNG_BYTES)), formats=["PNG"]) as image:
        if image.size != (CROP_SIZE, CROP_SIZE):
            raise ValueError(f"{name!r} is not a face crop")
        return encode(np.asarray(image.convert("L")))

"""Pair lists in LFW's form."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from facelatch.models.documents import read_text
from facelatch.models.errors import InputError
from facelatch.train.faces import list_pictures

MAX_LIST_BYTES = 100_000_000
DEFAULT_FOLDS = 10


@dataclass(frozen=True)
class PairList:
    pairs: list[tuple[Path, Path]]
    folds: int = DEFAULT_FOLDS


def read_pairs(path: Path, photos: Path) -> PairList:
    """Lines of `name 1 2` or `name 1 other 2`, after an optional `folds pairs` line."""
    numbered = {
        (photo.parent.name, int(number[0])): photo
        for photo in list_pictures(photos)
        if (number := re.search(r"\d+$", photo.stem))
    }
    pairs: list[tuple[Path, Path]] = []
    header: list[int] = []
    for line_number, line in enumerate(read_text(path, MAX_LIST_BYTES).splitlines(), 1):
        fields = _fields(line)
        shape = "".join("0" if field.isdecimal() else "a" for field in fields)
        if not fields or fields[0].startswith("#"):
            continue
        if not pairs and shape in {"0", "00"}:
            header = [int(field) for field in fields]
        elif re.fullmatch(".00|.0.0", shape):
            other = fields[0] if len(fields) == 3 else fields[2]
            wanted = [(fields[0], int(fields[1])), (other, int(fields[-1]))]
            for name, index in wanted:
                if (name, index) not in numbered:
                    raise InputError(
                        f"{path}, line {line_number}: {photos} has no photo {index} of {name}. "
                        "Check the name and the folder."
                    )
            pairs.append((numbered[wanted[0]], numbered[wanted[1]]))
        elif pairs or (len(fields) > 1 and shape[1] == "0"):  # otherwise, a title
            raise InputError(
                f"{path}, line {line_number}: {line.strip()[:80]!r} is not a pair. "
                "Write `name 1 2` or `name 1 other 2`."
            )
    if len(pairs) < 2:
        raise InputError(f"{path} lists under two pairs. Write `name 1 2` or `name 1 other 2`.")
    if len(header) == 2 and (promised := 2 * header[0] * header[1]) != len(pairs):
        raise InputError(
            f"{path} starts by promising {promised} pairs, and lists {len(pairs)}. "
            "Correct or remove that line."
        )
    return PairList(pairs, header[0] if len(header) == 2 and header[0] > 1 else DEFAULT_FOLDS)


def _fields(line: str) -> list[str]:
    """With another separator on the line, a name may hold spaces."""
    parts = re.split(r"[\t,;|]", line) if re.search(r"[\t,;|]", line) else line.split()
    cells = "\t".join(part.strip().strip("\"'") for part in parts).strip("\t")
    # A spreadsheet may write 2 as 2.0.
    return [re.sub(r"^(\d+)\.0$", r"\1", cell) for cell in cells.split("\t")] if cells else []

"""Enroll, verify and compare."""

from __future__ import annotations

import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from facelatch.commands.door import CameraOption, enroll_from_camera
from facelatch.commands.shared import (
    ERROR,
    NO_MATCH,
    AsJson,
    BundleOption,
    RuntimeOption,
    complain,
    open_verifier,
    print_json,
)
from facelatch.models.errors import InputError


def enroll(
    name: str,
    photos: Annotated[
        list[Path] | None, typer.Argument(help="Leave out to use the camera.")
    ] = None,
    camera: CameraOption = None,
    bundle: BundleOption = None,
    runtime: RuntimeOption = None,
) -> None:
    """Enroll a person who may unlock, or add references to one."""
    verifier = open_verifier(bundle, runtime)
    if not photos:
        enroll_from_camera(verifier, name, camera)
        return
    person = verifier.enroll(name, *photos)
    count = len(person.references)
    print(f"Enrolled {person.name}, with {count} reference{'s' * (count > 1)}.")


def verify(
    files: list[str],
    as_json: AsJson = False,
    bundle: BundleOption = None,
    runtime: RuntimeOption = None,
) -> None:
    """Name the faces in photos. Exits 0 if each shows someone enrolled, 1 if not, 2 on an error."""
    verifier, status = open_verifier(bundle, runtime), 0
    verifier.matcher()  # a broken gallery is one error, and not one for each file
    for file in files:
        try:
            faces = verifier.identify(file)
        except InputError as error:
            complain(error)
            status = ERROR
            if as_json:
                print_json({"file": file, "faces": [], "error": str(error)})
            continue
        if not any(face.name for face in faces):
            status = max(status, NO_MATCH)
        distances = [round(f.distance, 4) if math.isfinite(f.distance) else None for f in faces]
        found = [{**asdict(face), "distance": d} for face, d in zip(faces, distances, strict=True)]
        if as_json:
            print_json({"file": file, "faces": found})
        else:
            names = (
                f"{face['name'] or 'unknown'} (distance {face['distance']:.2f})"
                if face["distance"] is not None
                else "unknown (nobody is enrolled)"
                for face in found
            )
            print(f"{file}: {', '.join(names) or 'no face'}")
    raise typer.Exit(status)


def compare(
    first: Path,
    second: Path,
    as_json: AsJson = False,
    bundle: BundleOption = None,
    runtime: RuntimeOption = None,
) -> None:
    """Say whether two photos show one person. Exits 0 if so, 1 if not, 2 on an error."""
    result = open_verifier(bundle, runtime).compare(first, second)
    if as_json:
        print_json(asdict(result))
    else:
        verdict = "same" if result.same else "different"
        print(f"{verdict}: distance {result.distance:.2f}, threshold {result.threshold:.2f}")
    raise typer.Exit(0 if result.same else NO_MATCH)

"""Look after the gallery."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facelatch.commands.shared import AsJson, print_json, print_table

if TYPE_CHECKING:
    from facelatch.device.gallery import Gallery

app = typer.Typer(rich_markup_mode=None)


def _gallery() -> Gallery:
    from facelatch.device.gallery import Gallery
    from facelatch.device.home import open_home

    return Gallery(open_home())


@app.callback(invoke_without_command=True)
def people(context: typer.Context, as_json: AsJson = False) -> None:
    """List, rename, allow, remove, export and import people."""
    if not context.invoked_subcommand:
        list_people(as_json)


@app.command("list")
def list_people(as_json: AsJson = False) -> None:
    """List everyone who is enrolled."""
    rows = [
        {"name": p.name, **p.access.model_dump(mode="json"), "references": len(p.references)}
        for p in _gallery().people()
    ]
    if as_json:
        print_json(rows)
    elif rows:
        print_table([key.title() for key in rows[0]], [list(row.values()) for row in rows])
    else:
        print("Nobody is enrolled. Try `facelatch enroll NAME PHOTO`.")


@app.command()
def rename(name: str, new_name: str) -> None:
    """Give someone another name."""
    gallery = _gallery()
    print(f"Renamed to {gallery.update(gallery.person(name).id, name=new_name).name}.")


@app.command()
def allow(
    name: str,
    hours: Annotated[str | None, typer.Option(help="Such as 08:00-18:00, or `any`.")] = None,
    until: Annotated[str | None, typer.Option(help="The last day as YYYY-MM-DD, or `any`.")] = None,
) -> None:
    """Let someone unlock. A limit that is not given stays as it was."""
    limits = {"hours": hours, "until": until}
    given = {key: None if value == "any" else value for key, value in limits.items() if value}
    _change_access(name, {"right": "unlock", **given})


@app.command()
def announce(name: str) -> None:
    """Name someone at the door, but never unlock for them."""
    _change_access(name, {"right": "announce"})


def _change_access(name: str, changes: dict[str, str | None]) -> None:
    from facelatch.device.access import Access
    from facelatch.models.documents import checked

    gallery = _gallery()
    person = gallery.person(name)
    access = checked(Access, person.access.model_dump() | changes, person.name)
    print(f"{gallery.update(person.id, access=access).name}: {access.in_words()}.")


@app.command()
def remove(name: str) -> None:
    """Remove someone, with their pictures and visits."""
    gallery = _gallery()
    person = gallery.person(name)
    gallery.remove(person.id)
    print(f"Removed {person.name}.")


@app.command()
def export(file: Path) -> None:
    """Write everyone, with their faces and access, to one file."""
    from facelatch.device.archive import export_people
    from facelatch.models.errors import InputError
    from facelatch.models.files import replacing

    if file.exists():
        raise InputError(f"{file} exists. Choose another name.")
    with replacing(file) as draft:
        count = export_people(_gallery(), draft)
    print(f"Exported {count} to {file}. It holds their faces, so keep it private.")


@app.command("import")
def import_(file: Path) -> None:
    """Add the people from an exported file."""
    from facelatch.device.archive import import_people

    print(f"Imported {len(import_people(_gallery(), file))}.")

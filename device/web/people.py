"""The API for people and their references."""

from __future__ import annotations

import io
import threading
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import BaseModel

from facelatch.device.access import Access
from facelatch.device.archive import export_people, import_people
from facelatch.device.gallery import Person
from facelatch.device.verifier import Verifier
from facelatch.models.documents import Form


async def _upload(request: Request) -> io.BytesIO:
    return io.BytesIO(await request.body())


Upload = Annotated[io.BytesIO, Depends(_upload)]
FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class PeoplePage(BaseModel):
    total: int
    people: list[Person]


class PersonChange(Form):
    name: str | None = None
    access: Access | None = None


def people_routes(verifier: Verifier) -> APIRouter:
    router, gallery = APIRouter(prefix="/api", tags=["people"]), verifier.gallery
    one_upload = threading.Lock()  # a decoded photo takes much of a small board's memory

    @router.get("/people")
    def list_people(
        search: str = "",
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 60,
    ) -> PeoplePage:
        """Those who wait for confirmation come first."""
        found = [p for p in gallery.people() if search.strip().casefold() in p.name.casefold()]
        found.sort(key=lambda person: person.access.right != "unconfirmed")
        return PeoplePage(total=len(found), people=found[offset : offset + limit])

    @router.post("/people", openapi_extra=FILE_BODY)
    def enroll(name: str, photo: Upload) -> Person:
        """The body is a photo. A new person may unlock; a known name gains a reference."""
        with one_upload:
            return verifier.enroll(name, photo)

    @router.get("/people/{person_id}")
    def get_person(person_id: str) -> Person:
        if person := gallery.by_id([person_id]).get(person_id):
            return person
        raise HTTPException(404, "That person is no longer enrolled.")

    @router.patch("/people/{person_id}")
    def change_person(person_id: str, change: PersonChange) -> Person:
        return gallery.update(person_id, change.name, change.access)

    @router.delete("/people/{person_id}", status_code=204)
    def remove_person(person_id: str) -> None:
        """With their pictures and visits."""
        gallery.remove(person_id)

    @router.get("/references/{reference}", response_class=Response)
    def reference_picture(reference: str) -> Response:
        return Response(gallery.png(reference), media_type="image/png")

    @router.delete("/references/{reference}", status_code=204)
    def remove_reference(reference: str) -> None:
        gallery.remove_reference(reference)

    @router.get("/export", response_class=Response)
    def export_everyone() -> Response:
        export_people(gallery, archive := io.BytesIO())
        headers = {"Content-Disposition": 'attachment; filename="facelatch-people.zip"'}
        return Response(archive.getvalue(), headers=headers, media_type="application/zip")

    @router.post("/import", openapi_extra=FILE_BODY)
    def import_everyone(archive: Upload) -> dict[str, int]:
        with one_upload:
            return {"imported": len(import_people(gallery, archive))}

    return router

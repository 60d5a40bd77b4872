"""The API for past visits."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from facelatch.device.access import Access
from facelatch.device.gallery import Entry, Gallery, Person, decode
from facelatch.device.visit_log import LoggedVisit, VisitLog
from facelatch.models.documents import Form
from facelatch.models.errors import InputError

LARGEST_ID = 2**62
VisitId = Annotated[int, Path(ge=1, le=LARGEST_ID)]


@dataclass(frozen=True)
class NamedVisit(LoggedVisit):
    name: str | None


class ThisIs(Form):
    name: str
    may_unlock: bool = False  # counts only for someone new


def visit_routes(gallery: Gallery) -> APIRouter:
    router, log = APIRouter(prefix="/api/visits", tags=["visits"]), VisitLog(gallery.home)

    @router.get("")
    def list_visits(
        before: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
        limit: Annotated[int, Query(ge=1, le=500)] = 30,
    ) -> list[NamedVisit]:
        """Newest first. For the next page, pass the last id as `before`."""
        visits = log.latest(limit, before)
        people = gallery.by_id({visit.person for visit in visits if visit.person})
        named = []
        for visit in visits:
            person = people.get(visit.person or "")
            if not person or visit.reference not in person.references:
                visit = replace(visit, reference=None)
            named.append(NamedVisit(**asdict(visit), name=person.name if person else None))
        return named

    @router.get("/{visit}/snapshot", response_class=Response)
    def snapshot(visit: VisitId) -> Response:
        return Response(log.pictures(visit).snapshot_jpeg, media_type="image/jpeg")

    @router.put("/{visit}/person")
    def this_is(visit: VisitId, who: ThisIs) -> Person:
        """Enroll the visit's face under a new name, or add it to a known one."""
        if not (crop := log.pictures(visit).crop_png):
            raise InputError("That view is too poor to enroll from. Choose a closer, clearer one.")
        access = Access(right="unlock" if who.may_unlock else "announce")
        (person,) = gallery.add([Entry(who.name, [decode(crop)], access)])
        log.attribute(visit, person.id)
        return person

    @router.delete("/{visit}/person", status_code=204)
    def wrong_person(visit: VisitId) -> None:
        """Take the name off the visit. Remove the reference at fault separately."""
        log.attribute(visit, None)

    return router

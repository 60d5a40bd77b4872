"""The live view and the capture button."""

from __future__ import annotations

import asyncio
import base64
import json
import math
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

import cv2
import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response
from starlette.responses import StreamingResponse

from facelatch.device.door.events import Event
from facelatch.device.service import Service, View
from facelatch.models.align import halved

FPS = 8
WIDEST_PX = 800
MAX_VIEWERS = 16
RECHECK_S = 2.0  # how long a stream may outlive its session
MESSAGE_S = 6.0


def view_jpeg(view: View) -> bytes:
    picture = view.frame_bgr
    while picture.shape[1] > WIDEST_PX:
        picture = halved(picture)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()


class LiveFeed:
    """One message serves every viewer, and none is made while nobody watches."""

    def __init__(self, service: Service) -> None:
        self.viewers = 0
        self._service = service
        self._message, self._made_at = b"", -math.inf
        self._last: tuple[float, Event] | None = None
        service.listen("live view", self._hear)

    def message(self) -> bytes:
        if time.monotonic() - self._made_at >= 0.9 / FPS:
            self._made_at = time.monotonic()
            self._message = f"data: {json.dumps(self._state())}\n\n".encode()
        return self._message

    def _hear(self, event: Event) -> None:
        self._last = time.monotonic(), event

    def _state(self) -> dict[str, Any]:
        service, last = self._service, self._last
        event = last[1] if last and time.monotonic() - last[0] < MESSAGE_S else None
        state: dict[str, Any] = {
            "problem": service.camera.problem,
            "prompt": service.door.prompt,
            "armed": service.enroller.armed,
            "confirming": service.enroller.awaiting_confirmation,
            "event": event and {**event.public(), "sentence": event.sentence()},
        }
        if (view := service.view) and not service.camera.problem:
            size = view.frame_bgr.shape[1::-1] * 2
            state["faces"] = [
                {"box": np.divide(b, size).round(4).tolist(), "name": n} for b, n in view.faces
            ]
            state["jpeg"] = base64.b64encode(view_jpeg(view)).decode()
        return state


def live_routes(service: Service, may_watch: Callable[[Request], bool]) -> APIRouter:
    router, feed = APIRouter(prefix="/api", tags=["door"]), LiveFeed(service)

    @router.get("/live", response_class=StreamingResponse)
    async def live(request: Request) -> Response:
        """Server-sent events: the frame as JPEG, its faces as shares of it, and the prompt."""
        if feed.viewers >= MAX_VIEWERS:
            raise HTTPException(429, f"{MAX_VIEWERS} are watching already. Close another tab.")

        async def messages() -> AsyncIterator[bytes]:
            feed.viewers += 1
            try:
                while may_watch(request):
                    for _ in range(int(RECHECK_S * FPS)):
                        yield feed.message()
                        # On a shared beat, so that all viewers are served in one waking.
                        await asyncio.sleep(1 / FPS - time.monotonic() % (1 / FPS))
            finally:
                feed.viewers -= 1

        return StreamingResponse(messages(), media_type="text/event-stream")

    @router.get("/frame", response_class=Response)
    def frame() -> Response:
        if not service.view or service.camera.problem:
            raise HTTPException(503, service.camera.problem or "There is no frame yet.")
        return Response(view_jpeg(service.view), media_type="image/jpeg")

    @router.post("/capture", status_code=202)
    def press() -> None:
        """The capture button: it arms the camera, or confirms who was just captured."""
        service.press()

    return router

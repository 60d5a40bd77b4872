"""Health, for the owner, for a monitor and for Prometheus."""

from __future__ import annotations

from typing import Any, get_args

import prometheus_client as prometheus
from fastapi import APIRouter, Response

from facelatch.device.door.events import Kind
from facelatch.device.service import Service

STALE_FRAME_S = 5.0
GAUGES = {  # health's key: the metric, its help, and the factor to its unit
    "frame_ms": ("frame_seconds", "Recent mean time to process a frame.", 0.001),
    "frame_age_s": ("frame_age_seconds", "Time since the last frame.", 1),
    "temperature_c": ("temperature_celsius", "The board's temperature.", 1),
    "camera_ok": ("camera_up", "Whether the camera sends frames.", 1),
    "people": ("people", "People enrolled.", 1),
}


def health_routes(service: Service) -> APIRouter:
    router, registry = APIRouter(tags=["health"]), prometheus.CollectorRegistry()
    prometheus.ProcessCollector(registry=registry)
    events = prometheus.Counter("facelatch_events", "Events by kind.", ["event"], registry=registry)
    for kind in get_args(Kind):
        events.labels(kind)
    service.listen("metrics", lambda event: events.labels(event.event).inc())
    gauges = {
        key: (prometheus.Gauge(f"facelatch_{name}", words, registry=registry), factor)
        for key, (name, words, factor) in GAUGES.items()
    }

    @router.get("/healthz")
    def healthz(response: Response) -> dict[str, bool]:
        """Open to anyone, so it says only whether the door can see and decide."""
        age_s = service.health()["frame_age_s"]
        blind = age_s is None or age_s >= STALE_FRAME_S or service.problems.get("picture")
        ok = not blind and not service.problems.get("gallery")
        response.status_code = 200 if ok else 503
        return {"ok": ok}

    @router.get("/api/health")
    def health() -> dict[str, Any]:
        matcher = service.matcher()
        return {**service.health(), "people": len(matcher.people) if matcher else None}

    @router.get("/metrics", response_class=Response)
    def metrics() -> Response:
        figures = health()
        for key, (gauge, factor) in gauges.items():
            gauge.set(float("nan") if figures[key] is None else figures[key] * factor)
        return Response(
            prometheus.generate_latest(registry), media_type=prometheus.CONTENT_TYPE_LATEST
        )

    return router

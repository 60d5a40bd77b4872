"""The API for settings and tokens."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter
from pydantic import SecretStr

from facelatch.device.service import Service
from facelatch.device.settings import MqttSettings, Settings, change_settings
from facelatch.device.web.credentials import Credentials
from facelatch.models.documents import Form
from facelatch.models.errors import InputError

# Each takes effect at once. None names a file, a pipeline or a pin: those stay on the device.
EDITABLE = {
    "recognition": {"false_accept_rate"},
    "camera": {"rotation", "mirrored"},
    "door": {"unlock_s", "answer_s"},
    "log": {"keep_days", "stranger_snapshot_days"},
    "mqtt": set(MqttSettings.model_fields),
    "webhook": {"url"},
}
Sections = dict[str, dict[str, str | bool | int | float]]


class NewToken(Form):
    name: str


def _shown(settings: Settings) -> Sections:
    """A secret shows only whether it is set."""
    return {
        section: {
            key: bool(value) if isinstance(value, SecretStr) else value
            for key, value in getattr(settings, section)
            if key in keys
        }
        for section, keys in EDITABLE.items()
    }


def admin_routes(
    service: Service, credentials: Credentials, on_change: Callable[[Settings], None]
) -> APIRouter:
    router, verifier = APIRouter(prefix="/api", tags=["settings"]), service.verifier

    @router.get("/settings")
    def get_settings() -> Sections:
        return _shown(verifier.settings)

    @router.patch("/settings")
    def set_settings(changes: Sections) -> Sections:
        for section, values in changes.items():
            if others := set(values) - EDITABLE.get(section, set()):
                raise InputError(f"{section}.{others.pop()} cannot be set here. Edit config.toml.")
        verifier.settings = change_settings(verifier.home, changes)
        service.recorder.prune()
        on_change(verifier.settings)
        return _shown(verifier.settings)

    @router.get("/tokens")
    def list_tokens() -> list[dict[str, str]]:
        return [{"id": digest, "name": name} for digest, name in credentials.tokens().items()]

    @router.post("/tokens")
    def add_token(token: NewToken) -> dict[str, Any]:
        """The token is shown this once."""
        return {"token": credentials.add_token(token.name)}

    @router.delete("/tokens/{token_id}", status_code=204)
    def revoke_token(token_id: str) -> None:
        credentials.remove_token(token_id)

    return router

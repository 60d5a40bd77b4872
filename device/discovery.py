"""How the door describes itself to Home Assistant."""

from __future__ import annotations

import hashlib
import json
import re
from typing import Any, get_args

from facelatch.device.door.events import Kind
from facelatch.device.settings import MqttSettings

BIRTH_TOPIC = "homeassistant/status"


def door_id(name: str) -> str:
    """Only letters, digits and `_` may reach a topic. A hash keeps other names apart."""
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    if re.fullmatch(r"[A-Za-z0-9]+( [A-Za-z0-9]+)*", name):
        return plain
    return f"{plain}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def base_topic(settings: MqttSettings) -> str:
    return f"facelatch/{door_id(settings.door_name)}"


def discovery(settings: MqttSettings) -> dict[str, str]:
    """Each entity's topic and payload. An empty payload deletes one that the owner turned off."""
    base, node = base_topic(settings), f"facelatch_{door_id(settings.door_name)}"
    entities: dict[tuple[str, str], dict[str, Any] | bool] = {
        ("sensor", "last_person"): {
            "state_topic": f"{base}/last_person",
            "value_template": "{{ value_json.name }}",
            "icon": "mdi:face-recognition",
        },
        ("event", "visit"): {"state_topic": f"{base}/event", "event_types": list(get_args(Kind))},
        ("binary_sensor", "presence"): {
            "state_topic": f"{base}/presence",
            "device_class": "occupancy",
        },
        ("image", "snapshot"): settings.snapshot
        and {"image_topic": f"{base}/snapshot", "content_type": "image/jpeg"},
        ("button", "capture"): settings.capture_button and {"command_topic": f"{base}/capture"},
        ("button", "unlock"): settings.unlock_button and {"command_topic": f"{base}/unlock"},
    }
    shared = {
        "availability_topic": f"{base}/availability",
        "device": {"identifiers": [node], "name": settings.door_name, "model": "facelatch"},
        "origin": {"name": "facelatch"},
    }
    payloads = {}
    for (component, key), own in entities.items():
        named = {"name": key.replace("_", " ").capitalize(), "unique_id": f"{node}_{key}"}
        payload = json.dumps(named | own | shared) if isinstance(own, dict) else ""
        payloads[f"homeassistant/{component}/{node}/{key}/config"] = payload
    return payloads

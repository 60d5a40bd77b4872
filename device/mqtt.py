"""The door on MQTT.

Everything goes at QoS 0 in a clean session, so neither end queues anything for later.
"""

from __future__ import annotations

import json
import logging
import math
import threading
import time
from typing import Any, Literal

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from facelatch.device.discovery import BIRTH_TOPIC, base_topic, discovery
from facelatch.device.door.events import Event
from facelatch.device.recorder import snapshot_jpeg
from facelatch.device.service import Command, Service
from facelatch.device.settings import MqttSettings
from facelatch.models.errors import InputError

KEEPALIVE_S = 5
TICK_S = 0.25
ECHO_EVERY_S = 1.0
FRESH_S = 2.5
BACKLOG_S = 1.0  # a broker that wakes may return our echo before the commands that it held
log = logging.getLogger(__name__)


class MqttBridge:
    def __init__(self, service: Service, settings: MqttSettings) -> None:
        self._service, self._settings, self._base = service, settings, base_topic(settings)
        self._commands: dict[str, Literal["arm", "unlock"]] = {}
        if settings.capture_button:  # it only arms: pressed twice from afar, it must not confirm
            self._commands[f"{self._base}/capture"] = "arm"
        if settings.unlock_button:
            self._commands[f"{self._base}/unlock"] = "unlock"
        self._state = {"availability": "online", "presence": "OFF"}
        self._echo_topic = f"{self._base}/echo"
        self._echo: tuple[bytes, float] | None = None  # the one on its way, and when it left
        self._fresh_at = self._backlog_until = -math.inf
        self._closing = threading.Event()

        self._client = client = paho.Client(CallbackAPIVersion.VERSION2, protocol=paho.MQTTv5)
        client.suppress_exceptions = True  # or one in a callback would end the network thread
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_connect_fail = lambda *_: self._report(
            "the broker does not answer. Check its host."
        )
        client.on_disconnect = lambda *_: self._on_disconnect()
        if settings.username:
            client.username_pw_set(settings.username, settings.password.get_secret_value())
        if settings.tls:
            client.tls_set()
        client.will_set(f"{self._base}/availability", "offline", retain=True)
        client.reconnect_delay_set(1, 8)
        client.connect_async(settings.host, settings.port, KEEPALIVE_S, clean_start=True)
        client.loop_start()
        self._listener = service.listen("MQTT bridge", self._hear, outward=True)
        self._ticker = threading.Thread(target=self._tick, name="mqtt", daemon=True)
        self._ticker.start()

    def close(self) -> None:
        self._service.ignore(self._listener)
        self._closing.set()
        self._ticker.join()
        self._set("availability", "offline")
        self._client.disconnect()
        self._client.loop_stop()
        self._report(None)

    def _on_connect(self, _: Any, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        if reason.is_failure:
            self._report(f"the broker refused ({reason}). Check the user and the password.")
            return
        self._report(None)
        self._echo, self._fresh_at = None, -math.inf
        # With this option the flag shows on a retained command's first, live delivery too.
        options = SubscribeOptions(retainAsPublished=True)
        topics = [BIRTH_TOPIC, self._echo_topic, *self._commands]
        self._client.subscribe([(topic, options) for topic in topics])
        self._send_echo()
        self._introduce()

    def _on_disconnect(self) -> None:
        self._fresh_at = -math.inf
        if not self._closing.is_set() and not self._service.problems.get("mqtt"):
            self._report("the broker was lost. Check that it runs, and speaks MQTT 5.")

    def _introduce(self) -> None:
        for topic, payload in discovery(self._settings).items():
            self._client.publish(topic, payload, retain=True)
        for key, value in list(self._state.items()):
            self._set(key, value)

    def _on_message(self, _: Any, __: Any, message: paho.MQTTMessage) -> None:
        if message.topic == BIRTH_TOPIC and message.payload == b"online":
            self._introduce()
        elif message.topic == self._echo_topic and self._echo and message.payload == self._echo[0]:
            if not self._is_fresh():  # a new connection too: a long stall ends the old one
                self._backlog_until = time.monotonic() + BACKLOG_S
            self._fresh_at, self._echo = self._echo[1], None
        elif message.topic in self._commands and message.payload == b"PRESS":
            if message.retain or not self._is_fresh() or time.monotonic() < self._backlog_until:
                log.warning("A retained or stale MQTT command was ignored.")
            else:
                self._service.command(Command(self._commands[message.topic]))

    def _is_fresh(self) -> bool:
        """A command has no date. But if our own echo came back lately, nothing is stuck."""
        return time.monotonic() - self._fresh_at <= FRESH_S

    def _send_echo(self) -> None:
        now = time.monotonic()
        self._echo = repr(now).encode(), now
        self._client.publish(self._echo_topic, self._echo[0])

    def _tick(self) -> None:
        while not self._closing.wait(TICK_S):
            presence = "ON" if self._service.door.visits.open else "OFF"
            if presence != self._state["presence"]:
                self._set("presence", presence)
            echo = self._echo
            if time.monotonic() - (echo[1] + FRESH_S if echo else self._fresh_at) >= ECHO_EVERY_S:
                self._send_echo()

    def _hear(self, event: Event) -> None:
        if event.event == "unlock" and not self._is_fresh():
            # It would wait in the socket, and open a smart lock at some later time.
            raise InputError(f"an unlock was not sent, because {self._echo_topic} is silent.")
        payload = {"event_type": event.event, **event.public()}
        if event.event in ("recognised", "unknown", "enrolled"):
            self._set("last_person", json.dumps({"name": event.name or "Stranger"}))
            if self._settings.snapshot and event.sighting:  # retained, it would stay on the broker
                self._client.publish(f"{self._base}/snapshot", snapshot_jpeg(event.sighting))
        self._client.publish(f"{self._base}/event", json.dumps(payload))

    def _set(self, key: str, value: str) -> None:
        self._state[key] = value
        # A name is not retained, so that removing a person leaves none on the broker.
        self._client.publish(f"{self._base}/{key}", value, retain=key != "last_person")

    def _report(self, problem: str | None) -> None:
        self._service.report("mqtt", problem and f"MQTT: {problem}")

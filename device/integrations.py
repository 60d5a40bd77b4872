"""Keep MQTT and the webhook in step with the settings."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial

from facelatch.device.service import Service
from facelatch.device.settings import MqttSettings, Settings, WebhookSettings
from facelatch.device.webhook import post


class Integrations:
    def __init__(self, service: Service) -> None:
        self._service, self._changing = service, threading.Lock()
        self._running: dict[str, tuple[object, Callable[[], None] | None]] = {}
        self.apply(service.verifier.settings)

    def apply(self, settings: Settings) -> None:
        wanted = {
            "mqtt": (settings.mqtt, partial(self._start_mqtt, settings.mqtt)),
            "webhook": (settings.webhook, partial(self._start_webhook, settings.webhook)),
        }
        with self._changing:
            for name, (section, start) in wanted.items():
                old_section, stop = self._running.get(name, (None, None))
                if section != old_section:
                    if stop:
                        stop()
                    self._running[name] = section, start()

    def close(self) -> None:
        self.apply(Settings())

    def _start_mqtt(self, settings: MqttSettings) -> Callable[[], None] | None:
        if not settings.host:
            return None
        from facelatch.device.mqtt import MqttBridge

        return MqttBridge(self._service, settings).close

    def _start_webhook(self, settings: WebhookSettings) -> Callable[[], None] | None:
        if not (url := settings.url.get_secret_value()):
            return None
        listener = self._service.listen("webhook", partial(post, url), outward=True)
        return partial(self._service.ignore, listener)

"""What `config.toml` may say, and the defaults."""

from __future__ import annotations

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr, model_validator

from facelatch.device.home import locked
from facelatch.models.bundle import Format, Runtime
from facelatch.models.documents import Form, checked, read_text, read_values
from facelatch.models.files import replacing

CONFIG_FILE = "config.toml"
Share = Annotated[float, Field(ge=0, le=1)]
Gpio = Annotated[int, Field(ge=2, le=27)] | Literal["none"]  # BCM numbers, on a Jetson too
Board = Literal["auto", "pi", "jetson", "mock", "none"]


class RecognitionSettings(Form):
    false_accept_rate: float = Field(default=0.001, ge=1e-7, le=0.1)
    bundle: Path | None = None
    runtime: Runtime | Format = "auto"
    threads: int = Field(default=1, ge=1, le=64)


class CameraSettings(Form):
    source: SecretStr = SecretStr("auto")  # a stream's address may hold a password
    size: tuple[Annotated[int, Field(ge=64, le=4096)], Annotated[int, Field(ge=64, le=4096)]] = (
        640,
        480,
    )
    rotation: Literal[0, 90, 180, 270] = 0
    mirrored: bool = False
    region: tuple[Share, Share, Share, Share] = (0, 0, 1, 1)

    @model_validator(mode="after")
    def _region_has_room(self) -> CameraSettings:
        left, top, right, bottom = self.region
        if min(right - left, bottom - top) < 0.05:
            raise ValueError(
                "region is [left, top, right, bottom], and needs 0.05 or more each way"
            )
        return self


class DoorSettings(Form):
    unlock_s: float = Field(default=3, ge=0.1, le=30)
    visit_gap_s: float = Field(default=2.5, ge=1, le=600)
    answer_s: float = Field(default=1, ge=0.5, le=3)
    passive_model: Path | None = None
    trust_clock: bool = False


class PinSettings(Form):
    board: Board = "auto"
    # No default: on the other kind of board, a guess would hold the door open.
    relay_active: Literal["high", "low"] | None = None
    relay: Gpio = 17
    button: Gpio = 27
    status_led: Gpio = 22
    left_led: Gpio = 23
    right_led: Gpio = 24
    buzzer: Gpio = 25

    @model_validator(mode="after")
    def _one_use_each(self) -> PinSettings:
        numbers = [value for _, value in self if isinstance(value, int)]
        if twice := [number for number in numbers if numbers.count(number) > 1]:
            raise ValueError(f'GPIO {twice[0]} has two uses; move one, or set it to "none"')
        return self


class LogSettings(Form):
    keep_days: float = Field(default=90, ge=0, le=3650)
    stranger_snapshot_days: float = Field(default=7, ge=0, le=3650)
    max_megabytes: float = Field(default=200, ge=0.1, le=100_000)


class WebSettings(Form):
    listen: str = "127.0.0.1:8421"  # or "off"
    certificate: Path | None = None
    key: Path | None = None
    hosts: tuple[str, ...] = ()  # further names that the page may be reached by

    @property
    def address(self) -> tuple[str, int] | None:
        host, _, port = self.listen.rpartition(":")
        return None if self.listen == "off" else (str(ip_address(host.strip("[]"))), int(port))

    @model_validator(mode="after")
    def _usable(self) -> WebSettings:
        try:
            if self.address and not 0 <= self.address[1] < 2**16:
                raise ValueError
        except ValueError:
            raise ValueError(
                'listen is an address and port such as "0.0.0.0:8421", or "off"'
            ) from None
        if bool(self.certificate) != bool(self.key):
            raise ValueError("give both certificate and key, or neither")
        return self


class MqttSettings(Form):
    host: str = Field(default="", pattern=r"^[\w.:-]*$", max_length=253)  # empty turns MQTT off
    port: int = Field(default=1883, ge=1, lt=2**16)
    tls: bool = False
    username: str = Field(default="", max_length=256)
    password: SecretStr = SecretStr("")
    door_name: str = Field(default="Front door", min_length=1, max_length=64)
    snapshot: bool = False
    capture_button: bool = False
    unlock_button: bool = False


class WebhookSettings(Form):
    url: SecretStr = SecretStr("")  # Home Assistant's hold their secret in the path

    @model_validator(mode="after")
    def _is_http(self) -> WebhookSettings:
        if not re.fullmatch(r"(https?://[!-~]+)?", self.url.get_secret_value()):
            raise ValueError("url must start with http:// or https://, and have no spaces")
        return self


class Settings(Form):
    recognition: RecognitionSettings = RecognitionSettings()
    camera: CameraSettings = CameraSettings()
    door: DoorSettings = DoorSettings()
    pins: PinSettings = PinSettings()
    log: LogSettings = LogSettings()
    web: WebSettings = WebSettings()
    mqtt: MqttSettings = MqttSettings()
    webhook: WebhookSettings = WebhookSettings()


def read_settings(home: Path) -> Settings:
    path = home / CONFIG_FILE
    return checked(Settings, read_values(path), path) if path.exists() else Settings()


def change_settings(home: Path, changes: dict[str, dict[str, Any]]) -> Settings:
    """Keeps the file's comments and order, and writes nothing unless the result is valid."""
    import tomlkit

    path = home / CONFIG_FILE
    with locked(home):
        read_settings(home)
        document = tomlkit.loads(read_text(path) if path.exists() else "")
        for section, values in changes.items():
            document.setdefault(section, tomlkit.table()).update(values)
        settings = checked(Settings, document.unwrap(), "Not saved")
        if changes:
            with replacing(path) as draft:
                draft.write_text(tomlkit.dumps(document), encoding="utf-8")
    return settings

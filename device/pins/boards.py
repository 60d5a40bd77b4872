"""The seam between GPIO libraries and everything else. Pins have BCM numbers on every board."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, Protocol

from facelatch.models.errors import InputError
from facelatch.models.providers import board_model

BOUNCE_S = 0.03  # how long a level must hold; much more would swallow a quick press

Switch = Callable[[bool], None]


class Board(Protocol):
    def output(self, pin: int, active_high: bool = True) -> Switch:
        """Claims the pin at its idle level."""

    def button(self, pin: int, pressed: Callable[[], None]) -> None:
        """The button is wired to ground."""

    def close(self) -> None: ...


def this_board() -> str:
    model = board_model()
    return "pi" if "Raspberry Pi" in model else "jetson" if "NVIDIA" in model else "none"


def open_board(name: str) -> Board:
    try:
        return JetsonBoard() if name == "jetson" else GpiozeroBoard(mock=name == "mock")
    except Exception as error:  # Jetson.GPIO raises a bare Exception on a board it does not know
        library = "Jetson.GPIO" if name == "jetson" else "apt's python3-lgpio"
        raise InputError(
            f"The pins cannot be opened ({error}). Install {library}, and join the `gpio` group."
        ) from error


class GpiozeroBoard:
    def __init__(self, mock: bool) -> None:
        from gpiozero.pins.mock import MockFactory

        self.factory = MockFactory() if mock else _lgpio_factory()
        self._devices: list[Any] = []

    def output(self, pin: int, active_high: bool = True) -> Switch:
        from gpiozero import OutputDevice

        device = OutputDevice(pin, active_high=active_high, pin_factory=self.factory)
        self._devices.append(device)
        return lambda on: device.on() if on else device.off()

    def button(self, pin: int, pressed: Callable[[], None]) -> None:
        from gpiozero import Button

        device = Button(pin, bounce_time=BOUNCE_S, pin_factory=self.factory)
        device.when_pressed = lambda: pressed()
        self._devices.append(device)

    def close(self) -> None:
        for device in self._devices:
            device.close()
        self.factory.close()


def _lgpio_factory() -> Any:
    """Chosen by name, because gpiozero only warns as it falls back to drivers that cannot work."""
    import lgpio
    from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin

    class Pin(LGPIOPin):  # type: ignore[misc]
        def output_with_state(self, state: bool) -> None:
            # gpiozero claims an output low and only then sets it, which pulses an active-low relay.
            lgpio.gpio_claim_output(self.factory._handle, self._number, int(state))

    factory = LGPIOFactory()
    factory.pin_class = Pin
    return factory


class JetsonBoard:
    def __init__(self) -> None:
        from Jetson import GPIO

        self._gpio = GPIO
        GPIO.setmode(GPIO.BCM)

    def output(self, pin: int, active_high: bool = True) -> Switch:
        self._gpio.setup(pin, self._gpio.OUT, initial=int(not active_high))
        return lambda on: self._gpio.output(pin, int(on == active_high))

    def button(self, pin: int, pressed: Callable[[], None]) -> None:
        def on_edge(_: int) -> None:
            # `bouncetime` only spaces edges out. A release bounces too, and must not be a press.
            time.sleep(BOUNCE_S)
            if not self._gpio.input(pin):
                pressed()

        self._gpio.setup(pin, self._gpio.IN)  # it cannot pull up, so the wiring has a resistor
        self._gpio.add_event_detect(pin, self._gpio.FALLING, on_edge, int(BOUNCE_S * 2000))

    def close(self) -> None:
        self._gpio.cleanup()

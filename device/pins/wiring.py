"""Everything that is wired to the board, opened and closed together."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from facelatch.device.door.events import Event
from facelatch.device.pins.boards import Board, open_board, this_board
from facelatch.device.pins.relay import Relay
from facelatch.device.pins.signals import OUTPUTS, Signals
from facelatch.device.settings import PinSettings
from facelatch.models.errors import InputError

log = logging.getLogger(__name__)


def board_name(pins: PinSettings) -> str:
    return this_board() if pins.board == "auto" else pins.board


def open_relay(pins: PinSettings, home: Path) -> Relay | None:
    board = board_name(pins)
    active = pins.relay_active or ("high" if board == "mock" else None)
    if board == "none" or pins.relay == "none":
        return None
    if not active:
        log.warning(
            'No relay is driven until config.toml sets pins.relay_active to "high" or "low".'
        )
        return None
    return Relay(board, pins.relay, active, home)


class Wiring:
    def __init__(self, pins: PinSettings, home: Path, pressed: Callable[[], None]) -> None:
        self.board: Board | None = None
        with ExitStack() as opened:
            self.relay = open_relay(pins, home)
            if self.relay:
                opened.callback(self.relay.close)
            switches = {}
            if (name := board_name(pins)) != "none":
                self.board = board = opened.enter_context(closing(open_board(name)))
                numbers = {output: getattr(pins, output) for output in OUTPUTS}
                try:
                    switches = {o: board.output(pin) for o, pin in numbers.items() if pin != "none"}
                    if pins.button != "none":
                        board.button(pins.button, pressed)
                except Exception as error:  # each GPIO library has its own
                    raise InputError(
                        f"A pin cannot be claimed ({error}). Stop what uses it, or change [pins]."
                    ) from error
            self._signals = opened.enter_context(closing(Signals(switches)))
            self.close = opened.pop_all().close

    def act_on(self, event: Event, unlock_s: float) -> None:
        if event.event == "unlock" and self.relay:
            self.relay.pulse(unlock_s)
        self._signals.show(event)

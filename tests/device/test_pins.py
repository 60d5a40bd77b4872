import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from facelatch.device.pins.boards import open_board
from facelatch.device.pins.relay import Relay
from facelatch.device.pins.wiring import open_relay
from facelatch.device.settings import PinSettings
from facelatch.models.errors import InputError
from support.processes import eventually, facelatch, running

BOARDS = Path(__file__).parents[1] / "support" / "boards"
DOOR = """
import pathlib, sys, time
from facelatch.device.pins.relay import Relay
Relay(sys.argv[1], 17, sys.argv[2], pathlib.Path()).pulse(float(sys.argv[3]))
time.sleep(99)
"""
every_relay = pytest.mark.parametrize(
    ("board", "active"),
    [(board, active) for board in ("pi", "jetson") for active in ("high", "low")],
)


@pytest.fixture
def changes(tmp_path, monkeypatch):
    """Whether the relay was on, at each change of the pin's level."""
    log = tmp_path / "levels"
    log.touch()
    monkeypatch.setenv("PYTHONPATH", str(BOARDS))
    monkeypatch.setenv("PIN_LEVELS", str(log))

    def read(active):
        on = [level == {"high": "1", "low": "0"}[active] for level in log.read_text().split()]
        return [now for before, now in zip([None, *on], on, strict=False) if now != before]

    return read


@every_relay
def test_the_relay_is_on_only_during_its_pulse(changes, home, board, active):
    relay = Relay(board, 17, active, home)
    assert changes(active) == [False]
    relay.pulse(0.1)
    eventually(lambda: changes(active) == [False, True, False])
    relay.pulse(30)
    eventually(lambda: relay.active)
    relay.close()
    assert changes(active) == [False, True, False, True, False]


@every_relay
@pytest.mark.parametrize(
    ("fate", "pulse_s"), [(signal.SIGKILL, 30), (signal.SIGABRT, 30), (signal.SIGSTOP, 1)]
)
def test_a_dead_or_hung_door_cannot_hold_the_relay(changes, board, active, fate, pulse_s):
    with running(
        sys.executable, "-c", DOOR, board, active, pulse_s, stderr=subprocess.DEVNULL
    ) as door:
        eventually(lambda: True in changes(active))
        door.send_signal(fate)
        eventually(lambda: changes(active) == [False, True, False], 10)


def test_a_killed_keeper_is_replaced_and_the_pin_idled(changes, home):
    relay = Relay("pi", 17, "low", home)
    relay.pulse(30)
    eventually(lambda: relay.active)
    os.kill(relay._keeper.pid, signal.SIGKILL)
    eventually(lambda: changes("low") == [False, True, False], 10)
    relay.close()


def test_more_commands_never_lengthen_a_pulse(changes, home):
    relay = Relay("pi", 17, "high", home)
    relay.pulse(0.5)
    while len(changes("high")) < 3:
        relay.pulse(0.5)
        time.sleep(0.05)
    relay.close()
    assert relay.pulses <= 2


def test_lock_idles_the_pin(changes, home):
    (home / "config.toml").write_text('[pins]\nboard = "pi"\nrelay_active = "low"')
    facelatch("lock")
    assert changes("low") == [False]


def test_no_relay_is_driven_on_a_guessed_polarity(changes, home):
    assert open_relay(PinSettings(board="pi"), home) is None
    assert changes("high") == []


def test_missing_gpio_libraries_are_an_error_not_a_fallback(home):
    with pytest.raises(InputError, match="python3-lgpio"):
        Relay("pi", 17, "high", home)


def test_a_jetson_s_button_ignores_the_bounce_of_a_release(monkeypatch):
    monkeypatch.syspath_prepend(BOARDS)
    from Jetson import GPIO

    presses = []
    open_board("jetson").button(27, lambda: presses.append(GPIO.levels[27]))
    for GPIO.levels[27] in (0, 1):
        GPIO.callbacks[27, GPIO.FALLING](27)
    assert presses == [0]

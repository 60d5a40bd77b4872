"""Stands in for lgpio 0.2.2 under the real gpiozero. Like a Pi, it keeps a level until told."""

import os

SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = 32, 64, 128
RISING_EDGE, FALLING_EDGE, BOTH_EDGES = 1, 2, 3
_outputs = {}


def _note(level):
    with open(os.environ["PIN_LEVELS"], "a") as file:  # noqa: PTH123
        print(level, file=file)


def gpiochip_open(gpiochip):
    return 1


def gpiochip_close(handle):
    pass


def gpio_claim_input(handle, gpio, lFlags=0):
    _outputs.pop(gpio, None)


def gpio_claim_output(handle, gpio, level=0, lFlags=0):
    _outputs[gpio] = int(level)
    _note(int(level))


def gpio_get_mode(handle, gpio):
    return 2 * (gpio in _outputs)


def gpio_read(handle, gpio):
    return _outputs[gpio]


def gpio_write(handle, gpio, level):
    gpio_claim_output(handle, gpio, level)


def _be_a_pi_4():
    from gpiozero.pins.local import LocalPiFactory

    LocalPiFactory._get_revision = lambda _: 0xC03111


_be_a_pi_4()

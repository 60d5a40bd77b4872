"""Stands in for Jetson.GPIO 2.1, with the checks that its gpio.py makes."""

import os

BOARD, BCM, OUT, IN, RISING, FALLING = 10, 11, 0, 1, 31, 32
mode, directions, levels, callbacks = None, {}, {}, {}


def setmode(new_mode):
    global mode
    mode = new_mode


def setup(channels, direction, initial=None):
    """It takes no `pull_up_down` here, because the real one ignores it."""
    if mode != BCM:
        raise RuntimeError("Please set pin numbering mode")
    directions[channels] = direction
    if direction == OUT:
        output(channels, initial or 0)


def output(channels, values):
    if directions.get(channels) != OUT:
        raise RuntimeError("The GPIO channel has not been set up as an OUTPUT")
    with open(os.environ["PIN_LEVELS"], "a") as file:  # noqa: PTH123
        print(values, file=file)


def input(channel):
    return levels[channel]


def add_event_detect(channel, edge, callback=None, bouncetime=None, polltime=0.2):
    if directions.get(channel) != IN:
        raise RuntimeError("You must setup() the GPIO channel as an input first")
    if type(bouncetime) is not int:
        raise TypeError("bouncetime must be an integer")
    callbacks[channel, edge] = callback


def cleanup(channel=None):
    directions.clear()

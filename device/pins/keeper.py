"""The small process that owns the relay's pin.

A Pi keeps an output's level after its process dies, and a thread stops with the interpreter.
A process of its own ends each pulse on time, and idles the pin, whatever befalls the door's.
It reads a pulse's length in seconds on each line, and writes `on` or `off` at each change.
"""

from __future__ import annotations

import os
import select
import signal
import sys
import time
from contextlib import closing

from facelatch.device.pins.boards import Switch, open_board

LONGEST_PULSE_S = 30.0
COMMANDS, REPORTS = 0, 1


def keep(switch: Switch) -> None:
    def set_to(on: bool) -> None:
        switch(on)
        os.write(REPORTS, b"on\n" if on else b"off\n")

    try:
        set_to(False)
        ends_at = None
        while True:
            wait_s = None if ends_at is None else max(ends_at - time.monotonic(), 0)
            if wait_s == 0 or not select.select([COMMANDS], [], [], wait_s)[0]:
                ends_at = None
                set_to(False)
            elif not (lengths := os.read(COMMANDS, 4096).split()):
                return  # the door's process is gone
            elif ends_at is None:  # a second command never lengthens a pulse
                ends_at = time.monotonic() + min(LONGEST_PULSE_S, float(lengths[0]))
                set_to(True)
    finally:
        switch(False)


def main(board_name: str, pin: str, active: str) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGABRT):
        signal.signal(number, lambda *_: sys.exit())
    try:
        with closing(open_board(board_name)) as board:
            keep(board.output(int(pin), active == "high"))
    except BrokenPipeError:
        pass
    except Exception as error:  # each GPIO library has its own
        print(" ".join(str(error).split()))


if __name__ == "__main__":
    main(*sys.argv[1:])

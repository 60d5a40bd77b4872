"""The agent's command line, which only the workstation and the units call."""

from __future__ import annotations

import fcntl
import os
import signal
import sys
from pathlib import Path

from . import first_boot, places
from .install import install, roll_back, survey, uninstall
from .shell import Failure, say
from .switch import undo_unfinished

LOCK = Path("/run/facelatch-agent.lock")


def main() -> None:
    # Once begun, a change is finished or undone, whether or not anyone is still connected.
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    os.umask(0o022)
    os.environ["PATH"] = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
    action, parcel = sys.argv[1], Path(sys.argv[0]).absolute().parent
    try:
        if action == "survey":
            survey(parcel)
        else:
            _change(action, parcel)
    except (Failure, OSError) as failure:
        say(str(failure))
        sys.exit(1)


def _change(action: str, parcel: Path) -> None:
    LOCK.touch(mode=0o600)
    with LOCK.open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if action == "recover":  # the service is being started by a switch in progress
                return
            raise Failure("Another update is still under way. Try again in a minute.") from None
        undo_unfinished()
        places.ROOT.mkdir(parents=True, exist_ok=True)
        {
            "recover": lambda: None,
            "install": lambda: install(parcel),
            "rollback": roll_back,
            "uninstall": lambda: uninstall(purge=False),
            "purge": lambda: uninstall(purge=True),
            "schedule": lambda: first_boot.schedule(parcel),
            "first-boot": first_boot.carry_out,
        }[action]()

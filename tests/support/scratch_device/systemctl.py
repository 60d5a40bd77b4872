#!/usr/bin/python3
"""Stands in for systemctl: it starts and stops the door as its real unit file says."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

RUNTIME, PID, NOTIFY = Path("/run/facelatch"), Path("/run/door.pid"), Path("/run/notify")


def launch(unit, key):
    user, words = pwd.getpwnam(unit["User"]), unit[key].lstrip("-+").split()
    identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    with Path("/run/journal.txt").open("a") as journal:
        return subprocess.Popen(
            words,
            env={"PATH": os.defpath, "NOTIFY_SOCKET": NOTIFY, "RUNTIME_DIRECTORY": RUNTIME},
            cwd=unit["WorkingDirectory"],
            umask=int(unit["UMask"], 8),
            stdin=subprocess.DEVNULL,
            stdout=journal,
            stderr=journal,
            start_new_session=True,
            **({} if "+" in unit[key][:2] else identity),
        )


def stop(unit):
    if PID.exists():
        pid = int(PID.read_text())
        with suppress(ProcessLookupError, FileNotFoundError):
            os.kill(pid, signal.SIGTERM)
            while " Z " not in Path(f"/proc/{pid}/stat").read_text():
                time.sleep(0.05)
        PID.unlink()
        assert launch(unit, "ExecStopPost").wait() == 0
    shutil.rmtree(RUNTIME, ignore_errors=True)


def start(unit):
    RUNTIME.mkdir()
    shutil.chown(RUNTIME, unit["User"])
    assert launch(unit, "ExecStartPre").wait() == 0
    NOTIFY.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind(str(NOTIFY))
        NOTIFY.chmod(0o666)
        notify.settimeout(0.1)
        door = launch(unit, "ExecStart")
        PID.write_text(str(door.pid))
        while door.poll() is None:
            with suppress(TimeoutError):
                if set(notify.recv(99).split()) >= {b"READY=1", b"WATCHDOG=1"}:
                    return
    sys.exit("Job for facelatch.service failed.")


if sys.argv[-1] == "facelatch.service" and sys.argv[1] in ("restart", "disable"):
    lines = Path("/etc/systemd/system/facelatch.service").read_text().splitlines()
    settings = dict(line.split("=", 1) for line in lines if "=" in line)
    stop(settings)
    if sys.argv[1] == "restart":
        start(settings)

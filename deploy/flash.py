"""What the workstation asks of a device over SSH."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from facelatch.deploy.agent import places
from facelatch.deploy.parcel import Parcel
from facelatch.deploy.ssh import Remote
from facelatch.models.errors import InputError

UPLOAD = '"$HOME"/.facelatch-upload'
PYTHON = "/usr/bin/python3 -I"


def flash(remote: Remote, parcel: Parcel, dry_run: bool) -> None:
    agent, plan = f"{PYTHON} {UPLOAD}/{places.AGENT.name}", parcel.plan
    remote.output(f"rm -rf {UPLOAD}")
    try:
        remote.send(UPLOAD, parcel.head())
        found = json.loads(remote.output(f"{agent} survey").splitlines()[-1])  # after any greeting
        body = parcel.body(found["lacking"])
        megabytes = sum(map(len, body.values())) / 1e6
        size = f"{len(body)} of {len(parcel.objects)} files ({megabytes:.1f} MB)"
        print(f"{remote.host}: a {found['board']} with {_release(found['current'])}")
        if dry_run:
            needs = found["packages"] + ["the Python packages"] * (not found["environment_ready"])
            keys = [f"{section}.{key}" for section, keys in plan.settings.items() for key in keys]
            print(f"Would send {size}, and run release {plan.release}")
            print(f"Would install {', '.join(needs) or 'no packages'}")
            print(f"Would set {', '.join(keys) or 'no settings'}")
            return
        print(f"Sending {size}", flush=True)
        remote.send(UPLOAD, body)
        remote.show_as_root(f"{agent} install")
    finally:
        with suppress(InputError):
            if remote.is_connected:
                remote.output(f"rm -rf {UPLOAD}")


def _release(name: str | None) -> str:
    return f"release {name}" if name else "no facelatch yet"


def manage(remote: Remote, action: str) -> None:
    """Have the installed agent do `action`."""
    _require_installed(remote)
    remote.show_as_root(f"{PYTHON} {places.AGENT} {action}")


def remote_doctor(remote: Remote, as_json: bool) -> int:
    _require_installed(remote)
    return remote.show(f"{places.COMMAND} doctor" + " --json" * as_json)


def remote_status(remote: Remote) -> dict[str, Any]:
    """Empty if the door is not running. systemd removes the file when the service stops."""
    last_line = remote.output(f"cat {places.STATUS} 2>/dev/null || echo {{}}").splitlines()[-1]
    return dict(json.loads(last_line))


def _require_installed(remote: Remote) -> None:
    remote.output(f"[ -f {places.AGENT} ] || ! echo 'facelatch is not installed. Flash it first.'")

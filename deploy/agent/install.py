"""Install, roll back and uninstall."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

from . import board, places, releases
from .releases import Plan
from .shell import Failure, point, put, run, say, target_of
from .switch import status, switch_to, systemctl

DOES_NOT_WORK = "The new release does not work on this device."
SERVICE_MODULES = (
    "facelatch.main, facelatch.device.doctor, facelatch.device.mqtt, facelatch.device.web.server, "
    "ai_edge_litert.interpreter, gpiozero, pi_heif"
)
UNTOUCHED = "The door runs as it did before."


def survey(parcel: Path) -> None:
    """What an install would do. It needs no root, and changes nothing."""
    plan, kind, current = Plan.read(parcel), board.detect(), target_of(places.CURRENT)
    findings = {
        "board": kind.name,
        "current": current and current.name,
        "packages": board.missing_packages(kind),
        "environment_ready": board.Environment(kind, plan.requirements).is_ready,
        "lacking": releases.lacking(plan, parcel),
    }
    say(json.dumps(findings))


def install(parcel: Path) -> None:
    plan, kind = Plan.read(parcel), board.detect()
    settings_before = places.CONFIG.read_bytes() if places.CONFIG.exists() else None

    def undo_settings() -> None:
        if settings_before is not None and put(places.CONFIG, settings_before, 0o600):
            shutil.chown(places.CONFIG, places.USER, places.USER)

    try:
        try:
            changed = _stage(plan, kind, parcel)
            setup_code = _provision(plan, kind)
        except (Failure, OSError) as failure:
            undo_settings()
            raise Failure(f"{failure}\n{UNTOUCHED}" if status() else str(failure)) from None
        changed |= places.CONFIG.read_bytes() != settings_before
        is_running = (
            target_of(places.CURRENT) == plan.folder and status().get("release") == plan.release
        )
        if not places.AGENT.exists():  # the unit calls it, but an update keeps the proven one
            put(places.AGENT, (parcel / places.AGENT.name).read_bytes())
        if changed or not is_running:
            switch_to(plan.folder, undo_settings)
        else:
            say("Nothing differs")
        put(places.AGENT, (parcel / places.AGENT.name).read_bytes())
        put(places.COMMAND, (plan.folder / places.COMMAND.name).read_bytes(), 0o755)
    finally:
        releases.prune()
    _say_what_next(setup_code)


def _stage(plan: Plan, kind: board.Board, parcel: Path) -> bool:
    changed = releases.stage(plan, parcel)
    board.prepare_system(kind)
    environment = board.Environment(kind, plan.requirements)
    if not environment.is_ready:
        environment.build()
    if target_of(link := plan.folder / "environment") != environment.path:
        point(link, environment.path)
        changed = True
    if changed:  # the service cannot write bytecode, so root imports all that it will use
        imports = (
            f"import sys; sys.path[0] = {str(plan.folder / 'app')!r}; import {SERVICE_MODULES}"
        )
        run(link / "bin/python", "-c", imports, advice=DOES_NOT_WORK)
    return changed


def _provision(plan: Plan, kind: board.Board) -> str | None:
    """The new release applies the settings and answers known questions, as the service's user."""
    say(f"Trying release {plan.release} on known faces")
    request = {
        "defaults": {
            "web": {"listen": "0.0.0.0:8421"},
            "recognition": {"runtime": "onnx" if kind.gpu else "auto"},
        },
        "settings": plan.settings,
        "setup_code": plan.setup_code,
    }
    command = (plan.folder / "run", "provision", plan.folder / "answers.json")
    return (
        run(*command, advice=DOES_NOT_WORK, given=json.dumps(request), user=places.USER).strip()
        or None
    )


def _say_what_next(setup_code: str | None) -> None:
    report = status()
    say(f"The door is running release {report.get('release')} on {report.get('provider')}.")
    for problem in report.get("problems", []):
        say(f"But: {problem}")
    if not report.get("relay"):
        say("No relay is driven. Once it is wired, flash again with --relay high or --relay low.")
    if report.get("page"):
        say(
            f"Open {report['page']}"
            + (f" and enter the set-up code {setup_code}" if setup_code else "")
        )
    if report.get("certificate"):
        say(f"Its certificate's SHA-256 is {report['certificate']}")


def roll_back() -> None:
    previous = target_of(places.PREVIOUS)
    if not previous:
        raise Failure("There is no earlier release on this device. Flash the one that you want.")
    switch_to(previous)
    say(f"The door is running release {previous.name}.")


def uninstall(purge: bool) -> None:
    unit = places.UNITS / places.SERVICE
    if unit.exists():
        systemctl("disable", "--now", places.SERVICE)
        unit.unlink()
        systemctl("daemon-reload")
    places.COMMAND.unlink(missing_ok=True)
    for folder in [places.ROOT, places.CACHE, *[places.HOME] * purge]:
        if folder.exists():
            shutil.rmtree(folder)
    if purge:
        run(
            "sh",
            "-c",
            f"! id {places.USER} || userdel {places.USER}",
            advice="Remove the user by hand.",
        )
    say(
        "Uninstalled, with everyone's faces."
        if purge
        else f"Uninstalled. {places.HOME} keeps the gallery."
    )

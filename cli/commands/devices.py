"""A device's life: flash, look after, roll back, uninstall."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facelatch.commands.door import CameraOption
from facelatch.commands.shared import (
    ERROR,
    AsJson,
    BundleOption,
    complain,
    open_verifier,
    print_json,
    print_table,
)
from facelatch.models.errors import InputError

if TYPE_CHECKING:
    from facelatch.deploy.ssh import Remote

UNWELL = 1
Hosts = Annotated[list[str], typer.Argument(help="As you would give them to ssh.")]
Host = Annotated[str | None, typer.Argument(help="As you would give it to ssh. By default, here.")]
SshConfig = Annotated[Path | None, typer.Option(help="An ssh config file, in place of your own.")]


def flash(
    hosts: Annotated[
        list[str] | None, typer.Argument(help="As you would give them to ssh.")
    ] = None,
    boot_partition: Annotated[
        Path | None, typer.Option(help="Prepare a card that Raspberry Pi Imager has just written.")
    ] = None,
    relay: Annotated[
        str | None, typer.Option(help="The level that turns the relay on: high or low.")
    ] = None,
    camera: CameraOption = None,
    bundle: BundleOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change.")] = False,
    ssh_config: SshConfig = None,
) -> None:
    """Install or update the door on a Raspberry Pi or Jetson."""
    from facelatch.deploy.card import prepare_card
    from facelatch.deploy.flash import flash
    from facelatch.deploy.parcel import make_parcel
    from facelatch.device import demo
    from facelatch.device.settings import Settings
    from facelatch.device.web.credentials import new_setup_code
    from facelatch.models.bundle import Bundle
    from facelatch.models.documents import checked

    if bool(hosts) == bool(boot_partition):
        raise InputError("Give either user@host or --boot-partition.")
    settings: dict[str, dict[str, Any]] = {}
    if relay:
        settings["pins"] = {"relay_active": relay}
    if camera:
        settings["camera"] = {"source": camera}
    checked(Settings, settings, "The options")
    photos = [demo.PHOTOS / file for file in demo.RESIDENTS.values()]
    code = new_setup_code() if boot_partition else None
    parcel = make_parcel(Bundle(bundle), photos, settings, code)
    if not boot_partition:
        _on_each(hosts or [], ssh_config, lambda remote: flash(remote, parcel, dry_run))
        return
    changed = ", ".join(prepare_card(boot_partition, parcel, dry_run))
    print(f"{'Would write' if dry_run else 'Wrote'} {changed} in {boot_partition}.")
    if not dry_run:
        if not relay:
            print("No relay is driven. Once it is wired, flash again with --relay high or low.")
        print("Eject the card and boot the Pi on a network. It installs itself.")
        print(f"Then open https://HOSTNAME.local:8421/ and enter the set-up code {code}")


def rollback(hosts: Hosts, ssh_config: SshConfig = None) -> None:
    """Go back to the previous release. People and settings stay."""
    from facelatch.deploy.flash import manage

    _on_each(hosts, ssh_config, lambda remote: manage(remote, "rollback"))


def uninstall(
    hosts: Hosts,
    purge: Annotated[bool, typer.Option("--purge", help="Delete people and settings too.")] = False,
    ssh_config: SshConfig = None,
) -> None:
    """Remove the door from a device. The gallery stays, unless you purge it."""
    from facelatch.deploy.flash import manage

    _on_each(hosts, ssh_config, lambda remote: manage(remote, "purge" if purge else "uninstall"))


def status(host: Host = None, as_json: AsJson = False, ssh_config: SshConfig = None) -> None:
    """Show how a running door is. Exits 1 if it is not running, or has a problem."""
    if host:
        from facelatch.deploy.flash import remote_status
        from facelatch.deploy.ssh import connect

        with connect(host, ssh_config) as remote:
            health = remote_status(remote)
    else:
        from facelatch.device.control import ask
        from facelatch.device.home import open_home

        health = next(ask(open_home(), {"ask": "health"}), {})
    if as_json:
        print_json({"running": bool(health), **health})
    elif not health:
        print("The door is not running. `facelatch doctor` may say why.")
    else:
        rows = [
            ("Release", health["release"]),
            ("Model", f"{health['model']}, {health['format']} on {health['provider']}"),
            ("Camera", "sending frames" if health["camera_ok"] else "no frames"),
            ("Frame time", f"{health['frame_ms']} ms"),
            (
                "Temperature",
                f"{health['temperature_c']} °C" if health["temperature_c"] else "unknown",
            ),
            ("Page", health.get("page")),
            *(("Problem", problem) for problem in health["problems"]),
        ]
        print_table([host or "This door", ""], [row for row in rows if row[1]])
    raise typer.Exit(0 if health and not health["problems"] else UNWELL)


def doctor(
    host: Host = None,
    as_json: AsJson = False,
    bundle: BundleOption = None,
    ssh_config: SshConfig = None,
) -> None:
    """Check the camera, pins, permissions, runtime and clock. Exits 1 if any check fails."""
    if host:
        from facelatch.deploy.flash import remote_doctor
        from facelatch.deploy.ssh import connect

        with connect(host, ssh_config) as remote:
            raise typer.Exit(remote_doctor(remote, as_json))
    from facelatch.device.doctor import examine

    findings = list(examine(lambda: open_verifier(bundle, None)))
    if as_json:
        print_json([asdict(finding) for finding in findings])
    else:
        rows = [(f.check, "ok" if f.ok else "FAILED", f.detail) for f in findings]
        print_table(["Check", "Result", ""], rows)
    raise typer.Exit(0 if all(finding.ok for finding in findings) else UNWELL)


def provision(answers: Path, bundle: BundleOption = None) -> None:
    """For the installer: apply the settings on standard input, and try the known answers."""
    from facelatch.deploy.answers import check_answers
    from facelatch.device.home import open_home
    from facelatch.device.settings import CONFIG_FILE, change_settings
    from facelatch.device.web.credentials import Credentials
    from facelatch.models.bundle import Bundle
    from facelatch.models.reader import FaceReader

    home, request = open_home(), json.load(sys.stdin)
    if not (home / CONFIG_FILE).exists():
        change_settings(home, request["defaults"])
    settings = change_settings(home, request["settings"])
    check_answers(FaceReader(Bundle(bundle), settings.recognition.runtime), answers)
    code = Credentials(home).setup_code(request["setup_code"])
    # A card's owner has the code already, and there this would go to the journal.
    if code and not request["setup_code"]:
        print(code)


def _on_each(hosts: list[str], ssh_config: Path | None, work: Callable[[Remote], None]) -> None:
    """One host's failure does not stop the rest."""
    from facelatch.deploy.ssh import connect

    failed = False
    for host in hosts:
        try:
            with connect(host, ssh_config) as remote:
                work(remote)
        except InputError as error:
            complain(error)
            failed = True
    raise typer.Exit(ERROR if failed else 0)

"""Prepare the boot partition of a card that Raspberry Pi Imager has just written.

Only files in that folder are touched, and the owner's own settings in them are kept.
"""

from __future__ import annotations

import io
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from facelatch.deploy.agent import first_boot, places
from facelatch.deploy.parcel import FILES, Parcel
from facelatch.models.documents import read_text
from facelatch.models.errors import InputError
from facelatch.models.files import replacing

FOLDER = "facelatch"
# It avoids the text `/boot/`, which Pi OS rewrites in firstrun.sh before running it.
HOOK = (
    f"(cd /boot; cd firmware 2>/dev/null; [ ! -d {FOLDER} ] || "
    f"python3 {FOLDER}/{places.AGENT.name} schedule)"
)
CLOUD_HOOK = f"{HOOK} && systemctl daemon-reload && systemctl start --no-block {first_boot.SERVICE}"
RUN_SCRIPT = (
    "systemd.run=/boot/firstrun.sh systemd.run_success_action=reboot "
    "systemd.unit=kernel-command-line.target"
)
# Pi OS looks for these two lines, and puts the partition's real place into them.
BARE_SCRIPT = """#!/bin/bash
rm -f /boot/firstrun.sh
sed -i 's| systemd.run.*||g' /boot/cmdline.txt
exit 0
"""


def prepare_card(boot: Path, parcel: Parcel, dry_run: bool) -> list[str]:
    """Returns the names of what changes."""
    if not (boot / "cmdline.txt").is_file() or not (boot / "config.txt").is_file():
        raise InputError(
            f"{boot} is not a Raspberry Pi's boot partition. "
            "Give the folder where `bootfs` is mounted, which holds cmdline.txt and config.txt."
        )
    hooks = _hooks(boot)
    if not dry_run:
        files = parcel.head() | parcel.body(parcel.objects)
        files[first_boot.SERVICE] = (FILES / first_boot.SERVICE).read_bytes()
        shutil.rmtree(boot / FOLDER, ignore_errors=True)
        (boot / FOLDER / places.OBJECTS).mkdir(parents=True)
        # The hooks go last, so a card that fills up still boots as Imager left it.
        whole = {f"{FOLDER}/{name}": content for name, content in files.items()}
        for name, content in (whole | {n: text.encode() for n, text in hooks.items()}).items():
            with replacing(boot / name) as draft:
                draft.write_bytes(content)
                with suppress(PermissionError):  # FAT has no modes, and runs any file
                    draft.chmod(0o700)
    return [f"{FOLDER}/", *hooks]


def _hooks(boot: Path) -> dict[str, str]:
    """The files on the card say which method applies. The release's name does not."""
    hooks, cmdline = {}, read_text(boot / "cmdline.txt").strip()
    if (boot / "user-data").exists():
        hooks["user-data"] = _merged_user_data(boot / "user-data")
        if not (boot / "meta-data").exists():
            hooks["meta-data"] = f"instance-id: facelatch-{uuid.uuid4().hex[:12]}\n"
    has_script = (boot / "firstrun.sh").exists()
    if not has_script and not hooks and (boot / "rpi-preseed.toml").exists():
        raise InputError(
            f"{boot} is set up by rpi-preseed, which facelatch cannot add to. "
            "Boot the Pi, then run `facelatch flash user@host`."
        )
    if has_script or not hooks:
        script = read_text(boot / "firstrun.sh") if has_script else BARE_SCRIPT
        first, *rest = (line for line in script.split("\n") if line != HOOK)
        hooks["firstrun.sh"] = "\n".join([first, HOOK, *rest])  # on top: the script ends in exit
        if "systemd.run=" not in cmdline:
            hooks["cmdline.txt"] = f"{cmdline} {RUN_SCRIPT}\n"
    return hooks


def _merged_user_data(path: Path) -> str:
    text, yaml = read_text(path), YAML()
    yaml.preserve_quotes, yaml.width = True, 10_000
    advice = "Write the card again with Imager, or flash over SSH."
    if text.strip() and not text.lstrip().startswith("#cloud-config"):
        raise InputError(f"{path} is not #cloud-config. {advice}")
    try:
        # The image's own file is all comments, which would load as nothing, and be lost.
        document = yaml.load(text) or yaml.load(f"{text.strip() or '#cloud-config'}\nruncmd:\n")
        commands = document.get("runcmd") or []
        if CLOUD_HOOK not in commands:
            commands.insert(0, CLOUD_HOOK)  # first, since the owner's may reboot or fail
        document["runcmd"] = commands
    except (YAMLError, AttributeError, TypeError, RecursionError):
        # The error's own words could quote a password.
        raise InputError(f"{path} is not valid cloud-config. {advice}") from None
    yaml.dump(document, merged := io.StringIO())
    body = merged.getvalue().lstrip()
    return body if body.startswith("#cloud-config") else f"#cloud-config\n{body}"

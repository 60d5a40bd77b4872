"""Install from the SD card's boot partition."""

from __future__ import annotations

import shutil
from pathlib import Path

from . import places
from .install import install
from .shell import point, put
from .switch import systemctl

SERVICE = "facelatch-first-boot.service"
PARCEL = Path("/var/lib/facelatch-first-boot")


def schedule(card_parcel: Path) -> None:
    """Imager's first boot has no network, so this only leaves the work to a unit."""
    PARCEL.mkdir(mode=0o700, exist_ok=True)
    shutil.copytree(card_parcel, PARCEL, dirs_exist_ok=True)
    PARCEL.chmod(0o700)
    put(places.UNITS / SERVICE, (PARCEL / SERVICE).read_bytes())
    point(places.UNITS / "multi-user.target.wants" / SERVICE, places.UNITS / SERVICE)
    shutil.rmtree(card_parcel)  # any computer can read that partition, and this holds the code


def carry_out() -> None:
    """On a failure the unit tries again, at this boot and the next."""
    install(PARCEL)
    systemctl("disable", SERVICE)
    (places.UNITS / SERVICE).unlink()
    shutil.rmtree(PARCEL)

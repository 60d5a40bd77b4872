"""Where things are on the device."""

from pathlib import Path

USER = "facelatch"
SERVICE = "facelatch.service"

ROOT = Path("/opt/facelatch")
RELEASES = ROOT / "releases"
ENVIRONMENTS = ROOT / "environments"
CURRENT = ROOT / "current"
PREVIOUS = ROOT / "previous"
FALLBACK = ROOT / "fallback"  # there only while a new release has yet to prove itself
AGENT = ROOT / "agent.pyz"

HOME = Path("/var/lib/facelatch")
CONFIG = HOME / "config.toml"
CACHE = Path("/var/cache/facelatch")
STATUS = Path("/run/facelatch/status.json")
UNITS = Path("/etc/systemd/system")
COMMAND = Path("/usr/local/bin/facelatch")

# In a parcel, which is the folder that the workstation sends.
PLAN = "plan.json"
OBJECTS = "objects"

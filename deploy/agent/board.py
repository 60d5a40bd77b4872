"""What each board needs: system packages, a user, and a Python environment."""

from __future__ import annotations

import grp
import hashlib
import platform
import pwd
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import places
from .shell import Failure, put, run, say

MODEL_FILE = Path("/proc/device-tree/model")
JETSON_INDEX = "https://pypi.jetson-ai-lab.io/jp6/cu126"
DEVICE_GROUPS = ("video", "gpio", "render")
ONLINE = "Check that the device is online and has 1 GB free."


@dataclass(frozen=True)
class Board:
    name: str
    apt: tuple[str, ...] = ()
    pip: tuple[str, ...] = ()
    # Picamera2 and lgpio come from apt, and only work with the numpy that apt built them for.
    uses_system_python: bool = False
    gpu: bool = False


PI = Board("Raspberry Pi", ("python3-picamera2", "python3-lgpio"), uses_system_python=True)
JETSON = Board(
    "Jetson",
    ("gstreamer1.0-tools", "gstreamer1.0-plugins-base", "gstreamer1.0-plugins-good"),
    # The GPU's wheel needs numpy 1.
    ("Jetson.GPIO", "numpy<2", "flatbuffers", "packaging", "protobuf"),
    gpu=True,
)
OTHER = Board("Linux computer")


def detect() -> Board:
    if platform.machine() not in ("aarch64", "x86_64") or sys.maxsize < 2**32:
        raise Failure("This is a 32-bit system. Write the card again with a 64-bit one.")
    if not (3, 10) <= sys.version_info[:2] <= (3, 13):
        raise Failure(
            f"The device has Python {platform.python_version()}, and 3.10 to 3.13 are supported. "
            "Use Raspberry Pi OS Bookworm or Trixie, or JetPack 6."
        )
    model = MODEL_FILE.read_text(errors="replace") if MODEL_FILE.exists() else ""
    return PI if "Raspberry Pi" in model else JETSON if "NVIDIA" in model else OTHER


def missing_packages(board: Board) -> list[str]:
    def is_installed(package: str) -> bool:
        query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
        return subprocess.run(query, capture_output=True).stdout == b"installed"

    return [package for package in ("python3-venv", *board.apt) if not is_installed(package)]


def prepare_system(board: Board) -> None:
    if packages := missing_packages(board):
        say(f"Installing {', '.join(packages)}")
        apt = ("apt-get", "--yes", "--option=DPkg::Lock::Timeout=600")
        run(*apt, "update", advice=ONLINE)
        run(*apt, "install", "--no-install-recommends", *packages, advice=ONLINE)
    advice = "The service's user could not be set up."
    if places.USER not in (user.pw_name for user in pwd.getpwall()):
        options = ("--system", "--user-group", "--shell=/usr/sbin/nologin")
        run("useradd", *options, "--home-dir", places.HOME, places.USER, advice=advice)
    for group in grp.getgrall():
        if group.gr_name in DEVICE_GROUPS and places.USER not in group.gr_mem:
            run("usermod", "--append", "--groups", group.gr_name, places.USER, advice=advice)
    for folder in (places.HOME, places.CACHE):
        folder.mkdir(mode=0o700, exist_ok=True)
        shutil.chown(folder, places.USER, places.USER)


class Environment:
    """Named by what it holds, so releases share it and an update never alters one in use."""

    def __init__(self, board: Board, requirements: list[str]) -> None:
        self._board, self._requirements = board, [*requirements, *board.pip]
        if board.gpu and "onnxruntime" in requirements:  # the GPU's build takes its place
            self._requirements.remove("onnxruntime")
        if board.uses_system_python and not missing_packages(board):
            query = "import numpy; print(numpy.__version__)"
            version = run(sys.executable, "-Ic", query, advice="Reinstall python3-numpy.")
            self._requirements.append(f"numpy=={version.strip()}")
        contents = repr((sys.version_info[:2], board.name, sorted(self._requirements)))
        self.path = places.ENVIRONMENTS / hashlib.sha256(contents.encode()).hexdigest()[:12]

    @property
    def is_ready(self) -> bool:
        return (self.path / "ready").exists()

    def build(self) -> None:
        say("Installing the Python packages. This takes a few minutes, once")
        shared = ["--system-site-packages"] * self._board.uses_system_python
        run(sys.executable, "-m", "venv", "--clear", *shared, self.path, advice=ONLINE)
        pip = (
            self.path / "bin/python",
            "-m",
            "pip",
            "install",
            "--no-cache-dir",
            "--prefer-binary",
            "--no-compile",  # bytecode for everything would take 40 MB, and little of it is used
        )
        run(*pip, *self._requirements, advice=ONLINE)
        if self._board.gpu:
            run(*pip, "--no-deps", "--index-url", JETSON_INDEX, "onnxruntime-gpu", advice=ONLINE)
        run(*pip[:3], "uninstall", "--yes", "pip", advice=ONLINE)  # this one is never changed again
        run("sync", advice="The disk could not be written.")
        put(self.path / "ready", b"")

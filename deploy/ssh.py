"""Reach a device through the owner's own `ssh`, with their config and host-key checks."""

from __future__ import annotations

import io
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facelatch.models.errors import InputError

SSH_ITSELF_FAILED = 255


class Remote:
    def __init__(self, host: str, ssh: list[str]) -> None:
        self.host, self._ssh = host, ssh

    @property
    def is_connected(self) -> bool:
        return self.control("check")

    def control(self, request: str) -> bool:
        command = [*self._ssh, "-O", request, "--", self.host]
        return subprocess.run(command, capture_output=True).returncode == 0

    def output(self, script: str, given: bytes = b"") -> str:
        done = subprocess.run(self._command(script), input=given, stdout=subprocess.PIPE)
        words = done.stdout.decode(errors="replace")
        if done.returncode:
            raise self._failure(done.returncode, words.strip())
        return words

    def show(self, script: str) -> int:
        """With the owner's terminal, if there is one, where `sudo` can ask for its password."""
        sys.stdout.flush()
        terminal = sys.stdin.isatty()
        command = self._command(script, *["-t", "-o", "LogLevel=ERROR"] * terminal)
        status = subprocess.run(command, stdin=None if terminal else subprocess.DEVNULL).returncode
        if status == SSH_ITSELF_FAILED:
            raise self._failure(status, "")
        return status

    def show_as_root(self, command: str) -> None:
        if status := self.show(f'[ "$(id -u)" = 0 ] && exec {command}; exec sudo {command}'):
            raise self._failure(status, "")

    def send(self, folder: str, files: dict[str, bytes]) -> None:
        with tarfile.open(
            fileobj=(packed := io.BytesIO()), mode="w:gz", compresslevel=1
        ) as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        self.output(f"umask 077 && mkdir -p {folder} && tar -xzmf - -C {folder}", packed.getvalue())

    def _command(self, script: str, *options: str) -> list[str]:
        return [*self._ssh, *options, "--", self.host, shlex.join(["sh", "-c", script])]

    def _failure(self, status: int, words: str) -> InputError:
        if status == SSH_ITSELF_FAILED:
            words = f"the connection failed. Check that `ssh {self.host}` works, then try again."
        return InputError(f"{self.host}: {words or 'that failed, for the reason above.'}")


@contextmanager
def connect(host: str, config: Path | None = None) -> Iterator[Remote]:
    """All commands share one connection, so a password is asked for once."""
    if not shutil.which("ssh"):
        raise InputError("There is no `ssh` here. Install the OpenSSH client.")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        options = ["ControlMaster=auto", "ControlPersist=120", f"ControlPath={folder}/ssh"]
        options += ["ServerAliveInterval=10", "ConnectTimeout=20"]
        ssh = ["ssh", *(["-F", str(config)] if config else []), *(f"-o{o}" for o in options)]
        remote = Remote(host, ssh)
        try:
            yield remote
        finally:
            remote.control("exit")

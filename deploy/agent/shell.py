"""Run commands, write files and talk to an owner who may have been cut off."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from pathlib import Path


class Failure(Exception):
    """The message names the cause and the next step."""


def say(words: str) -> None:
    with suppress(OSError):
        os.write(1, f"{words}\n".encode())


def run(*command: str | Path, advice: str, given: str = "", user: str | None = None) -> str:
    """Output is captured, so that a lost connection cannot break the command's pipes."""
    words = [*(["runuser", "-u", user, "--"] if user else []), *map(str, command)]
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    try:
        done = subprocess.run(
            words, input=given, capture_output=True, text=True, env=environment, cwd="/"
        )
    except OSError as error:
        raise Failure(f"{words[0]}: {error.strerror}. {advice}") from None
    if done.returncode:
        last_lines = (done.stderr.strip() or done.stdout.strip()).splitlines()[-3:]
        raise Failure("\n".join([*last_lines, advice]))
    return done.stdout


def put(path: Path, content: bytes, mode: int = 0o644) -> bool:
    """Writes the file whole or not at all. Returns whether it had to."""
    if path.is_file() and path.read_bytes() == content:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    with draft.open("wb") as file:
        draft.chmod(mode)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    return True


def point(link: Path, target: Path) -> None:
    """In one step, and only after all that the link leads to is on the disk."""
    draft = link.with_name(f".{link.name}.new")
    draft.unlink(missing_ok=True)
    link.parent.mkdir(parents=True, exist_ok=True)
    draft.symlink_to(target)
    os.sync()
    draft.replace(link)
    os.sync()


def target_of(link: Path) -> Path | None:
    return link.resolve() if link.exists() else None

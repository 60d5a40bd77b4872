"""Reach the running door from another process, through a private socket in its home."""

from __future__ import annotations

import json
import os
import select
import socket
import socketserver
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facelatch.device.service import Service

SOCKET = "door.sock"
MAX_LINE_BYTES = 4096
ANSWER_S = 60.0  # above the longest capture


@contextmanager
def _address(home: Path) -> Iterator[str]:
    """A socket's path may have only about 100 bytes, and a home's may be longer."""
    folder = os.open(home, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET}" if sys.platform == "linux" else str(home / SOCKET)
    finally:
        os.close(folder)


def ask(home: Path, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The door's answers, one by one. There are none if no door is running."""
    with socket.socket(socket.AF_UNIX) as connection, _address(home) as address:
        connection.settimeout(ANSWER_S)
        with suppress(FileNotFoundError, ConnectionError, TimeoutError):
            connection.connect(address)
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile() as lines:
                yield from map(json.loads, lines)


@contextmanager
def answering(service: Service) -> Iterator[None]:
    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            with suppress(ValueError, KeyError, TypeError, OSError):
                request = json.loads(self.rfile.readline(MAX_LINE_BYTES))
                if request["ask"] == "health":
                    self.answer(service.health())
                elif request["ask"] == "enroll":
                    self.enroll(str(request["name"]))

        def answer(self, values: dict[str, Any]) -> None:
            self.wfile.write(json.dumps(values).encode() + b"\n")

        def enroll(self, name: str) -> None:
            def is_waiting() -> bool:
                return not select.select([self.connection], [], [], 0)[0]

            for event in service.enroll_from_camera(name, is_waiting):
                self.answer({**event.public(), "sentence": event.sentence()})

    path = service.verifier.home / SOCKET
    with (
        _address(service.verifier.home) as address,
        socketserver.ThreadingUnixStreamServer(address, Handler, bind_and_activate=False) as server,
    ):
        server.daemon_threads = True
        try:
            path.unlink(missing_ok=True)  # the service holds the lock, so this is a dead door's
            server.server_bind()
            path.chmod(0o600)
        except OSError as error:  # a full or read-only disk is no reason to keep anyone out
            service.report(
                "control",
                f"{path} cannot be made: {error.strerror}. Check the disk, then restart the door.",
            )
            yield
            return
        server.server_activate()
        threading.Thread(
            target=server.serve_forever, args=[0.1], name="control", daemon=True
        ).start()
        try:
            yield
        finally:
            server.shutdown()
            with suppress(OSError):
                path.unlink()

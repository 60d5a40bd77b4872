"""Serve the page on a thread beside the frame loop."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable
from ipaddress import ip_address

import uvicorn

from facelatch.device.service import Service
from facelatch.device.settings import Settings, WebSettings
from facelatch.device.web.app import make_app
from facelatch.device.web.certificate import fingerprint, own_certificate
from facelatch.device.web.guard import own_names
from facelatch.models.errors import InputError

MAX_CONNECTIONS = 200


class WebServer:
    """Plain HTTP on loopback, and TLS anywhere else."""

    def __init__(
        self, service: Service, web: WebSettings, on_change: Callable[[Settings], None]
    ) -> None:
        assert web.address
        home, host = service.verifier.home, ip_address(web.address[0])
        certificate, key = (
            path and home / path.expanduser() for path in (web.certificate, web.key)
        )
        if not certificate and not host.is_loopback:
            certificate = own_certificate(home, [*own_names(), *web.hosts])
        config = uvicorn.Config(
            make_app(service, on_change),
            ssl_certfile=certificate,
            ssl_keyfile=key,
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,  # or a guesser could claim a new address for each try
            server_header=False,
            lifespan="off",
            ws="none",
            limit_concurrency=MAX_CONNECTIONS,
        )
        try:
            config.load()
            family = socket.AF_INET6 if host.version == 6 else socket.AF_INET
            listening = socket.create_server(web.address, family=family)
        except OSError as error:
            raise InputError(
                f"The page cannot be served on {web.listen} ({error}). Check [web] in config.toml."
            ) from error
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        shown = f"[{host}]" if host.version == 6 else host
        if host.is_unspecified:
            shown = f"{own_names()[1]}.local"
        self.url = f"{'https' if certificate else 'http'}://{shown}:{listening.getsockname()[1]}/"
        service.facts.update(
            page=self.url, certificate=fingerprint(certificate) if certificate else None
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=[[listening]], name="web", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._server.should_exit = True
        for connection in list(self._server.server_state.connections):  # a live view never ends
            connection.loop.call_soon_threadsafe(connection.transport.abort)
        self._thread.join(5)

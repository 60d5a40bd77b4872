"""A running door with its page."""

from contextlib import closing, contextmanager

import httpx

from facelatch.device.integrations import Integrations
from facelatch.device.settings import WebSettings
from facelatch.device.web.credentials import Credentials
from facelatch.device.web.server import WebServer
from support.doorway import live_door

PASSWORD = "correct horse"


@contextmanager
def served(verifier, **web):
    settings = WebSettings(**{"listen": "127.0.0.1:0", **web})
    with (
        live_door(verifier) as service,
        closing(Integrations(service)) as integrations,
        closing(WebServer(service, settings, integrations.apply)) as server,
    ):
        service.url = server.url
        yield service


def client_for(service, **options):
    return httpx.Client(base_url=service.url, trust_env=False, timeout=30, **options)


def set_up(client, home):
    form = {"code": Credentials(home).setup_code().lower(), "password": PASSWORD}
    response = client.post("/signin", data=form)
    assert response.status_code == 303
    return response


@contextmanager
def chromium():
    import os

    from selenium import webdriver

    from support.processes import program

    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync" + " no-sandbox" * (os.geteuid() == 0)
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as browser:
        yield browser

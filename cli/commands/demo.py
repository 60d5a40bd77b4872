"""The door on built-in footage."""

from __future__ import annotations

import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facelatch.commands.door import event_printer, stop_on_signals
from facelatch.commands.shared import AsJson, BundleOption, RuntimeOption, open_verifier

if TYPE_CHECKING:
    from facelatch.device import Verifier


def demo(
    page: Annotated[
        bool | None, typer.Option(help="Go on in the browser. By default, only in a terminal.")
    ] = None,
    picture: Annotated[Path, typer.Option(help="Where to save the result.")] = Path(
        "facelatch-demo.png"
    ),
    as_json: AsJson = False,
    bundle: BundleOption = None,
    runtime: RuntimeOption = None,
) -> None:
    """Show the door on built-in footage. It needs no camera, and leaves your gallery alone."""
    from facelatch.device import demo

    out = sys.stderr if as_json else sys.stdout
    with tempfile.TemporaryDirectory() as home:
        verifier = open_verifier(bundle, runtime, Path(home))
        demo.enroll_residents(verifier)
        print(f"Enrolled {', '.join(demo.RESIDENTS)} from one photo each.", file=out)
        print("The visitors are other photos, so none can turn its head to unlock.", file=out)
        picture.write_bytes(demo.play(verifier, event_printer(as_json)))
        print(f"The result is in {picture}.", file=out, flush=True)
        if sys.stdout.isatty() and not as_json if page is None else page:
            _show_page(verifier)


def _show_page(verifier: Verifier) -> None:
    import threading
    import webbrowser

    from facelatch.device import demo
    from facelatch.device.cameras.live import LiveCamera
    from facelatch.device.integrations import Integrations
    from facelatch.device.service import Service
    from facelatch.device.settings import PinSettings, WebSettings
    from facelatch.device.web.credentials import Credentials
    from facelatch.device.web.server import WebServer

    camera, any_port = (
        LiveCamera(demo.looped_in_real_time, "The demo"),
        WebSettings(listen="127.0.0.1:0"),
    )
    with (
        closing(Service(verifier, camera, PinSettings(board="none"))) as service,
        closing(Integrations(service)) as integrations,
        closing(WebServer(service, any_port, integrations.apply)) as server,
    ):
        stop_on_signals(service)
        url = f"{server.url}?code={Credentials(verifier.home).setup_code()}"
        print(f"Open {url} and press Capture while a stranger is in view.", file=sys.stderr)
        print("Ctrl-C ends the demo.", file=sys.stderr, flush=True)
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        service.run()

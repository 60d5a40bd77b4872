"""The page's password, from the device."""

from __future__ import annotations

import typer

from facelatch.models.errors import InputError

app = typer.Typer(
    no_args_is_help=True, help="The page's set-up code and password.", rich_markup_mode=None
)


@app.command()
def code() -> None:
    """Print the set-up code, while no password is set."""
    from facelatch.device.home import open_home
    from facelatch.device.web.credentials import Credentials

    if not (setup_code := Credentials(open_home()).setup_code()):
        raise InputError("A password is set. If it is lost, run `facelatch password reset`.")
    print(setup_code)


@app.command()
def reset() -> None:
    """Forget the password, and end all sessions and API tokens. People stay."""
    from facelatch.device.home import open_home
    from facelatch.device.web.credentials import Credentials

    print(f"Open the page, and enter the set-up code {Credentials(open_home()).reset()}")

"""The `facelatch` command."""

from __future__ import annotations

import gc
import io
import logging
import sys
import traceback
from typing import Annotated

import typer

from facelatch.commands import (
    bench,
    demo,
    devices,
    door,
    evaluate,
    password,
    people,
    photos,
    workstation,
)
from facelatch.commands.shared import ERROR, complain
from facelatch.models.errors import InputError

TRAIN_EXTRA = {
    *("keras", "matplotlib", "onnx", "onnxruntime"),
    *("scipy", "tensorboard", "tensorflow", "tf2onnx"),
}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(demo.demo, photos.enroll, photos.verify, photos.compare, door.run, door.log),
    *(workstation.train, workstation.study, workstation.convert, bench.bench),
    *(
        devices.flash,
        devices.rollback,
        devices.status,
        devices.doctor,
        devices.uninstall,
        door.lock,
    ),
):
    app.command()(command)
app.command("eval")(evaluate.evaluate)
app.command(hidden=True)(devices.provision)
app.add_typer(people.app, name="people")
app.add_typer(password.app, name="password")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("facelatch"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A door that knows faces. Start with `facelatch demo`."""


def main() -> None:
    """Any failure exits with 2, because 1 means "a stranger"."""
    gc.set_threshold(20_000)  # imports make many objects and no garbage, so start-up gains
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("facelatch")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        app(prog_name="facelatch")
    except InputError as error:
        complain(error)
    except OSError as error:
        complain(
            f"{error.filename or 'A file'}: {error.strerror or error}. Check the path and disk."
        )
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and str(error.name).split(".")[0] in TRAIN_EXTRA:
            complain(f"This needs {error.name}. Install facelatch with its `train` extra.")
        else:
            traceback.print_exc()
    sys.exit(ERROR)

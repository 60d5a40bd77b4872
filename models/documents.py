"""Read a TOML or JSON file into a checked form, with errors that a person can act on."""

from __future__ import annotations

import difflib
import io
import json
import re
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from facelatch.models.errors import InputError

MAX_TEXT_BYTES = 1_000_000


class Form(BaseModel):
    """A fixed set of named values. A name that is not among them is an error."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_names(cls, values: Any) -> Any:
        for name in values if isinstance(values, dict) else ():
            if name not in cls.model_fields:
                for section, field in cls.model_fields.items():
                    if name in getattr(field.annotation, "model_fields", ()):
                        raise ValueError(f"{name!r} belongs under [{section}]")
                close = difflib.get_close_matches(str(name).lower(), cls.model_fields, 1)
                hint = f"did you mean {close[0]!r}?" if close else f"use {[*cls.model_fields]}"
                raise ValueError(f"{name!r} is not a setting; {hint}")
        return values


F = TypeVar("F", bound=BaseModel)


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(content) > max_bytes:
        raise InputError(
            f"{path} is over {max_bytes // 10**6} MB. Check that it is the right file."
        )
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()  # with any line ending
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_values(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> Any:
    text = read_text(path, max_bytes)
    try:
        return json.loads(text) if path.suffix.lower() == ".json" else _parse_toml(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be parsed: {error}. Correct or replace it.") from None


def _parse_toml(text: str) -> Any:
    import tomlkit.exceptions  # only now, since most commands meet no TOML and should start fast

    try:
        return tomlkit.loads(text).unwrap()
    except tomlkit.exceptions.TOMLKitError as error:
        raise ValueError(error) from None


def checked(form: type[F], values: Any, source: object) -> F:
    try:
        return form.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]  # without its input, which may be a secret
        # Pydantic also lists which side of a union it tried, such as `literal['a','b']`.
        where = ".".join(str(part) for part in problem["loc"] if re.fullmatch(r"[\w.]+", str(part)))
        message = problem["msg"].removeprefix("Value error, ")
        raise InputError(": ".join(filter(None, [str(source), where, message]))) from None

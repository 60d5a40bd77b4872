"""The set-up code, the password, sessions and API tokens. All but the code are kept as hashes."""

from __future__ import annotations

import hashlib
import re
import secrets
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from pydantic import BaseModel

from facelatch.device.access import clean_name
from facelatch.device.home import locked
from facelatch.models.documents import checked, read_values
from facelatch.models.errors import InputError
from facelatch.models.files import replacing

SESSION_S = 30 * 86_400
MAX_SESSIONS = MAX_TOKENS = 50
PASSWORD_LENGTHS = range(8, 257)
CODE_LETTERS, CODE_LENGTH = "ABCDEFGHJKMNPQRSTVWXYZ23456789", 12  # none looks like another
# Of OWASP's equally strong Argon2id settings, the one with least memory: 7 MiB, for a Pi Zero.
_hasher = PasswordHasher(time_cost=5, memory_cost=7168, parallelism=1)
Key = TypeVar("Key")


class _Stored(BaseModel):
    setup_code: str | None = None
    password: str | None = None
    sessions: dict[str, float] = {}  # when each began
    tokens: dict[str, str] = {}  # each one's name


def new_setup_code() -> str:
    letters = "".join(secrets.choice(CODE_LETTERS) for _ in range(CODE_LENGTH))
    return "-".join(re.findall("....", letters))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _with_session(sessions: dict[Key, float], key: Key) -> dict[Key, float]:
    return dict([*sessions.items(), (key, time.time())][-MAX_SESSIONS:])


def _bare(code: str) -> bytes:
    return re.sub(r"[^A-Z0-9]", "", code.upper()).encode()


class Credentials:
    """Read anew for each question, so that a reset on the device counts at once."""

    def __init__(self, home: Path) -> None:
        self._path = home / "credentials.json"
        # The owner must be able to sign in and read that the disk is full. Each of these sessions
        # is kept with the password's hash, so that a reset ends it too.
        self._unsaved: dict[tuple[str, str | None], float] = {}

    @property
    def is_set_up(self) -> bool:
        return self._read().password is not None

    def setup_code(self, preferred: str | None = None) -> str | None:
        """None once a password is set."""
        with self._changing() as stored:
            if not stored.password:
                stored.setup_code = preferred or stored.setup_code or new_setup_code()
            return stored.setup_code

    def reset(self) -> str:
        """Ends every session and token too, since whoever had the password could make them."""
        code = new_setup_code()
        with locked(self._path.parent):
            self._write(_Stored(setup_code=code))
        return code

    def set_up(self, code: str, password: str) -> bool:
        with self._changing() as stored:
            expected = None if stored.password else stored.setup_code
            if not expected or not secrets.compare_digest(_bare(code), _bare(expected)):
                return False
            if len(password) not in PASSWORD_LENGTHS:
                raise InputError("Choose a password of 8 to 256 characters.")
            stored.password = _hasher.hash(unicodedata.normalize("NFKC", password))
            stored.setup_code = None
            return True

    def is_password(self, password: str) -> bool:
        try:
            return _hasher.verify(
                self._read().password or "", unicodedata.normalize("NFKC", password)
            )
        except (VerificationError, InvalidHashError):
            return False

    def open_session(self) -> str:
        secret = secrets.token_urlsafe()
        try:
            with self._changing() as stored:
                stored.sessions = _with_session(stored.sessions, _digest(secret))
        except OSError:
            self._unsaved = _with_session(self._unsaved, (_digest(secret), self._read().password))
        return secret

    def close_session(self, secret: str) -> None:
        with self._changing() as stored:
            self._unsaved.pop((_digest(secret), stored.password), None)
            stored.sessions.pop(_digest(secret), None)

    def is_session(self, secret: str) -> bool:
        stored, digest = self._read(), _digest(secret)
        began = stored.sessions.get(digest, self._unsaved.get((digest, stored.password)))
        return began is not None and abs(time.time() - began) < SESSION_S

    def is_token(self, secret: str) -> bool:
        return _digest(secret) in self._read().tokens

    def tokens(self) -> dict[str, str]:
        return self._read().tokens

    def add_token(self, name: str) -> str:
        secret = secrets.token_urlsafe()
        with self._changing() as stored:
            if len(stored.tokens) >= MAX_TOKENS:
                raise InputError(f"There are {MAX_TOKENS} tokens already. Revoke one first.")
            stored.tokens[_digest(secret)] = clean_name(name)
        return secret

    def remove_token(self, digest: str) -> None:
        with self._changing() as stored:
            stored.tokens.pop(digest, None)

    def _read(self) -> _Stored:
        if not self._path.exists():
            return _Stored()
        try:
            return checked(_Stored, read_values(self._path), self._path)
        except InputError:
            raise InputError(
                "The password file is damaged. Run `facelatch password reset`."
            ) from None

    def _write(self, stored: _Stored) -> None:
        with replacing(self._path) as draft:
            draft.write_text(stored.model_dump_json(), encoding="utf-8")

    @contextmanager
    def _changing(self) -> Iterator[_Stored]:
        with locked(self._path.parent):
            stored = self._read()
            before = stored.model_copy(deep=True)
            yield stored
            if stored != before:
                self._write(stored)

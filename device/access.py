"""Who may unlock, and when."""

from __future__ import annotations

import re
import unicodedata
from datetime import date, datetime
from typing import Literal

from pydantic import field_validator

from facelatch.models.documents import Form
from facelatch.models.errors import InputError

MAX_NAME_LENGTH = 64
# "unconfirmed" is someone whom the button enrolled, and nobody has vouched for yet.
Right = Literal["unlock", "announce", "unconfirmed"]
_TIME = r"([01]?\d|2[0-3]|24(?!.[0-5][1-9]|.[1-5]))(?:[:.]([0-5]\d))?"


class Access(Form):
    right: Right = "unlock"
    hours: str | None = None  # "08:00-18:00" in local time; it may span midnight
    until: date | None = None  # the last day

    @field_validator("hours")
    @classmethod
    def _tidy(cls, hours: str | None) -> str | None:
        if hours is None:
            return None
        match = re.fullmatch(rf"\s*{_TIME}\s*[-–]\s*{_TIME}\s*", hours, re.ASCII)
        if match:
            start, end = (f"{int(match[i]):02}:{match[i + 1] or '00'}" for i in (1, 3))
            if start != end and start != "24:00":
                return f"{start}-{end}"
        raise ValueError("write two different times on a 24-hour clock, such as 08:00-18:00")

    def in_words(self) -> str:
        if self.right != "unlock":
            return "not confirmed" if self.right == "unconfirmed" else "announced only"
        limits = [self.hours, f"until {self.until}" if self.until else None]
        return " ".join(["may unlock", *filter(None, limits)])

    def refusal(self, now: datetime | None) -> str | None:
        """Why the door stays locked, if it does. `now` is None while the clock is unknown."""
        if self.right != "unlock":
            return self.in_words()
        if not (self.hours or self.until):
            return None
        if now is None:
            return "the clock is not synchronised, or has just jumped"
        if self.until and now.date() > self.until:
            return "past the end date"
        if self.hours:
            start, end = self.hours.split("-")
            time = f"{now:%H:%M}"
            if not (start <= time < end if start < end else not end <= time < start):
                return "outside the hours"
        return None


def clean_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    unprintable = any(unicodedata.category(c) in {"Cc", "Cs", "Zl", "Zp"} for c in name)
    if not 0 < len(name) <= MAX_NAME_LENGTH or unprintable:
        raise InputError(
            f"{name[:80]!r} cannot be a name. Use 1 to {MAX_NAME_LENGTH} characters on one line."
        )
    return " ".join(name.split())

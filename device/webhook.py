"""Post each event to the owner's address."""

from __future__ import annotations

import json
import urllib.error
import urllib.request
from http.client import HTTPException

from facelatch.device.door.events import Event
from facelatch.models.errors import InputError

TIMEOUT_S = 3.0


def post(url: str, event: Event) -> None:
    """Once, with no retry: a second delivery could unlock twice."""
    headers = {"Content-Type": "application/json", "User-Agent": "facelatch"}
    try:
        request = urllib.request.Request(url, json.dumps(event.public()).encode(), headers)
        urllib.request.urlopen(request, timeout=TIMEOUT_S).close()
    except urllib.error.HTTPError as error:
        raise InputError(f"it answered {error.code}. Check its address.") from None
    except (OSError, ValueError, HTTPException):  # their words could hold the address
        raise InputError("it does not answer. Check its address.") from None

"""Who may call: anyone with the API key or, if there is none, only programs and pages of this machine."""

import hmac
import ipaddress
import os
import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from hf_cner.model.errors import CnerError

KEY_VARIABLE = "HF_CNER_API_KEY"
_OWN_HOST = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def api_key_for(host: str) -> str | None:
    """The key in the environment. Only a loopback address may go without."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key and not is_loopback(host):
        raise CnerError(f"other machines could call {host or 'every address'}, so set an API key in {KEY_VARIABLE}")
    if not re.fullmatch("[!-~]*", key):
        raise CnerError(f"{KEY_VARIABLE} must be ASCII without spaces, since it travels in a header")
    return key or None


def check_caller(headers: Headers, key: str | None) -> None:
    if key is not None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if not (scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), key.encode())):
            message = "send the API key as the header 'Authorization: Bearer KEY'"
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        return
    # A page from elsewhere can point its own name at 127.0.0.1, but its browser still sends that name.
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}"):
        raise HTTPException(403, f"without a key in {KEY_VARIABLE}, only localhost and its own page may call")

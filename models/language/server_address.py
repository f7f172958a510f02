"""A server's URL, as people type it. Light enough to check before the URL is shown or saved."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from srtui.engine.errors import SrtuiError

KEY_VARIABLE = "SRTUI_API_KEY"

_WITHOUT_SCHEME = re.compile(r"[^/\s]+:(\d+([/#?].*)?|.*@.*)")  # with a port, or a password
_HOST = re.compile(r"[\w.:-]+")
_ENDPOINT = re.compile(r"(/chat/completions|/completions|/models)?/*$")


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str  # with its port, if it has one
    path: str  # above /v1, where a server's own endpoints are
    model: str | None
    is_loopback: bool

    @property
    def root(self) -> str:
        return f"{self.scheme}://{self.host}{self.path}"


def is_url(spec: str | None) -> bool:
    return bool(spec and ("://" in spec or _WITHOUT_SCHEME.fullmatch(spec.strip())))


def address_of(url: str) -> Address:
    """No error repeats the URL, which may hold a secret."""
    url = url.strip()
    if re.search("[@?]", url.partition("#")[0]):
        raise SrtuiError(
            f"a server's URL must hold no user, password or query; put a key in {KEY_VARIABLE}"
        )
    malformed = SrtuiError("a server's URL has the form http://host:port, or https://host/v1#model")
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        name, port = parts.hostname or "", parts.port
    except ValueError:
        raise malformed from None
    is_whole = parts.scheme in ("http", "https") and _HOST.fullmatch(name) and port != 0
    if not is_whole or not url.isprintable():
        raise malformed
    path = _ENDPOINT.sub("", parts.path).removesuffix("/v1")
    model = unquote(parts.fragment) or None
    return Address(parts.scheme, parts.netloc.lower(), path, model, _is_loopback(name))


def _is_loopback(name: str) -> bool:
    try:
        number = ipaddress.ip_address(name)
    except ValueError:
        return name.rstrip(".").rpartition(".")[2] == "localhost"
    number = getattr(number, "ipv4_mapped", None) or number
    return number.is_loopback or number.is_unspecified  # servers print 0.0.0.0, and people paste it

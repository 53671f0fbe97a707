"""How the service is set up, and the checks that keep a careless set-up from starting."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any

from alsobought.errors import OptionError, option
from alsobought.web.views.rules import RuleOptions

KEY_VARIABLE = "ALSOBOUGHT_API_KEY"
LOCAL_NAMES = ("localhost", "127.0.0.1", "[::1]")
_KEY_LENGTH = 16
_HOW_TO_MAKE_ONE = (
    f"Set {KEY_VARIABLE} to a long random text, such as the output of: openssl rand -hex 24"
)
_HOST = r"([a-z0-9_.-]+|\[[0-9a-f:.]+\])"


@dataclass(frozen=True)
class Settings:
    """`hosts` are the names that a request may be addressed to. With none, any will do."""

    api_key: str | None
    hosts: tuple[str, ...]
    origins: tuple[str, ...]
    title: str | None
    rules: RuleOptions
    exclude: Sequence[Any] = ()

    def __post_init__(self) -> None:
        key = self.api_key
        if key is not None and not re.fullmatch(f"[!-~]{{{_KEY_LENGTH},}}", key):
            raise OptionError(
                f"The API key has {len(key)} characters; it needs {_KEY_LENGTH} or more, all plain "
                f"ASCII with no spaces. {_HOW_TO_MAKE_ONE}"
            )
        for host in self.hosts:
            if not re.fullmatch(_HOST, host):
                raise OptionError(
                    f"{option('allow_host')} is {host!r}; give a name with no scheme or port, such "
                    "as shop.example.com."
                )
        for origin in self.origins:
            if origin == "*" and key is None:
                raise OptionError(
                    f"{option('cors', '*')} with no API key would let any web page read the shop's "
                    "data. Name the origin, such as https://shop.example.com."
                )
            if origin != "*" and not re.fullmatch(rf"https?://{_HOST}(:\d+)?", origin):
                raise OptionError(
                    f"{option('cors')} is {origin!r}; give a scheme and a host with no path, such "
                    "as https://shop.example.com."
                )


def lowered(names: str | Sequence[str]) -> tuple[str, ...]:
    """Take one name or several, as a browser would send them."""
    return tuple(
        each.lower().rstrip("/") for each in ([names] if isinstance(names, str) else names)
    )


def in_address(host: str) -> str:
    """Write a host as it stands in a URL."""
    return f"[{host}]" if ":" in host else host


def hosts_for(host: str, allowed: tuple[str, ...], api_key: str | None) -> tuple[str, ...]:
    """Return the names that a service on this address answers to, or refuse the address."""
    try:
        local = ip_address(host).is_loopback
    except ValueError:
        local = host.lower() == "localhost"
    if local:
        return tuple(dict.fromkeys((*LOCAL_NAMES, in_address(host).lower(), *allowed)))
    if api_key is None:
        raise OptionError(
            f"{option('host', host)} lets other machines reach the shop's data, so it needs an API "
            f"key. {_HOW_TO_MAKE_ONE}"
        )
    return (*LOCAL_NAMES, *allowed) if allowed else ()

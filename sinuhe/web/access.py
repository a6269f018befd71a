"""Who may use the service. Loopback is not enough, since a browser also runs other sites' pages."""

import hmac
import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass

from fastapi import HTTPException, Request

from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.web.parameters import Parameters, media_type
from sinuhe.wire.endpoints import Endpoint


@dataclass(frozen=True)
class Access:
    api_key: str | None = None
    host_names: frozenset[str] = frozenset()  # in lower case; addresses and localhost need no entry

    @classmethod
    def on(
        cls, endpoint: Endpoint, api_key: str | None, host_names: Iterable[str], insecure: bool
    ) -> "Access":
        if api_key is None and not endpoint.is_loopback:
            exposure = (
                f"Without an API key, anyone who reaches {endpoint.host} can use the model and change it."
            )
            if not insecure:
                raise InputError(
                    f"{exposure} Give a key with --api-key-file or SINUHE_API_KEY, or pass --insecure."
                )
            log.warning("%s", exposure)
        return cls(api_key, frozenset(name.lower() for name in [endpoint.host, *host_names]))

    async def admit(self, request: Request) -> Parameters:
        parameters = await Parameters.of(request)
        if self.api_key is None:
            self._check_host(request)
            return parameters
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        given = parameters.text("api_key", token if scheme.lower() == "bearer" else "")
        if not given:
            raise HTTPException(403, "This server needs an API key. Send it as api_key.")
        if not hmac.compare_digest(given.encode(), self.api_key.encode()):
            raise HTTPException(403, "Invalid API key")
        return parameters

    async def admit_change(self, request: Request) -> Parameters:
        """A form cannot send JSON, and browsers say where a script's request comes from."""
        parameters = await self.admit(request)
        if _is_from_another_site(request):
            raise HTTPException(403, "Other web sites may not change the model. Use this server's own page.")
        if media_type(request) != "application/json":
            raise HTTPException(415, "Send corrections as JSON, with Content-Type: application/json.")
        return parameters

    def _check_host(self, request: Request) -> None:
        """A site can point its own name at this machine (DNS rebinding), but it cannot hide that name."""
        host = request.headers.get("host", "localhost").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if name != "localhost" and name not in self.host_names and not _is_address(name):
            raise HTTPException(
                403,
                f"This server does not answer to the name {name}. Start it with --allow-host or an API key.",
            )


def _is_from_another_site(request: Request) -> bool:
    headers = request.headers
    if "sec-fetch-site" in headers:  # holds behind a proxy too, but is sent only to HTTPS and loopback
        return headers["sec-fetch-site"] != "same-origin"
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True

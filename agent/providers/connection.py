"""HTTP clients, made on first use and then kept."""

import sys
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import anyio

from iosm.agent.providers.reply import ProviderError

if TYPE_CHECKING:
    import httpx

CONNECT_TIMEOUT = 30
LOOPBACK = {"localhost", "127.0.0.1", "::1"}


class Connection:
    """`proxy` takes the place of the proxy variables. Loopback addresses never go through either."""

    def __init__(self, proxy: str = "") -> None:
        self.proxy = proxy
        self._clients: dict[tuple[str, str, str], httpx.AsyncClient] = {}

    async def client(self, url: str) -> "httpx.AsyncClient":
        try:
            address = urlsplit(url)
            if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
                raise ValueError("it must start with http:// or https://")
        except ValueError as error:
            raise ProviderError(f"The provider's baseUrl cannot be used: {error}") from None
        route = (address.scheme, address.hostname, self.proxy)
        if route not in self._clients:
            self._clients.setdefault(route, await anyio.to_thread.run_sync(_open, *route, abandon_on_cancel=True))
        return self._clients[route]

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            while self._clients:
                await self._clients.popitem()[1].aclose()


def _open(scheme: str, host: str, proxy: str) -> "httpx.AsyncClient":
    """Runs in a thread: the imports and the certificates take longer than a frame."""
    # httpx imports its command line, and with it rich, click and pygments, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from urllib.request import proxy_bypass

    import httpx
    import httpx_sse  # noqa: F401

    direct = host in LOOPBACK or bool(proxy and proxy_bypass(host))
    try:
        return httpx.AsyncClient(
            verify=scheme == "https" and httpx.create_ssl_context(),
            proxy=None if direct else proxy or None,
            trust_env=not direct,
            timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT),
            limits=httpx.Limits(keepalive_expiry=60),
            headers={"user-agent": "iosm"},
        )
    except (ValueError, ImportError, httpx.InvalidURL):
        raise ProviderError("The proxy must be an http:// or https:// URL. Check httpProxy and HTTPS_PROXY.") from None
    except OSError as error:
        raise ProviderError(f"Cannot load certificates: {error.strerror}. Check SSL_CERT_FILE.") from None

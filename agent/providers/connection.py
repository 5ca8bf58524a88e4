"""HTTP clients, made on first use and then kept."""

import os
import sys
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import anyio

from iosm.agent.providers.reply import ProviderError
from iosm.deferred import deferred
from iosm.packs.pack import packed

if TYPE_CHECKING:
    import ssl

    import httpx

CONNECT_TIMEOUT = 30
KEEP_ALIVE_SECONDS = 60
LOOPBACK = {"localhost", "127.0.0.1", "::1"}
SELDOM_USED = ("certifi", "idna", "mimetypes", "shutil", "socksio")  # of what httpx imports
USUAL_PORTS = {"http": 80, "https": 443}

Route = tuple[str, str, int, str]  # the scheme, host and port, and the httpProxy setting


class Connection:
    """The way out to the network, shared by the requests of one catalog.

    `proxy` takes the place of the proxy variables. `max_silence` is how many seconds keep-alives
    alone may hold a reply open. With 0 they count for nothing, and the endpoint's idle timeout applies.
    """

    def __init__(self, proxy: str = "") -> None:
        self.proxy = proxy
        self.max_silence: float = 0
        self._clients: dict[Route, httpx.AsyncClient] = {}

    async def client(self, url: str) -> "httpx.AsyncClient":
        """The client for requests to this URL's server."""
        route = self._route(url)
        if route not in self._clients:
            opened = await anyio.to_thread.run_sync(_open, *route, abandon_on_cancel=True)
            self._clients.setdefault(route, opened)  # another request may have opened one meanwhile
        return self._clients[route]

    def proxy_source(self, url: str) -> str:
        """The setting or variable that names the proxy for this URL, or "" if it is reached directly."""
        from iosm.agent.providers.proxies import proxy_for

        proxy = proxy_for(*self._route(url))
        return proxy.source if proxy else ""

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            while self._clients:
                _, client = self._clients.popitem()
                await client.aclose()

    def _route(self, url: str) -> Route:
        try:
            address = urlsplit(url)
            if address.scheme not in USUAL_PORTS or not address.hostname or address.port == 0:
                raise ValueError("it must start with http:// or https://")
        except ValueError as error:
            raise ProviderError(f"The provider's baseUrl cannot be used: {error}") from None
        return (
            address.scheme,
            address.hostname,
            address.port or USUAL_PORTS[address.scheme],
            self.proxy,
        )


@deferred(*SELDOM_USED)
def _open(scheme: str, host: str, port: int, proxy_setting: str) -> "httpx.AsyncClient":
    """Make a client.

    This runs in a thread, as the imports and the certificates take longer than a frame.
    """
    # httpx imports its command line, and with it rich, click and pygments, unless that
    # import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    with packed("http-client"):
        import httpcore  # noqa: F401
        import httpx
        import httpx_sse  # noqa: F401

        from iosm.agent.providers.proxies import proxy_for

    chosen = proxy_for(scheme, host, port, proxy_setting)
    proxy = None
    if chosen:
        try:
            proxy = httpx.Proxy(chosen.url)
        except (ValueError, httpx.InvalidURL):
            raise ProviderError(f"{chosen.source} must be an http://, https:// or socks5:// URL") from None
        if proxy.url.scheme == "https":
            proxy.ssl_context = _certificates()

    verify: ssl.SSLContext | bool = False  # plain HTTP has nothing to verify, and no redirect is followed
    if scheme == "https":
        verify = _certificates()
    return httpx.AsyncClient(
        verify=verify,
        proxy=proxy,
        trust_env=False,
        timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT),
        limits=httpx.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS),
        headers={"user-agent": "iosm"},
    )


def _certificates() -> "ssl.SSLContext":
    """Trust the system's certificates, or those that the environment names."""
    import ssl

    import truststore

    file = os.environ.get("SSL_CERT_FILE")
    if not file and ssl.get_default_verify_paths().cafile is None:
        import certifi

        file = certifi.where()  # a bare container has no certificates of its own
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    folder = os.environ.get("SSL_CERT_DIR")
    try:
        if file or folder:
            context.load_verify_locations(cafile=file or None, capath=folder or None)
    except OSError as error:
        raise ProviderError(f"Cannot load certificates: {error.strerror}. Check SSL_CERT_FILE.") from None
    return context

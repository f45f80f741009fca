"""What surrounds the pages: who may connect, and the queue that runs for as long as the server does."""

import gc
import importlib
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.web.server.server_util import get_url

from gnnrai.analysis.listing import list_runs
from gnnrai.data import genes
from gnnrai.errors import UserError
from gnnrai.jobs import devices, pool, queue
from gnnrai.late_imports import IMPORTING
from gnnrai.ui import access, download_files, gate, launch, openid, secret

LOOPBACK = ["localhost", "127.0.0.1"]
_FIRST_PAGE_SECONDS = 2
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"


class OwnOriginOnly:
    """Refuses requests made by other sites' pages, and forbids our page to load anything from another host."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        headers = Headers(raw=scope.get("headers", []))
        # Streamlit's own origin check would first ask a public service for this machine's address.
        if "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host"):
            await PlainTextResponse("Other sites may not use this dashboard.", 403)(scope, receive, send)
        else:
            await self.app(scope, receive, send_with_policy)


def settings() -> dict[str, Any]:
    """The arguments of `st.App`. Ends the process if they would be unsafe."""
    download_files.install()
    try:
        access.require_safe(st.get_option("server.address"))
        sign_in = access.sign_in()
        return _lab_settings(sign_in) if sign_in else _personal_settings(secret.load())
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def _personal_settings(token: str) -> dict[str, Any]:
    guard = Middleware(secret.SecretHoldersOnly, secret=token)
    return {"lifespan": partial(_personal_lifespan, token), "middleware": _middleware(_own_host(), guard)}


def _lab_settings(sign_in: access.SignIn) -> dict[str, Any]:
    return {
        "lifespan": partial(_lab_lifespan, sign_in),
        "middleware": _middleware(sign_in.host, Middleware(gate.AdmittedOnly)),
        "routes": openid.install(sign_in),
        "secrets": sign_in.streamlit_secrets(),
    }


def _middleware(host: str, guard: Middleware) -> list[Middleware]:
    """A request must name this server, come from its own page, and then pass the guard."""
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[*LOOPBACK, host])
    return [hosts, Middleware(OwnOriginOnly), guard]


def _own_host() -> str:
    """The address that the server listens on, as a browser writes it."""
    address = st.get_option("server.address")
    return f"[{address}]" if ":" in address else address


@asynccontextmanager
async def _personal_lifespan(token: str, _app: object) -> AsyncIterator[None]:
    # The port is known only now, since Streamlit takes the next one if its first choice is in use.
    address = f"{get_url(_own_host())}/?{secret.PARAMETER}={token}"
    with _background_work(), ExitStack() as stack:
        launch.announce(address)
        if not st.get_option("server.headless"):
            stack.enter_context(launch.browser_opened(address))
        yield


@asynccontextmanager
async def _lab_lifespan(sign_in: access.SignIn, _app: object) -> AsyncIterator[None]:
    with _background_work():
        launch.announce(sign_in.dashboard_address)
        yield


def _warm_up() -> None:
    """Load what the first visit to each page would wait for."""
    from gnnrai import plots

    for module in ("scipy.stats", "sklearn.metrics", "lifelines", "sklearn.manifold", "networkx"):
        with IMPORTING:
            importlib.import_module(module)
    genes.is_gene("APP")
    genes.full_name("APP")
    with suppress(UserError, OSError):
        for run in list_runs()[:1]:
            top = run.biomarkers().iloc[0]
            plots.gene_values(run, top["gene"], top["layer"]).to_json()
    gc.freeze()  # Full collections would otherwise walk through all of these libraries.
    devices.gpu_name()


@contextmanager
def _background_work() -> Iterator[None]:
    warm_up = threading.Timer(_FIRST_PAGE_SECONDS, _warm_up)
    warm_up.daemon = True
    warm_up.start()
    with queue.serving(), download_files.swept_regularly():
        yield
    pool.stop_all()  # The server ends by a signal, which skips the usual clean-up.

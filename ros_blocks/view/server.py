"""One port for the page, its conversation and viser's 3D scene, all behind one guard."""

from __future__ import annotations

import asyncio
import logging
import mimetypes
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any
from unittest.mock import patch

import rich
import viser
import websockets.asyncio.server
from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from ros_blocks.view.access import Access

_FILES = {f"/{file.name}": file for file in (Path(__file__).parent / "page").iterdir()}
_FILES |= {
    "/": _FILES["/index.html"],
    "/scene": Path(viser.__file__).parent / "client/build/index.html",
}
# No other site may frame a page, and no page may reach another site. viser unpacks its own script.
_POLICY = "default-src 'self' data:{}; frame-ancestors 'self'; form-action 'none'"
_FOR_VISER = " blob: 'unsafe-inline' 'unsafe-eval'"
# viser's own panels and notices would only cover the table.
_CANVAS_ONLY = (
    b"<style>body *{visibility:hidden!important}canvas{visibility:visible!important}</style>"
)
# In bytes. The largest is a Goal's file.
_MOST = 2**20


class _Scene(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a public tunnel to this port, for any tab that asks."""


class PageServer:
    """It runs on viser's thread, where `on_command` is called."""

    def __init__(self, access: Access, on_command: Callable[[str | bytes], None]) -> None:
        self._access, self._on_command = access, on_command
        self._state, self._tabs = "", set[asyncio.Event]()
        # These would report each refused or dropped connection with a traceback.
        rich.get_console().quiet = True
        logging.getLogger("websockets.server").disabled = True
        # viser has no other way to be given a guard or a socket.
        with patch.object(websockets.asyncio.server, "serve", self._serve):
            self.viser = _Scene(verbose=False)

    @property
    def is_watched(self) -> bool:
        return bool(self._tabs)

    def show(self, state: str) -> None:
        """Never waits. A slow tab skips to the newest state."""
        if state != self._state:
            self._state = state
            for changed in list(self._tabs):
                self.viser.get_event_loop().call_soon_threadsafe(changed.set)

    def close(self) -> None:
        self.viser.stop()

    def _serve(
        self, scene: Callable[[ServerConnection], Awaitable[None]], *_: object, **options: Any
    ) -> serve:
        async def handle(tab: ServerConnection) -> None:
            assert tab.request is not None
            with suppress(ConnectionClosed):
                await (self._talk if tab.request.path == "/talk" else scene)(tab)

        options |= {"process_request": self._respond, "max_size": _MOST, "close_timeout": 0.5}
        return serve(handle, sock=self._access.listener, **options)

    def _respond(self, tab: ServerConnection, request: Request) -> Response | None:
        """None lets a WebSocket go ahead."""
        if why := self._access.refusal(request):
            return tab.respond(HTTPStatus.FORBIDDEN, why)
        if "Upgrade" in request.headers:
            return None
        if not (file := _FILES.get(path := request.path.partition("?")[0])):
            return tab.respond(HTTPStatus.NOT_FOUND, "There is no such page.")
        is_viser = path == "/scene"
        body = file.read_bytes() + _CANVAS_ONLY * is_viser
        headers = {
            "Content-Type": f"{mimetypes.guess_type(file)[0]}; charset=utf-8",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": _POLICY.format(_FOR_VISER * is_viser),
            "Cache-Control": "no-cache",
            "Connection": "close",
        }
        if self._access.brings_token(request):
            headers["Set-Cookie"] = f"{self._access.cookie}; HttpOnly; SameSite=Strict"
        return Response(HTTPStatus.OK, "OK", Headers(headers), body)

    async def _talk(self, tab: ServerConnection) -> None:
        changed = asyncio.Event()

        async def keep_showing() -> None:
            with suppress(ConnectionClosed):
                while await changed.wait():
                    changed.clear()
                    await tab.send(self._state)

        # Sending has a task of its own, so a tab that has fallen behind can still say stop.
        sender = asyncio.create_task(keep_showing())
        self._tabs.add(changed)
        try:
            async for command in tab:
                self._on_command(command)
        finally:
            self._tabs.remove(changed)
            sender.cancel()

"""The lab as a page on this machine. Each tab has a session of its own."""

import asyncio
import contextlib
import json
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

from gridworld_env import World

from . import editing
from .extra import needing_extra
from .session import Session

with needing_extra():
    import uvicorn
    import websockets  # noqa: F401  Uvicorn would start without it, and refuse the page.
    from starlette.applications import Starlette
    from starlette.datastructures import Headers
    from starlette.responses import FileResponse, PlainTextResponse
    from starlette.routing import Route, WebSocketRoute
    from starlette.types import ASGIApp, Receive, Scope, Send
    from starlette.websockets import WebSocket, WebSocketDisconnect

HOST = "127.0.0.1"
MOST_MESSAGE_BYTES = 2 * editing.MOST_FILE_BYTES
MOST_SESSIONS = 32
STATIC = Path(__file__).with_name("static")
# Stated here, because Windows' registry may call JavaScript plain text.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def serve(world: World, name: str, port: int, ready: Callable[[str], object]) -> None:
    """Serve until interrupted. `ready` is given the address; port 0 means any free one."""
    app = application(editing.checked(world), name)
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while attempting")[0]
        raise ValueError(f"cannot listen on port {port}: {reason}") from None
    config = uvicorn.Config(
        app,
        log_level="warning",
        ws_max_size=MOST_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )
    with listener:
        ready(f"http://{HOST}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])


def application(world: World, name: str) -> ASGIApp:
    """The page's files, and a socket for its intents. Only the page itself may use them."""
    files = {f"/{path.name}": path for path in STATIC.iterdir() if path.suffix in MEDIA_TYPES}
    files["/"] = files["/index.html"]
    routes = [_file_route(address, path) for address, path in files.items()]
    app = Starlette(routes=[*routes, WebSocketRoute("/socket", Tabs(world, name).attend)])

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_own(scope):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocket(scope, receive, send).close()
        else:
            await PlainTextResponse("The lab answers only its own page.", 403)(scope, receive, send)

    return guarded


class Tab:
    def __init__(self, session: Session) -> None:
        self.session, self.lock, self.sockets = session, asyncio.Lock(), 0


class Tabs:
    """Keeps each tab's session under a key, by which the tab finds it again after a reload."""

    def __init__(self, world: World, name: str) -> None:
        self.world, self.name = world, name
        self.tabs: dict[str, Tab] = {}  # The most recently opened is last.

    async def attend(self, page: WebSocket) -> None:
        await page.accept()
        key = page.query_params.get("key", "")
        # A duplicated tab inherits the key of one that is still open, and must not share its work.
        if key not in self.tabs or (self.tabs[key].sockets and "again" not in page.query_params):
            if not self._make_room():
                await page.close(1013, f"The lab is open in {MOST_SESSIONS} tabs. Close one.")
                return
            key = secrets.token_urlsafe()
            self.tabs[key] = Tab(Session(self.world, self.name))
        tab = self.tabs[key] = self.tabs.pop(key)
        tab.sockets += 1
        try:
            with contextlib.suppress(WebSocketDisconnect):
                await page.send_json({"key": key})
                while True:
                    await self._answer(page, tab)
        except (KeyError, ValueError):
            await page.close(1003, "An intent is JSON text.")
        finally:
            tab.sockets -= 1

    async def _answer(self, page: WebSocket, tab: Tab) -> None:
        intent = json.loads(await page.receive_text())
        async with tab.lock:
            reply = await asyncio.to_thread(tab.session.answer, intent)
        await page.send_text(reply)

    def _make_room(self) -> bool:
        closed = [key for key, tab in self.tabs.items() if not tab.sockets]
        if len(self.tabs) >= MOST_SESSIONS and closed:
            del self.tabs[closed[0]]
        return len(self.tabs) < MOST_SESSIONS


def _file_route(address: str, path: Path) -> Route:
    return Route(address, lambda _: FileResponse(path, 200, HEADERS, MEDIA_TYPES[path.suffix]))


def _is_own(scope: Scope) -> bool:
    """Another site can point its own name at loopback, or open a socket from its own page."""
    headers = Headers(scope=scope)
    host, origin = headers.get("host", ""), headers.get("origin")
    name, _, port = host.partition(":")
    is_local = name in (HOST, "localhost") and (port.isdigit() or not port)
    return is_local and (origin == f"http://{host}" or (origin is None and scope["type"] == "http"))

"""Who may open the page. It commands a robot, so that is this machine, or a token's holder."""

from __future__ import annotations

import ipaddress
import secrets
import socket
from dataclasses import dataclass
from urllib.parse import parse_qs

from websockets.http11 import Request

from ros_blocks.world.errors import InputError

_LOCAL_NAMES = "localhost", "127.0.0.1", "[::1]"


@dataclass(frozen=True)
class Access:
    listener: socket.socket
    token: str
    """Empty where only this machine can connect."""

    @classmethod
    def at(cls, host: str, port: int) -> Access:
        """Port 0 is any that is free."""
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family)
        except (OSError, UnicodeError, TypeError) as error:
            why = str(getattr(error, "strerror", None) or error).partition(" (")[0]
            raise InputError(
                f"the page cannot be served on {host}, port {port}: {why}; choose another"
            ) from error
        is_local = ipaddress.ip_address(listener.getsockname()[0]).is_loopback
        return cls(listener, "" if is_local else secrets.token_urlsafe(16))

    @property
    def url(self) -> str:
        query = f"?token={self.token}" * bool(self.token)
        return f"http://{self._name}:{self.listener.getsockname()[1]}/{query}"

    @property
    def cookie(self) -> str:
        """Browsers share cookies among a host's ports, so its name has the port."""
        return f"ros_blocks_{self.listener.getsockname()[1]}={self.token}"

    def brings_token(self, request: Request) -> bool:
        given = parse_qs(request.path.partition("?")[2]).get("token", [])
        return any(_is_same(one, self.token) for one in given)

    def refusal(self, request: Request) -> str:
        """Why not, or nothing."""
        host = ",".join(request.headers.get_all("Host"))
        if any(one.partition("://")[2] != host for one in request.headers.get_all("Origin")):
            return "Only the ros_blocks page itself may connect here."
        if not self.token:
            # Another site's name can be made to lead here, and its pages are then of one origin.
            names = *_LOCAL_NAMES, self._name
            return "" if host.rstrip("0123456789").removesuffix(":") in names else "Use localhost."
        cookies = ";".join(request.headers.get_all("Cookie")).split(";")
        if self.brings_token(request) or any(_is_same(c.strip(), self.cookie) for c in cookies):
            return ""
        return "This page needs its token. Open the whole address that ros_blocks printed."

    @property
    def _name(self) -> str:
        address = ipaddress.ip_address(self.listener.getsockname()[0])
        if address.is_unspecified:
            return socket.gethostname()
        return f"[{address}]" if address.version == 6 else str(address)


def _is_same(text: str, secret: str) -> bool:
    return secrets.compare_digest(text.encode(errors="replace"), secret.encode())

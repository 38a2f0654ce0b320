"""The client side of RFC 6455, by hand: it can send any frame, and is strict about each that it receives."""

import base64
import contextlib
import hashlib
import struct
from collections.abc import Mapping
from typing import Self

from harness.tcp import Client

CONTINUE, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10

KEY = base64.b64encode(b"sixteen byte key").decode()
ACCEPT = base64.b64encode(hashlib.sha1(f"{KEY}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()).decode()
HEADERS: dict[str, str | None] = {
    "Host": "127.0.0.1",
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": KEY,
    "Sec-WebSocket-Version": "13",
}
MASK = b"\x37\xfa\x21\x3d"


def request(changes: Mapping[str, str | None] | None = None, line: str = "GET / HTTP/1.1") -> bytes:
    """An upgrade request; a header changed to None is left out."""
    headers = [f"{name}: {value}" for name, value in {**HEADERS, **(changes or {})}.items() if value is not None]
    return "\r\n".join([line, *headers, "", ""]).encode()


def frame(opcode: int, payload: bytes = b"", fin: bool = True, rsv: int = 0, mask: bytes = MASK) -> bytes:
    size, first, flag = len(payload), fin << 7 | rsv << 4 | opcode, 0x80 if mask else 0
    if size < 126:
        head = struct.pack("BB", first, flag | size)
    elif size < 65536:
        head = struct.pack(">BBH", first, flag | 126, size)
    else:
        head = struct.pack(">BBQ", first, flag | 127, size)
    key = int.from_bytes((mask * (size // 4 + 1))[:size])
    return head + mask + (int.from_bytes(payload) ^ key).to_bytes(size)


def fragments(opcode: int, *parts: bytes) -> list[bytes]:
    return [frame(CONTINUE if i else opcode, part, fin=i == len(parts) - 1) for i, part in enumerate(parts)]


def close_frame(code: int, reason: bytes = b"") -> bytes:
    return frame(CLOSE, code.to_bytes(2) + reason)


def describe(opcode: int, payload: bytes) -> str:
    name = {TEXT: "text", BINARY: "binary", CLOSE: "close", PING: "ping", PONG: "pong"}.get(opcode, f"opcode {opcode}")
    return f"{name} {payload[:16]!r} ({len(payload)} bytes)"


class WebSocket(Client):
    """Connected, but not yet upgraded."""

    def upgrade(self) -> Self:
        return self.send(request()).expect_upgrade()

    def expect_upgrade(self, protocols: tuple[str, ...] = (), extensions: tuple[str, ...] = ()) -> Self:
        status, headers = self.response()
        assert status == 101, f"HTTP status {status}"
        assert headers.get("upgrade", "").lower() == "websocket"
        assert "upgrade" in headers.get("connection", "").lower()
        assert headers.get("sec-websocket-accept") == ACCEPT
        for name, offered in ("sec-websocket-protocol", protocols), ("sec-websocket-extensions", extensions):
            chosen = headers.get(name)
            assert chosen is None or chosen.split(";")[0].strip() in offered, f"{name}: {chosen} was not offered"
        return self

    def expect_http_error(self) -> dict[str, str]:
        status, headers = self.response()
        assert status >= 400, f"HTTP status {status}, not an error"
        return headers

    def read_frame(self) -> tuple[bool, int, bytes]:
        """Returns whether the frame ends its message, its opcode and its payload."""
        first, size = self.read(2)
        assert not first & 0x70 and size < 128, f"reserved or mask bit set in frame header {first:02x} {size:02x}"
        if size > 125:
            width, least = (2, 126) if size == 126 else (8, 65536)
            size = int.from_bytes(self.read(width))
            assert least <= size < 1 << 31, f"length {size} sent in the {width * 8}-bit form"
        return first > 127, first & 15, self.read(size)

    def receive(self) -> tuple[int, bytes]:
        fin, opcode, payload = self.read_frame()
        while not fin:
            fin, following, more = self.read_frame()
            assert following == CONTINUE, "a badly fragmented message"
            payload += more
        return opcode, payload

    def expect_message(self, opcode: int, payload: bytes) -> Self:
        got = self.receive()
        if got != (opcode, payload):
            raise AssertionError(f"got {describe(*got)}, not {describe(opcode, payload)}")
        return self

    def echo(self, payload: bytes = b"hello", opcode: int = BINARY) -> Self:
        return self.send(frame(opcode, payload)).expect_message(opcode, payload)

    def expect_close(self, *codes: int | None) -> None:
        """A close frame with one of `codes` (None: no code) comes next, and then the server ends the stream."""
        opcode, payload = self.receive()
        assert opcode == CLOSE, f"got {describe(opcode, payload)}, not a close"
        assert (int.from_bytes(payload[:2]) if payload else None) in codes
        self.expect_end()

    def expect_failed(self, *codes: int) -> None:
        """The server fails the connection (7.1.7): it need not give a code, but may not give a wrong one."""
        with contextlib.suppress(ConnectionError):
            self.expect_close(*codes, None)

"""What may stand between a node and NATS, and a plain client of NATS."""

import contextlib
import json
import socket
import threading
import time

from harness import PATIENCE
from services.relay import Relay


def operations(reader):
    """Each operation of the NATS protocol: the words of its first line, its payload, and all its bytes."""
    while line := reader.readline():
        words = line.split()
        payload = reader.read(int(words[-1]) + 2) if words[0] in (b"PUB", b"HPUB", b"MSG", b"HMSG") else b""
        yield words, payload[:-2], line + payload


def stream_info(nats):
    """What JetStream says of the leases' stream; None if it has no answer now."""
    with socket.create_connection(("127.0.0.1", nats.port), PATIENCE) as link, link.makefile("rb") as reader:
        reader.readline()
        link.sendall(b'CONNECT {"verbose": false}\r\nSUB me 1\r\nPUB $JS.API.STREAM.INFO.skyloom_default me 0\r\n\r\n')
        link.settimeout(2)
        with contextlib.suppress(TimeoutError):
            info = next(json.loads(payload) for words, payload, _ in operations(reader) if words[0] == b"MSG")
            return None if "error" in info else info
    return None


class SlowLink(Relay):
    """All its connections share `bytes_per_second` in each direction."""

    def __init__(self, port, bytes_per_second):
        self.rate, self.lanes = bytes_per_second, {True: threading.Lock(), False: threading.Lock()}
        self.free_at = {True: 0.0, False: 0.0}
        super().__init__(port)

    def carry(self, source, sink, cut):
        with contextlib.suppress(OSError), source:
            is_up = source.getsockname()[1] == self.port
            while data := source.recv(16384):
                with self.lanes[is_up]:
                    # A sleep that has overrun is made up for.
                    begins = max(self.free_at[is_up], time.monotonic() - 0.05)
                    due = self.free_at[is_up] = begins + len(data) / self.rate
                time.sleep(max(due - time.monotonic(), 0))
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class Advertiser(Relay):
    """Adds to NATS's greeting that its cluster has servers at `places`."""

    def __init__(self, port, *places):
        self.places = places
        super().__init__(port)

    def carry(self, source, sink, cut):
        with contextlib.suppress(OSError):
            if source.getsockname()[1] != self.port:
                line = b""
                while not line.endswith(b"\n") and (byte := source.recv(1)):
                    line += byte
                sink.sendall(line.replace(b"{", b'{"connect_urls": %b,' % json.dumps(self.places).encode(), 1))
        super().carry(source, sink, cut)


class Interposer(Relay):
    """`answer(headers)` may give JetStream's answer to a write of a lease, which NATS then never sees."""

    def __init__(self, port):
        self.answer, self.writes, self.answered = lambda headers: None, 0, 0
        super().__init__(port)

    def carry(self, source, sink, cut):
        with contextlib.suppress(OSError), source, source.makefile("rb") as reader:
            inbox = None
            for words, payload, whole in operations(reader):
                if words[0] == b"SUB" and b".answer." in words[1]:
                    inbox = words[-1]
                is_write = words[0] == b"HPUB" and b".lease." in words[1]
                if is_write and (answer := self.answer(payload[: int(words[-2])].decode())):
                    text = json.dumps(answer).encode()
                    source.sendall(b"MSG %b %b %d\r\n%b\r\n" % (words[2], inbox, len(text), text))
                    self.answered += 1
                else:
                    sink.sendall(whole)
                    self.writes += is_write
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

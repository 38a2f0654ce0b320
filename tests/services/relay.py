"""A network that fails."""

import contextlib
import socket
import threading


class Relay:
    """Stands between a node and a server. `fault` is "silence", or what befalls the next COMMIT to PostgreSQL."""

    def __init__(self, port):
        self.upstream, self.fault = port, None
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                node, _ = self.listener.accept()
                server, cut = socket.create_connection(("127.0.0.1", self.upstream)), threading.Event()
                for ends in (node, server), (server, node):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.carry, args=[*ends, cut], daemon=True).start()

    def carry(self, source, sink, cut):
        with contextlib.suppress(OSError), source:
            while (data := source.recv(65536)) and not cut.is_set():
                if self.fault == "silence":
                    continue
                if self.fault and data.startswith(b"Q") and data.endswith(b"COMMIT\0"):
                    fault, self.fault = self.fault, None
                    cut.set()
                    if fault == "lost request":
                        break
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

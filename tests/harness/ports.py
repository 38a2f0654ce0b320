"""Loopback ports for nodes to listen on."""

import contextlib
import random
import socket
from pathlib import Path

PORTS = range(20000, 32000)  # below those that the kernel gives to outgoing connections
LISTEN = "0A"


def free_port(claims: contextlib.ExitStack) -> int:
    """A port that is free for TCP and UDP. No other run of the harness picks it until `claims` is closed."""
    for port in random.SystemRandom().sample(PORTS, 100):
        with contextlib.suppress(OSError), socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            # The probes bind only under the claim, or they could take the port from a node that is about to listen.
            with socket.socket(socket.AF_UNIX) as attempt:
                attempt.bind(f"\0skyloom-port-{port}")
                tcp.bind(("127.0.0.1", port))
                udp.bind(("127.0.0.1", port))
                claims.enter_context(attempt.dup())
            return port
    raise OSError("no free port")


def listens(port: int) -> bool:
    """Whether a TCP socket listens on `port`. It asks the kernel, so the server sees no connection."""
    for table in Path("/proc/net").glob("tcp*"):
        for row in table.read_text().splitlines()[1:]:
            _, local, _, state, *_ = row.split()
            if state == LISTEN and local.endswith(f":{port:04X}"):
                return True
    return False

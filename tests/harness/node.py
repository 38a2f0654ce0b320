"""A server process, seen from outside."""

import contextlib
import os
import re
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self, TypeVar

from harness.player import Player
from harness.ports import listens
from harness.processes import cpu_seconds, freeze
from harness.tcp import Client
from harness.waiting import PATIENCE, wait_until
from harness.websocket import WebSocket

T = TypeVar("T")

MIB = 1 << 20
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|^\S+:\d+:\d+: runtime error: ", re.M)


class Node:
    """Its standard output and error go to one file, which `log` reads."""

    # A runaway is killed past either, before it takes the machine along.
    memory_cap = 4096 * MIB
    output_cap = 256 * MIB

    def __init__(
        self, command: Sequence[str | Path], cwd: Path, output: Path, env: Mapping[str, str], ports: Sequence[int]
    ) -> None:
        self.command, self.cwd, self.output, self.env = command, cwd, output, env
        self.port, self.port2, self.port3 = ports
        self._spawn()

    def _spawn(self) -> None:
        self._signals: set[int] = set()
        self._killed_for = ""
        with self.output.open("wb") as sink:
            self.process = subprocess.Popen(
                self.command, cwd=self.cwd, env=self.env, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
            )
        self._over = threading.Event()
        threading.Thread(target=self._guard, args=[self._over], daemon=True).start()

    def _guard(self, over: threading.Event) -> None:
        with contextlib.suppress(OSError):
            while not over.wait(0.1):
                memory, output = self.rss(), self.output.stat().st_size
                if memory > self.memory_cap or output > self.output_cap:
                    self._killed_for = f"{memory // MIB} MiB of memory and {output // MIB} MiB of output"
                    self.process.kill()
                    return

    def log(self) -> str:
        return self.output.read_text(errors="replace")

    def rss(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.process.pid)

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def running(self) -> bool:
        return self.process.poll() is None

    def wait_until(self, condition: Callable[[], T | None], what: str, seconds: float = PATIENCE) -> T:
        """Waits for something that the node must do, and gives up at once if it ends without."""

        def check() -> T | None:
            running, value = self.running(), condition()
            assert value or running, f"the node ended with status {self.process.returncode} before {what}"
            return value

        return wait_until(check, what, seconds)

    def wait_for_log(self, pattern: str, seconds: float = PATIENCE) -> re.Match[str]:
        """Waits until the regular expression matches the output."""
        return self.wait_until(lambda: re.search(pattern, self.log(), re.M), f"{pattern!r} in the output", seconds)

    def wait_for_port(self, port: int | None = None) -> Self:
        wanted = port or self.port
        self.wait_until(lambda: listens(wanted), f"a listener on port {wanted}")
        return self

    def exit_status(self, seconds: float = PATIENCE) -> int:
        """Waits for the process to end."""
        return self.process.wait(seconds)

    def expect_refusal(self, text: str) -> None:
        """The process gives up by itself, without crashing, and its output holds `text`."""
        status = self.exit_status()
        assert status > 0, f"exit status {status}"
        assert text in self.log(), f"the output lacks {text!r}"

    def expect_cases_to_pass(self) -> None:
        """The process runs the cases of a file that uses case.lua, and ends cleanly."""
        status, log = self.exit_status(4 * PATIENCE), self.log()
        failures = "\n".join(re.findall(r"^CASE fail (.*)", log, re.M)).replace("\\n", "\n")
        assert not failures, failures
        assert re.findall(r"^CASE pass (\w+)", log, re.M) == re.findall(r"^CASE plan (\w+)", log, re.M) != []
        assert status == 0

    def signal(self, number: int) -> None:
        if self.running():
            self._signals.add(number)
            self.process.send_signal(number)

    def freeze(self) -> None:
        freeze(self.process.pid)

    def thaw(self) -> None:
        self.signal(signal.SIGCONT)

    def stop(self) -> None:
        """Sends SIGTERM, and expects a clean exit."""
        self.signal(signal.SIGTERM)
        status = self.exit_status()
        assert status == 0, f"exit status {status} after SIGTERM"

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self.process.wait()
        self._over.set()

    def restart(self) -> Self:
        """Runs the same command again, with the same ports and files and an empty log. Stops it first if it runs."""
        if self.running():
            self.stop()
        self.close()
        self._spawn()
        return self

    def close(self) -> None:
        """Kills the process if it runs. Fails if it crashed, ran away or had a sanitizer's report."""
        self.kill()
        log, status = self.log(), self.process.returncode
        if report := SANITIZER_REPORT.search(log):
            raise AssertionError(f"a sanitizer reports:\n{log[report.start() :][:8000]}")
        assert not self._killed_for, f"the node was killed at {self._killed_for}"
        assert status >= 0 or -status in self._signals, f"the node crashed: {signal.strsignal(-status)}\n{log[-2000:]}"

    def connect(self, port: int | None = None) -> Client:
        return Client(port or self.port)

    def websocket(self, port: int | None = None) -> WebSocket:
        return WebSocket(port or self.port).upgrade()

    def player(self, tcp: bool = False) -> Player:
        """A client of the game protocol, not logged in: WebSocket on `port`, or TCP on `port2`."""
        return Player(self.connect(self.port2) if tcp else self.websocket())

    def guest(self, tcp: bool = False) -> Player:
        player = self.player(tcp)
        player.enter("sys.guest")
        return player

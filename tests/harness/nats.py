"""A NATS server of our own, with JetStream, in a scratch folder and on a loopback port.

The variable SKYLOOM_NATS_SERVER names another program than the one that is installed."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from harness.ports import free_port
from harness.waiting import PATIENCE, wait_until


class Nats:
    """Made stopped. `config` is more lines for the server's config file."""

    def __init__(self, config: str = "", jetstream: bool = True) -> None:
        self._cleanup = contextlib.ExitStack()
        self.folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="skyloom-nats-")))
        self.port = free_port(self._cleanup)
        self.url = f"nats://127.0.0.1:{self.port}"
        self.process: subprocess.Popen[bytes] | None = None
        storage = 'jetstream { store_dir: "data" }' if jetstream else ""
        (self.folder / "config").write_text(f'listen: "127.0.0.1:{self.port}"\n{storage}\n{config}\n')

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(crash=True)
        self._cleanup.close()

    @property
    def pid(self) -> int:
        assert self.process, "NATS is not running"
        return self.process.pid

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def start(self) -> Self:
        """Returns once it takes connections."""
        installed = shutil.which("nats-server") or shutil.which("nats-server", path="/usr/sbin")
        program = os.environ.get("SKYLOOM_NATS_SERVER", installed)
        assert program, "there is no NATS server: install Debian's package nats-server"
        with (self.folder / "log").open("wb") as log:
            self.process = process = subprocess.Popen([program, "-c", "config"], cwd=self.folder, stderr=log)

        def is_ready() -> bool:
            assert process.poll() is None, self.log()
            return "Server is ready" in self.log()

        wait_until(is_ready, "NATS to start")
        return self

    def stop(self, crash: bool = False) -> None:
        if self.process:
            self.process.kill() if crash else self.process.terminate()
            self.process.wait(PATIENCE)
            self.process = None

"""A PostgreSQL server of our own, in a scratch folder and on a loopback port."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from harness.ports import free_port
from harness.waiting import PATIENCE, wait_until


def programs() -> Path:
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    assert found, "there is no PostgreSQL server: install Debian's package postgresql"
    return found[-1].parent


class Postgres:
    """Made stopped. With `durable` off it skips fsync, which only a power cut or a benchmark would notice."""

    def __init__(self, durable: bool = False) -> None:
        self._cleanup = contextlib.ExitStack()
        self.folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="skyloom-postgres-")))
        self.port = free_port(self._cleanup)
        self.process: subprocess.Popen[bytes] | None = None
        self._databases = 0
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        options = ["--username=skyloom", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        made = self._spawn("initdb", *options).wait(4 * PATIENCE) == 0
        assert made, self.log()
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\nunix_socket_directories = ''\nfsync = {durable}\n"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _spawn(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            command = [str(programs() / program), "-D", "data", *arguments]
            return subprocess.Popen(command, cwd=self.folder, user=self._user, stdout=log, stderr=log)

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://skyloom@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> str:
        """Makes an empty one, and returns its URL."""
        self._databases += 1
        name = f"game{self._databases}"
        command = f"CREATE DATABASE {name} STRATEGY file_copy"
        subprocess.run([programs() / "psql", "--no-psqlrc", "--quiet", "-c", command, self.url()], check=True)
        return self.url(name)

    def start(self) -> Self:
        """Does nothing if it runs. Returns once it takes connections."""
        if self.process is None:
            self.process = process = self._spawn("postgres")

            def is_ready() -> bool:
                assert process.poll() is None, self.log()
                with contextlib.suppress(FileNotFoundError):
                    return (self.folder / "data/postmaster.pid").read_text().split()[-1:] == ["ready"]
                return False

            wait_until(is_ready, "PostgreSQL to start")
        return self

    def stop(self, crash: bool = False) -> None:
        """Drops every connection. After a `crash`, the next start has to recover from the log."""
        if self.process:
            self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self.process.wait(PATIENCE)
            self.process = None

    def restart(self, crash: bool = False) -> None:
        self.stop(crash)
        self.start()

    def close(self) -> None:
        self.stop(crash=True)
        self._cleanup.close()

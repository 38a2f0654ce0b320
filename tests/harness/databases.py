"""MySQL, Redis and MongoDB servers of our own, each in a scratch folder and on a loopback port."""

import contextlib
import getpass
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from harness.ports import free_port
from harness.waiting import PATIENCE, wait_until

PASSWORD = "open sesame"


def program(name: str, package: str) -> str:
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    assert found, f"there is no {name}: install Debian's package {package}"
    return found


class Server:
    """It runs inside a `with`."""

    command: list[str]
    ready_line: str

    def __init__(self) -> None:
        self._cleanup = contextlib.ExitStack()
        self.folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="skyloom-database-")))
        self.port = free_port(self._cleanup)

    def __enter__(self) -> Self:
        with self._cleanup:
            self.start()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start(self) -> None:
        log = self.folder / "log"
        with log.open("wb") as sink:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=sink, stderr=sink)
        self._cleanup.callback(self.kill)

        def is_ready() -> bool:
            text = log.read_text(errors="replace")
            assert self.process.poll() is None, text
            return self.ready_line in text

        wait_until(is_ready, f"{self.command[0]} to start", 4 * PATIENCE)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Mysql(Server):
    """MariaDB, or MySQL if `mysqld` is given. The user "game" has PASSWORD and all rights, and a database "game"."""

    ready_line = "ready for connections"

    def __init__(self, mysqld: str | None = None) -> None:
        super().__init__()
        (self.folder / "setup.sql").write_text(
            "CREATE DATABASE IF NOT EXISTS game CHARACTER SET utf8mb4;\n"
            f"CREATE USER IF NOT EXISTS game@'%' IDENTIFIED BY '{PASSWORD}';\n"
            "GRANT ALL ON *.* TO game@'%' WITH GRANT OPTION;\n"
        )
        common = ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-flush-log-at-trx-commit=0"]
        common += [f"--tmpdir={self.folder}", "--innodb-log-file-size=8M", "--skip-name-resolve"]
        common += ["--user=root"] if getpass.getuser() == "root" else []
        if mysqld:
            install = [mysqld, *common, "--initialize-insecure"]
            self.command = [mysqld, *common, "--mysqlx=OFF", "--skip-log-bin"]
        else:
            install = [program("mariadb-install-db", "mariadb-server"), *common, "--skip-test-db"]
            self.command = [program("mariadbd", "mariadb-server"), *common]
        self.command += [f"--port={self.port}", "--bind-address=127.0.0.1", f"--socket={self.folder}/socket"]
        self.command += [f"--init-file={self.folder}/setup.sql", "--max-allowed-packet=64M"]
        done = subprocess.run(install, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


class Redis(Server):
    """Its default user has PASSWORD. A node of a cluster has a `bus_port` too."""

    ready_line = "Ready to accept connections"

    def __init__(self, in_cluster: bool = False) -> None:
        super().__init__()
        self.command = [program("redis-server", "redis-server"), "--port", str(self.port), "--bind", "127.0.0.1"]
        self.command += ["--save", "", "--requirepass", PASSWORD]
        if in_cluster:
            self.bus_port = free_port(self._cleanup)
            self.command += ["--cluster-enabled", "yes", "--cluster-port", str(self.bus_port)]


class Mongo(Server):
    """It asks for no login."""

    ready_line = "Waiting for connections"

    def __init__(self, mongod: str) -> None:
        super().__init__()
        self.command = [mongod, "--port", str(self.port), "--bind_ip", "127.0.0.1", "--nounixsocket", "--dbpath", "."]

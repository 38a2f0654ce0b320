"""Starts nodes in a scratch folder."""

import contextlib
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from harness.node import Node
from harness.ports import free_port

HOME = Path(__file__).resolve().parents[2]
PORT_KEYS = ("port", "port2", "port3")


def config_text(keys: Mapping[str, object]) -> str:
    """A key set to None is left out."""
    lines = (
        f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}\n"
        for key, value in keys.items()
        if value is not None
    )
    return "".join(lines)


class Launcher:
    """Its nodes run in `folder`, and find services and modules there and in `sources`. They end when it closes.
    `start`, `serve` and `play` give them `flags`, after the config."""

    def __init__(self, binary: Path, scratch: Path, sources: Sequence[Path] = ()) -> None:
        self.binary, self.folder = binary, scratch / "node"
        self.sources = [self.folder, *sources]
        self.nodes: list[Node] = []
        self.env: dict[str, str] = {}
        self.flags: list[str] = []
        self._cleanup = contextlib.ExitStack()
        self.folder.mkdir()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def sanitized(self, library: str = "san") -> bool:
        """Whether the binary links any sanitizer, or the one named, such as "tsan"."""
        return f"{library}.so".encode() in self.binary.read_bytes()

    def free_port(self) -> int:
        return free_port(self._cleanup)

    def write(self, name: str, content: str | bytes) -> Path:
        """Writes a file into `folder`."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def copy(self, game: Path) -> None:
        """Copies a game into `folder`, without the database that playing it may have left."""
        shutil.copytree(game, self.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.db*"))

    def run(
        self,
        *arguments: str | Path,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        ports: Sequence[int] = (0, 0, 0),
    ) -> Node:
        """Runs the binary with just these arguments. `self.env` and `env` are added to this process's environment."""
        output = self.folder.parent / f"output{len(self.nodes)}"
        environment = {**os.environ, **self.env, **(env or {})}
        node = Node([self.binary, *arguments], cwd or self.folder, output, environment, ports)
        self.nodes.append(node)
        self._cleanup.callback(node.close)
        return node

    def start(self, service: str, /, **keys: object) -> Node:
        """Starts a node on `service`. Unless given, the keys `port`, `port2` and `port3` hold free ports."""
        path = ";".join(f"{source}/?.lua" for source in self.sources)
        return self._configure("", {"thread": 2, "start": service, "luaservice": path, "lua_path": path} | keys)

    def serve(self, service: str, /, **keys: object) -> Node:
        """As `start`, and waits until the node listens on `port`."""
        return self.start(service, **keys).wait_for_port()

    def play(self, **keys: object) -> Node:
        """Runs the game in `folder` by its config.lua, with free ports and `keys`. Waits for `port` and `port2`.
        It has an admin port only if `keys` names one."""
        node = self._configure((self.folder / "config.lua").read_text() + "\n", {"admin": False} | keys)
        return node.wait_for_port().wait_for_port(node.port2)

    def _configure(self, preamble: str, keys: dict[str, object]) -> Node:
        ports = [int(str(keys[key])) if keys.get(key) else self.free_port() for key in PORT_KEYS]
        text = preamble + config_text(dict(zip(PORT_KEYS, ports, strict=True)) | keys)
        return self.run(self.write(f"node{len(self.nodes)}.config", text), *self.flags, ports=ports)

"""Gives pytest the `skyloom` and `postgres` fixtures, and makes a test of each case in a *_test.lua file."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from harness.launcher import HOME, Launcher
from harness.postgres import Postgres
from harness.tcp import Client

FILE_SECONDS = 120
WHOLE_FILE = "(the node)"
POSTGRES = pytest.StashKey[Postgres]()


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    is_for_skyloom_test = file_path.parent.name == "tests" and (file_path.parents[1] / "config.lua").exists()
    if not file_path.name.endswith("_test.lua") or is_for_skyloom_test:
        return None
    file: LuaFile = LuaFile.from_parent(parent, path=file_path)
    return file


def named_by(variable: str) -> str:
    """The program that an environment variable names. The test is skipped if it is not set."""
    return os.environ.get(variable) or pytest.skip(f"{variable} is not set")


def launcher_for(test: Path, scratch: Path) -> Launcher:
    binary = Path(os.environ.get("SKYLOOM_BINARY", HOME / "build/skyloom")).resolve()
    if not binary.is_file():
        pytest.fail(f"there is no {binary}: build it, or name another in SKYLOOM_BINARY", pytrace=False)
    return Launcher(binary, scratch, [test.parent, test.parent / "support", HOME / "tests/support"])


@pytest.fixture(autouse=True)
def release_clients() -> Iterator[None]:
    yield
    Client.unclosed.clear()


@pytest.fixture
def skyloom(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Launcher]:
    """Starts nodes that find services beside the test, in support/ beside it, and in tests/support/."""
    with launcher_for(request.path, tmp_path) as launcher:
        if request.node.get_closest_marker("probes_busy_lua") and launcher.sanitized("tsan"):
            pytest.skip("ThreadSanitizer holds a signal back until its thread calls the C library")
        yield launcher


def shared_postgres(config: pytest.Config) -> Postgres:
    if POSTGRES not in config.stash:
        config.stash[POSTGRES] = Postgres()
        config.add_cleanup(config.stash[POSTGRES].close)
    return config.stash[POSTGRES].start()


@pytest.fixture
def postgres(request: pytest.FixtureRequest) -> Postgres:
    """A running server, which this process's tests use in turn. A test may stop it."""
    return shared_postgres(request.config)


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport(item: pytest.Item) -> Iterator[None]:
    """Shows what the nodes wrote beside a failure."""
    outcome: Any = yield
    report, launcher = outcome.get_result(), getattr(item, "funcargs", {}).get("skyloom")
    if report.failed and launcher:
        report.sections += [(f"node {index}", node.log()[-4000:]) for index, node in enumerate(launcher.nodes)]


class LuaFile(pytest.File):
    """One node runs all the file's cases. A line such as `-- config: {"thread": 1}` sets its config keys,
    and there `"database": "postgresql"` stands for a new database on a real server."""

    @cached_property
    def named_cases(self) -> list[str]:
        return re.findall(r'^\s*case\("(\w+)",', self.path.read_text(), re.M)

    def collect(self) -> Iterator[pytest.Item]:
        for name in [*self.named_cases, WHOLE_FILE]:
            yield LuaCase.from_parent(self, name=name)

    @cached_property
    def failures(self) -> dict[str, str]:
        """Why each case failed, or nothing. WHOLE_FILE answers for the exit, and for cases with computed names."""
        log, problems = self.run_node()
        output = "the node's output ends:\n" + re.sub(r"\nCASE .*\n", "", log)[-3000:]
        failures = dict.fromkeys(self.named_cases, f"not declared; {output}")
        for verdict, name, reason in re.findall(r"^CASE (plan|pass|fail) (\w+) ?(.*)$", log, re.M):
            failed = reason.replace("\\n", "\n")
            failures[name] = {"plan": f"not finished; {output}", "pass": "", "fail": f"{failed}\n{output}"}[verdict]
        problems += [f"{name}: {why}" for name, why in failures.items() if why and name not in self.named_cases]
        if not failures:
            problems.append(f"the file ran no case; {output}")
        return failures | {WHOLE_FILE: "\n".join(problems)}

    def run_node(self) -> tuple[str, list[str]]:
        """Returns the output, and what was wrong with the way that the node ended."""
        log = ""
        with tempfile.TemporaryDirectory() as scratch:
            try:
                with launcher_for(self.path, Path(scratch)) as launcher:
                    keys: dict[str, object] = {"support": self.path.parent / "support", "server": launcher.binary}
                    for line in re.findall(r"^-- config: (.*)$", self.path.read_text(), re.M):
                        keys |= json.loads(line)
                    if keys.get("database") == "postgresql":
                        keys["database"] = shared_postgres(self.config).new_database()
                    node = launcher.start(self.path.stem, **keys)
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        node.exit_status(FILE_SECONDS)
                    log, status = node.log(), node.process.returncode
            except AssertionError as error:
                return log, [str(error)]
        if status is None:
            return log, [f"still running after {FILE_SECONDS} s"]
        return log, [f"exit status {status}:\n{log[-2000:]}"] if status else []


class LuaCase(pytest.Item):
    def runtest(self) -> None:
        assert isinstance(self.parent, LuaFile)
        if reason := self.parent.failures[self.name]:
            pytest.fail(reason, pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, f"{self.path.name}: {self.name}"

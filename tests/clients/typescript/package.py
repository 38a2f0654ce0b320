"""Runs the tools and scripts that use the client library."""

import os
import subprocess
from pathlib import Path

from harness import HOME

HERE = Path(__file__).parent
TOOLS = HOME / "clients/typescript/node_modules"
SEED = int(os.environ.get("SKYLOOM_SEED", 1))


def run(*command, cwd, env=None):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout

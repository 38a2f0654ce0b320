"""Measures several nodes at once. A figure by CPU time counts every process that takes part."""

import contextlib
import json
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from bench.measure import LONGEST_RUN_SECONDS, PROGRAMS, Figure, Run, figures_in, skynet_paths
from harness import HOME, Launcher, Nats, Postgres, cpu_seconds
from harness.postgres import programs

ARENA = "game_example"
RAMP_SECONDS, PLAY_SECONDS, MARGIN_SECONDS = 2, 20, 2


def measure_calls(run: Run, binary: Path) -> dict[str, Figure]:
    with contextlib.ExitStack() as cleanup:
        scratch = cleanup.enter_context(tempfile.TemporaryDirectory())
        launcher = cleanup.enter_context(Launcher(binary, Path(scratch), [PROGRAMS]))
        keys: dict[str, object] = {"thread": run.thread, "profile": run.profile, "size": run.size}
        processes = []
        if run.on_peer:
            keys |= skynet_paths(binary) | {"callee_port": launcher.free_port()}
        else:
            nats = cleanup.enter_context(Nats()).start()
            keys["cluster"] = nats.url
            processes.append(nats.pid)
        callee = launcher.start(run.program, node="callee", **keys)
        callee.wait_for_log("^RESULT ready")
        processes.append(callee.process.pid)
        before = sum(map(cpu_seconds, processes))
        caller = launcher.start(run.program, node="caller", **keys)
        caller.wait_for_log("^RESULT calls .*\n", LONGEST_RUN_SECONDS)
        spent = sum(map(cpu_seconds, processes)) + caller.cpu_seconds() - before
        figures = figures_in(caller.log())
    return figures | {"per_cpu": Figure(figures["calls"].value / spent, "ops/cpu-s")}


def measure_players(run: Run, binary: Path) -> dict[str, Figure]:
    """What a player of the example game costs each second."""
    with contextlib.ExitStack() as cleanup:
        launcher = Launcher(binary, Path(cleanup.enter_context(tempfile.TemporaryDirectory())))
        monitor = launcher.free_port()
        nats = cleanup.enter_context(Nats(f'http: "127.0.0.1:{monitor}"')).start()
        database = cleanup.enter_context(Postgres(durable=True)).start().new_database()
        cleanup.enter_context(launcher).copy(HOME / ARENA)
        keys = {"cluster": nats.url, "database": database, "thread": run.thread, "watch": False}
        nodes = [launcher.play(node=name, **keys) for name in map(str, range(run.nodes))]
        urls = ",".join(f"ws://127.0.0.1:{node.port}" for node in nodes)
        options = f"--url {urls} --count {run.size} --ramp {RAMP_SECONDS} --duration {PLAY_SECONDS} --set thread=1"

        def totals() -> dict[tuple[str, str], float]:
            with urllib.request.urlopen(f"http://127.0.0.1:{monitor}/varz") as answer:
                traffic = json.load(answer)
            query = "SELECT coalesce(sum(revision), 0) FROM skyloom_saves"
            saves = subprocess.check_output([programs() / "psql", "--no-psqlrc", "-At", "-c", query, database])
            return {
                ("node_cpu", "us"): 1e6 * sum(node.cpu_seconds() for node in nodes),
                ("nats_cpu", "us"): 1e6 * cpu_seconds(nats.pid),
                ("nats_messages", "messages"): traffic["in_msgs"],
                ("nats_bytes", "KiB"): traffic["in_bytes"] / 1024,
                ("saves", "saves"): float(saves),
            }

        bots = launcher.run("bots", launcher.folder / "bot.lua", *options.split())
        time.sleep(RAMP_SECONDS + MARGIN_SECONDS)
        before, began = totals(), time.monotonic()
        time.sleep(PLAY_SECONDS - 2 * MARGIN_SECONDS)
        after, seconds = totals(), time.monotonic() - began
        if bots.exit_status() != 0:
            raise SystemExit(f"bots have failed:\n{bots.log()[-2000:]}")
    player_seconds = (run.size or 0) * seconds
    return {name: Figure((after[name, unit] - before[name, unit]) / player_seconds, unit) for name, unit in after}


def measure_nodes(run: Run, binary: Path) -> dict[str, Figure]:
    return measure_players(run, binary) if run.program == ARENA else measure_calls(run, binary)

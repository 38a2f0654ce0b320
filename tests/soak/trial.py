"""The course of a soak: a warm-up, a rest, the long run, a rest, a shutdown with players seated, and an audit."""

import contextlib
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import MIB, PATIENCE, AdminPort, Launcher, wait_until
from soak.game import GRACE_SECONDS, STARTING_COINS, Game
from soak.record import Record, Sample

HERE = Path(__file__).parent
# Enough for bot.lua to do each thing in the bots' first visits.
FEWEST_BOTS = 10
WARM_UP_SHARE = 0.2
RELOAD_SECONDS = 2
LONGEST_VISIT_SECONDS = 12
CLOSING_SECONDS = 3


class Trial:
    def __init__(self, launcher: Launcher, record: Record) -> None:
        self.launcher, self.record, self.game = launcher, record, Game(launcher.folder, record.seconds)
        self.admin = AdminPort(launcher.free_port())
        self.control = launcher.folder.parent / "control"
        keys = {"admin": f":{self.admin.port}", "control": self.control, "watch": False}
        self.node = launcher.play(log_format="json", log_level="debug", **keys)
        record.sanitized = launcher.sanitized()

    def command(self, *arguments: str, typed: str = "") -> tuple[bool, str]:
        """Runs one of the commands that reach the node over its control socket."""
        line = [str(self.launcher.binary), *arguments, "--control", str(self.control)]
        run = subprocess.run(line, input=typed, capture_output=True, text=True, timeout=2 * PATIENCE)
        return run.returncode == 0, run.stdout + run.stderr

    def sample(self) -> Sample:
        # Counted first, since the scrape has a connection of its own.
        descriptors, metrics = self.node.descriptors(), self.admin.metrics()

        def by_service(metric: str) -> Counter[str]:
            found = ((re.fullmatch(metric + r'{service="(.*)"}', name), value) for name, value in metrics.items())
            return Counter({match[1]: int(value) for match, value in found if match})

        services, lua_bytes = by_service("skyloom_services"), by_service("skyloom_service_memory_bytes")
        database_bytes = (self.launcher.folder / "game.db").stat().st_size
        return Sample(self.node.rss(), database_bytes, descriptors, services, lua_bytes)

    def reload(self) -> None:
        about = self.game.edit()
        if self.game.revision % 2:
            succeeded, report = self.command("reload", "--timeout", str(PATIENCE))
        else:
            answer = self.admin.ask("reload")
            succeeded, report = answer["succeeded"], answer["report"]
        assert succeeded, f"a reload failed: {report}"
        witness = self.node.guest()
        assert witness.call("look")["shop"][0]["about"] == about, f"a reload had no effect: {report}"
        witness.logout()
        witness.link.close()
        self.record.activity["reloads"] += 1

    def browse(self) -> None:
        """Does what an operator with the dashboard open does."""
        for page in "history", "errors", "rooms":
            self.admin.ask(page)
        for player in self.admin.ask("players")[:1]:
            self.admin.ask("player", player=player["id"])
        # A room may have closed since the list was made, so these may be refused.
        service = random.choice(self.admin.ask("services")["rows"])["address"]
        self.admin.answer("waiting", service=service)
        self.admin.answer("profile", service=service, seconds=0.1)
        self.record.activity["dashboard visits"] += 1

    def play(self, seconds: float) -> list[Sample]:
        """Runs the bots for that long and to the end of their visits. Gives the samples of when all were playing."""
        figures, visit = self.launcher.folder.parent / "bots.json", min(seconds / 2, LONGEST_VISIT_SECONDS)
        urls = f"ws://127.0.0.1:{self.node.port},tcp://127.0.0.1:{self.node.port2}"
        keys = {"thread": 1, "seconds": seconds, "visit": visit, "grace": GRACE_SECONDS}
        bots = self.launcher.run(
            *("bots", HERE / "bot.lua", "--url", urls, "--count", str(self.record.bots), "--json", figures),
            *("--duration", str(seconds + 10 * PATIENCE), "--timeout", str(PATIENCE)),
            *(word for key, value in keys.items() for word in ("--set", f"{key}={value}")),
        )
        began, samples = time.monotonic(), []
        while bots.running():
            due = time.monotonic() + RELOAD_SECONDS
            sample = self.sample()
            if visit < time.monotonic() - began < seconds:
                samples.append(sample)
            self.reload()
            self.browse()
            if self.game.revision % 30 == 0:
                lua, resident = sample.lua_bytes.total() / MIB, sample.resident_bytes / MIB
                print(f"{self.game.revision} reloads: {resident:.1f} MiB resident, {lua:.1f} in Lua", file=sys.stderr)
            with contextlib.suppress(subprocess.TimeoutExpired):
                bots.exit_status(max(due - time.monotonic(), 0))

        assert figures.exists() and figures.stat().st_size, f"the bots gave no figures: {bots.log()[-2000:]}"
        summary = json.loads(figures.read_text())
        figures.unlink()
        self.record.requests += summary["sent"]["messages"]
        self.record.activity.update(re.findall(r"^did (.*)$", bots.log(), re.M))
        self.record.failures += [f"{count} bots failed: {why}" for why, count in summary["failures"].items()]
        if summary["bots"]["disconnects"]:
            self.record.failures.append(f"the server closed {summary['bots']['disconnects']} connections of bots")
        return samples

    def rest(self) -> None:
        """Waits until the players and their rooms have gone, and samples what is left without its garbage."""

        def without(*kinds: str) -> Sample | None:
            sample = self.sample()
            return None if any(sample.services[kind] for kind in kinds) else sample

        self.node.wait_until(lambda: not self.admin.metrics()["skyloom_players"], "the players' logouts")
        self.node.wait_until(lambda: without("skyloom.room", "skyloom.profiler"), "the end of the rooms")
        collected, output = self.command("console", "main", typed='require("skynet").call(".launcher", "lua", "GC")')
        assert collected, f"the console failed: {output}"
        sample = self.node.wait_until(lambda: without("skyloom.control_request"), "the end of the console's services")
        # The node may still be closing the last connections.
        expected = self.record.at_rest[0].descriptors if self.record.at_rest else sample.descriptors
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: self.node.descriptors() <= expected, seconds=CLOSING_SECONDS)
        sample.descriptors = self.node.descriptors()
        self.record.at_rest.append(sample)

    def shut_down(self) -> None:
        players = [self.node.guest() for _ in range(3)]
        for player in players:
            player.call("play")
            player.call("give", to=1, coins=1)
        self.node.stop()
        for player in players:
            player.link.close()

    def read_log(self) -> None:
        for text in self.node.log().splitlines():
            line = json.loads(text) if text.startswith('{"time"') else {"level": "error", "message": text}
            if line["level"] in ("error", "warn"):
                lines = self.record.errors if line["level"] == "error" else self.record.warnings
                lines[re.sub(r"(?<![.\w:])\d[\d.]*", "N", line["message"])] += 1
            elif line["message"] == "paid":
                self.record.coins_made += line["fields"]["coins"]

    def audit(self) -> None:
        node = self.launcher.start("audit", database="game.db", starting_coins=STARTING_COINS)
        players, coins = node.wait_for_log(r"(\d+) players have had (-?\d+) coins", 10 * PATIENCE).groups()
        self.record.coins_made += int(players) * STARTING_COINS
        self.record.coins_found = int(coins)


@contextlib.contextmanager
def noting(record: Record, step: str) -> Iterator[None]:
    """Makes a failure of what ends a step early, so that the log is still read and the figures are shown."""
    try:
        yield
    except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
        record.failures.append(f"{step}: {error}")


def run_trial(binary: Path, game: Path, scratch: Path, seconds: float, bots: int) -> Record:
    record = Record(seconds, bots)
    with noting(record, "the processes"), Launcher(binary, scratch, [HERE]) as launcher:
        launcher.copy(game)
        trial = Trial(launcher, record)
        with noting(record, "the run"):
            trial.play(seconds * WARM_UP_SHARE)
            trial.rest()
            record.under_load = trial.play(seconds * (1 - WARM_UP_SHARE))
            trial.rest()
        with noting(record, "the shutdown"):
            trial.shut_down()
        trial.read_log()
        trial.audit()
    return record

"""The client library in rooms, and the property that a mirror equals what its player may see."""

import json
import os
import re
import shutil

import pytest

from clients.typescript.package import SEED, run
from services.rooms.room_game import GAME

ROUNDS = int(os.environ.get("SKYLOOM_ROUNDS", 16))


def serve(skyloom):
    node = skyloom.play(thread=2)
    return {"WS": f"ws://127.0.0.1:{node.port}", "TCP": f"tcp://127.0.0.1:{node.port2}"}


@pytest.mark.parametrize("script", ["rooms", "damage"])
def test_in_node(skyloom, project, script):
    skyloom.copy(GAME)
    assert re.search(r"pass [1-9]", run("node", f"{script}.mjs", cwd=project, env=serve(skyloom)))


@pytest.mark.parametrize("script", ["smoothing", "prediction", "controls"])
def test_on_a_simulated_clock(project, script):
    assert re.search(r"pass [1-9]", run("node", f"{script}.mjs", cwd=project))


@pytest.mark.parametrize("budget", [[], [3000]], ids=["no budget", "a tiny budget"])
def test_after_any_changes_moves_and_reconnects_a_mirror_is_what_its_player_may_see(skyloom, project, budget):
    skyloom.copy(GAME)
    report = json.loads(run("node", "mirrors.mjs", SEED, ROUNDS, *budget, cwd=project, env=serve(skyloom)))
    print(report)
    assert report.pop("findings") == {}
    assert min(report.values()) > 0 and report["snapshots"] > ROUNDS


@pytest.mark.parametrize(
    ("file", "right", "wrong", "finding"),
    [
        ("chaos.lua", '{ "secret", "hand" }', '{ "hand" }', "holds another's secret"),
        ("mirror.js", "delete known[name];", "", "mirror differs"),
        ("values.js", "delete fields[key];", ";", "formats differ"),
    ],
)
def test_the_property_exposes_a_leak_and_a_faulty_mirror(skyloom, project, tmp_path, file, right, wrong, finding):
    skyloom.copy(GAME)
    copy = shutil.copytree(project, tmp_path / "faulty")
    [path] = tmp_path.rglob(file)
    assert path.read_text().count(right) == 1
    path.write_text(path.read_text().replace(right, wrong))
    assert finding in json.loads(run("node", "mirrors.mjs", SEED, ROUNDS, cwd=copy, env=serve(skyloom)))["findings"]

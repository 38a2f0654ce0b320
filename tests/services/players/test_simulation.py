"""Runs simulation/ under `skyloom test`. SKYLOOM_CRASHES sets how many crashes, and SKYLOOM_SEED the first seed."""

import math
import os
from pathlib import Path

import pytest

from services.players.sabotage import PATCHES, sabotage

GAME = Path(__file__).parent / "simulation"
CRASHES = int(os.environ.get("SKYLOOM_CRASHES", "400"))
SEED = int(os.environ.get("SKYLOOM_SEED", "1"))
# Each seed has a process and a database of its own, so that a failure is quick to repeat.
CRASHES_PER_SEED = 200
SECONDS_PER_SEED = 280


def simulate(skyloom, seed, crashes):
    node = skyloom.run("test", "--seed", str(seed), "--set", f"crashes={crashes}", "--timeout", str(SECONDS_PER_SEED))
    return node.exit_status(SECONDS_PER_SEED + 10), node.log()


@pytest.mark.parametrize("seed", range(SEED, SEED + math.ceil(CRASHES / CRASHES_PER_SEED)))
def test_random_play_through_crashes_and_outages_agrees_with_the_model(skyloom, seed):
    skyloom.copy(GAME)
    status, report = simulate(skyloom, seed, min(CRASHES_PER_SEED, CRASHES - (seed - SEED) * CRASHES_PER_SEED))
    assert status == 0, f"repeat it with SKYLOOM_SEED={seed}\n{report}"


@pytest.mark.parametrize("fault", PATCHES)
def test_the_model_differs_when_a_safeguard_is_taken_out(skyloom, fault):
    skyloom.copy(GAME)
    skyloom.write("player.lua", sabotage(fault) + (GAME / "player.lua").read_text())
    status, report = simulate(skyloom, SEED, CRASHES_PER_SEED)
    verdict = report.partition("The log ends")[0]
    assert status == 1 and "the model differs" in verdict, report

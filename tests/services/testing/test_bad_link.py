"""`skyloom test --latency --jitter`. The cases in delayed/tests pin the link from within, on the virtual clock."""

import re
from pathlib import Path

import pytest

from harness import HOME

DELAYED = Path(__file__).parent / "delayed"
TRIPS = """
local test = require "skyloom.test"
test.case("trips", function()
	local ada, times = test.client(), {}
	for index = 1, 10 do times[index] = ada:call "now" end
	error("times " .. table.concat(times, " "))
end)
"""


def output(skyloom, *arguments, status=0):
    node = skyloom.run("test", *arguments)
    assert node.exit_status() == status, node.log()
    return node.log()


def test_fake_clients_work_over_a_delayed_link(skyloom):
    skyloom.copy(DELAYED)
    cases = (DELAYED / "tests/link_test.lua").read_text().count("test.case(")
    assert f"{cases} passed, 0 failed" in output(skyloom, "--latency", "400", "--jitter", "100", "--repeat", "3")


@pytest.mark.parametrize("game", ["game_example", "templates/game", "tests/services/testing/restarting"])
def test_ordinary_cases_pass_over_a_delayed_link(skyloom, game):
    skyloom.copy(HOME / game)
    output(skyloom, "--latency", "100", "--jitter", "30")


def test_the_flags_that_a_failure_prints_repeat_its_jitter(skyloom):
    def fail(*flags):
        report = output(skyloom, "own_test.lua", *flags, status=1)
        return re.search(r"FAIL  trips \((.*)\)", report)[1], re.search("times .*", report)[0]

    skyloom.copy(DELAYED)
    skyloom.write("own_test.lua", TRIPS)
    flags, times = fail("--jitter=50", "--latency=20", "--seed=7")
    assert flags == "--seed 7 --latency 20 --jitter 50"
    assert fail(*flags.split()) == (flags, times)
    assert fail("--jitter=50", "--latency=20", "--seed=8")[1] != times

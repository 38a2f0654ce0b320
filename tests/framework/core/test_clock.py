"""A step of the system clock moves the time of day, and no timer or duration."""

import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest

from harness import HOME
from harness.clock import SteppedClock

DAY = 86400
CLOCKS = """
local skynet = require "skynet"
local timer = require "skyloom.timer"
skynet.start(function()
    skynet.timeout(360000, function() print "an hour has passed" end)
    local function show(when)
        print(when, os.time(), skynet.time(), skynet.starttime(), skynet.now() / 100, timer.now())
    end
    show "before"
    repeat skynet.sleep(1) until io.open "stepped"
    skynet.sleep(2)
    show "after"
    skynet.error "logged"
end)"""


@pytest.mark.parametrize("step", [3 * DAY, -3 * DAY])
def test_a_step_moves_the_time_of_day_and_no_timer(skyloom, step):
    clock = SteppedClock(skyloom)
    skyloom.write("main.lua", CLOCKS)
    node = skyloom.start("main", log_format="json")
    before = [float(each) for each in node.wait_for_log(r"^before\t(.*)\n")[1].split()]
    clock.step(step)
    skyloom.write("stepped", "")
    after = [float(each) for each in node.wait_for_log(r"^after\t(.*)\n")[1].split()]
    moved = [late - early for early, late in zip(before, after, strict=True)]
    assert [round(each / DAY) * DAY for each in moved] == [step, step, step, 0, 0]
    assert moved[2] == step and moved[3] > 0 and moved[4] > 0
    logged = datetime.fromisoformat(node.wait_for_log(r'"time":"([^"]*)".*"logged"')[1])
    assert abs(logged.timestamp() - time.time() - step) < DAY / 2
    assert "an hour has passed" not in node.log()


@pytest.mark.parametrize("step", [3 * DAY, -3 * DAY])
def test_pings_and_stored_times_follow_a_step_and_logins_outlast_it(skyloom, step):
    clock = SteppedClock(skyloom)
    skyloom.copy(HOME / "tests/services/first_game")
    node = skyloom.play()
    ada = node.guest()
    clock.step(step)
    assert abs(ada.call("sys.ping")["time"] / 1000 - time.time() - step) < DAY / 2
    ada.call("dig")
    node.guest()
    node.stop()
    with closing(sqlite3.connect(skyloom.folder / "game.db")) as database:
        early, late = (made for (made,) in database.execute("SELECT created_at FROM skyloom_players ORDER BY id"))
    assert abs((late - early) / 1000 - step) < DAY / 2

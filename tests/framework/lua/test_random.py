"""Each service has random numbers of its own."""

import re

import pytest

MAIN = """
local skynet = require "skynet.manager"
local role = ...
skynet.start(function()
    if role then
        %s
        print("hand", math.random(0))
        return skynet.exit()
    end
    for _ = 1, 100 do skynet.newservice(SERVICE_NAME, "dealer") end
    skynet.abort()
end)"""


def hands(skyloom, preparation):
    skyloom.write("main.lua", MAIN % preparation)
    node = skyloom.start("main", logger="node.log")
    assert node.exit_status() == 0
    dealt = re.findall(r"^hand\t(.*)", node.log(), re.M)
    assert len(dealt) == 100
    return set(dealt)


@pytest.mark.parametrize("preparation", ["", "math.randomseed(1) math.randomseed()"])
def test_services_that_come_and_go_never_share_a_sequence(skyloom, preparation):
    assert len(hands(skyloom, preparation) | hands(skyloom, preparation)) == 200


def test_a_given_seed_repeats_and_so_does_the_one_that_the_system_gave(skyloom):
    preparation = """
        local high, low = math.randomseed()
        local first = math.random(0)
        math.randomseed(high, low)
        assert(math.random(0) == first)
        assert(select(2, pcall(function() math.randomseed {} end)):find "bad argument #1 to 'randomseed'")
        math.randomseed(42)"""
    assert len(hands(skyloom, preparation)) == 1


def test_a_seed_may_have_a_fraction(skyloom):
    assert len(hands(skyloom, "math.randomseed(1700000000.25)")) == 1

"""skynet.sharemap. SKYLOOM_PEER names the binary in a built Skynet checkout, to test with its sproto too."""

import os
from pathlib import Path

import pytest

from bench.measure import skynet_paths

SEEN = "seen: false 1 Ada false, false 1 Ada false, true 2 nil false 2\n"
# sproto is not a dependency. This has the part of its interface that sharemap uses.
LOADER = """
local skynet = require "skynet"
local schema = { encode = function(_, _, fields) return skynet.packstring(fields) end }
function schema:decode(_, pointer, size, fields)
    for key, value in pairs(skynet.unpack(pointer, size)) do fields[key] = value end
    return fields
end
return {
    register = function(path, slot) skynet.setenv("slot" .. slot, path) end,
    load = function(slot) return assert(skynet.getenv("slot" .. slot), "the slot is empty") and schema end,
}
"""


def test_a_reader_sees_a_writers_fields_after_a_commit_and_an_update(skyloom):
    skyloom.write("sprotoloader.lua", LOADER)
    assert skyloom.start("share_a_map").wait_for_log("seen: .*\n")[0] == SEEN


@pytest.mark.skipif("SKYLOOM_PEER" not in os.environ, reason="SKYLOOM_PEER is not set")
@pytest.mark.parametrize("on_skynet", [False, True])
def test_a_checkouts_sproto_gives_the_same_here_and_on_skynet(skyloom, on_skynet):
    peer = Path(os.environ["SKYLOOM_PEER"])
    if on_skynet:
        skyloom.binary = peer
    skyloom.write("hero.sproto", ".hero {\n gold 0 : integer\n name 1 : string\n}\n")
    node = skyloom.start("share_a_map", **skynet_paths(peer, skyloom.sources))
    assert node.wait_for_log("seen: .*\n")[0] == SEEN


@pytest.mark.parametrize("call", ['register "hero.sproto"', 'writer "hero"'])
def test_without_sproto_the_error_says_where_to_get_it(skyloom, call):
    skyloom.write("main.lua", f'require("skynet.sharemap").{call}')
    skyloom.start("main").expect_refusal("failed to start: skynet.sharemap needs sproto: put the lualib/ and luaclib/")


def test_a_writer_before_any_schema_says_what_to_call(skyloom):
    skyloom.write("sprotoloader.lua", LOADER)
    skyloom.write("main.lua", 'require("skynet.sharemap").writer "hero"')
    skyloom.start("main").expect_refusal("call sharemap.register first")

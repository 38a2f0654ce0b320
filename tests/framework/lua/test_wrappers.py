"""A program's own `skynet.dispatch_message` and `debug.traceback`."""

import pytest

# The log shows the order of things.
SERVICE = """
%s
local skynet = require "skynet"
local plain = skynet.dispatch_message
%s
local commands = {
    echo = function(text) skynet.retpack(text) end,
    raise = function(text) error(text) end,
    fork = function() skynet.fork(error, "first fork") skynet.fork(error, "second fork") skynet.retpack "forked" end,
    later = function() skynet.fork(error, "a fork") skynet.sleep(1) skynet.retpack "slept" end,
}
local function serve() skynet.dispatch("lua", function(_, _, name, ...) commands[name](...) end) end
%s
"""
CALLER = """
local skynet = require "skynet.manager"
skynet.start(function()
    local _, wrapped = pcall(skynet.newservice, "wrapped")
    for name in ("%s"):gmatch "%%S+" do
        skynet.error(name, "gave", select(2, pcall(skynet.call, wrapped, "lua", name, "boom")))
    end
    skynet.call(".launcher", "lua", "STAT")
    skynet.abort()
end)
"""
TRACEBACK = """
local traceback = debug.traceback
function debug.traceback(...) return ("<%s>"):format(traceback(...)) end
"""


def log_of(skyloom, calls, before="", after="", start="skynet.start(serve)", **keys):
    skyloom.write("wrapped.lua", SERVICE % (before, after, start))
    skyloom.write("main.lua", CALLER % calls)
    node = skyloom.start("main", **keys)
    assert node.exit_status() == 0
    return node.log()


@pytest.mark.parametrize(
    "start",
    [
        "skynet.start(serve)",
        'require("skynet.manager").filter(function(...) skynet.error "filtered" return ... end, serve)',
        'require("skynet.manager").forward_type({}, serve)',
    ],
)
def test_a_wrapper_of_dispatch_message_sees_requests_and_timers(skyloom, start):
    wrapper = 'function skynet.dispatch_message(type, ...) skynet.error("type", type, "in") plain(type, ...) end'
    log = log_of(skyloom, "echo", after=wrapper, start=start)
    assert log.index("type 1 in") < log.index("type 10 in") < log.index("echo gave boom")
    assert ("filtered" in log) == ("filter" in start)


def test_the_errors_of_one_message_are_raised_to_the_wrapper_in_place_of_the_log(skyloom):
    wrapper = """function skynet.dispatch_message(...)
        local ok, failure = pcall(plain, ...)
        if not ok then skynet.error("caught", (failure:gsub("\\n", " "))) end
    end"""
    log = log_of(skyloom, "raise fork echo", after=wrapper)
    raised, forks = (line for line in log.splitlines() if "caught" in line)
    assert "boom stack traceback:" in raised
    assert forks.index("first fork") < forks.index("second fork")
    assert log.count("stack traceback:") == 3
    assert "raise gave call failed" in log
    assert "fork gave forked" in log


def test_an_error_that_the_wrapper_lets_pass_is_logged_once_and_fails_no_other_call(skyloom):
    log = log_of(skyloom, "later", after="function skynet.dispatch_message(...) plain(...) end")
    assert log.count("a fork") == 1
    assert "later gave slept" in log


def test_a_wrapper_that_raises_before_it_dispatches_fails_the_caller(skyloom):
    wrapper = 'function skynet.dispatch_message(type, ...) assert(type ~= 10, "no entry") plain(type, ...) end'
    assert "no entry" in log_of(skyloom, "echo", after=wrapper).partition("echo gave call failed")[2]


@pytest.mark.parametrize("place", ["file", "preload"])
def test_a_wrapper_of_traceback_makes_the_text_for_a_failed_handler_or_fork(skyloom, place):
    keys = {"preload": skyloom.write("preload.lua", TRACEBACK)} if place == "preload" else {"before": TRACEBACK}
    log = log_of(skyloom, "raise fork", **keys)
    assert "wrapped.lua" in log.partition("boom\nstack traceback:")[2].partition(">\n")[0]
    assert "<first fork\nstack traceback:" in log
    assert "raise gave call failed" in log


def test_a_wrapper_of_traceback_makes_the_text_for_a_failed_start(skyloom):
    log = log_of(skyloom, "", before=TRACEBACK, start='skynet.start(function() error("no map", 0) end)')
    assert "failed to start: <no map\nstack traceback:" in log


@pytest.mark.parametrize("body", ["", 'error "broken"', 'require("skynet").sleep(1)'])
def test_a_wrapper_of_traceback_that_gives_no_text_does_not_hide_the_error(skyloom, body):
    log = log_of(skyloom, "raise echo", before=f"function debug.traceback() {body} end")
    assert "boom\nstack traceback:" in log
    assert ("the wrapper of debug.traceback failed" in log) == bool(body)
    assert "echo gave boom" in log


def test_a_traceback_that_is_replaced_after_skynet_is_required_is_not_used(skyloom):
    log = log_of(skyloom, "raise", after='function debug.traceback() return "lost" end')
    assert "lost" not in log
    assert "boom\nstack traceback:" in log

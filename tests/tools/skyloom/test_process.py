"""The `skyloom` command: its config file, how it refuses to start, and how it stops."""

import os
import re
import signal
from pathlib import Path

import pytest

from harness import wait_until

HELLO = 'local skynet = require "skynet"\nskynet.start(function() skynet.error("hello", skynet.getenv "name") end)\n'
HOOKS = """
local skynet = require "skynet"
local node = require "skyloom.internal.kit.node"
skynet.start(function()
    node.on_shutdown("storage", function() skynet.error "storage stopped" end)
    node.on_shutdown("players", function() skynet.sleep(5) %s end)
    skynet.error "ready"
end)
"""


def test_a_game_is_found_beside_its_config_however_its_files_were_saved(skyloom):
    def save(name, text):
        return skyloom.write(f"我的 game/{name}", "\ufeff" + text.replace("\n", "\r\n"))

    save("service/main.lua", 'require "greeting"\n')
    save("lualib/greeting.lua", HELLO)
    save("parts/name.lua", 'name = "世界"\ninclude "suffix.lua"\n')
    save("parts/suffix.lua", 'name = name .. "$MARK"\n')
    config = save("config.lua", '-- name = "$SKYLOOM_UNSET"\ninclude "parts/name.lua"\nthread = 4 / 2\n')
    skyloom.run(config, env={"MARK": "!"}).wait_for_log("hello 世界!")


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ("thread = = 2", "config.lua:1:"),
        ('name = "a" .. nothing', "config.lua:1: attempt to concatenate a nil value (global 'nothing')"),
        ('include "absent.lua"', "absent.lua: No such file"),
        ('-- a comment\nname = "$SKYLOOM_UNSET"', "config.lua:2 uses $SKYLOOM_UNSET, which is not set"),
        ('include "config.lua"', "does one include itself?"),
        ("weights = { 1 }", '"weights" must be a string, a number or a boolean'),
        ("return { thread = 2 }", "config.lua returns a table: set each key as a global"),
        ('logger = root .. "$PATH"', "config.lua:1: attempt to concatenate a nil value (global 'root')"),
        ("thread = 0", '"thread" must be a whole number from 1'),
        ('late_replies = "yes"', '"late_replies" must be true or false'),
        ('logger = "absent/node.log"', "cannot open the log file absent/node.log"),
        ('logservice = "syslog"', 'cannot launch "syslog"'),
        ('start = "mian"', 'there is no service "mian"'),
        ('preload = "absent.lua"', "cannot open absent.lua"),
    ],
)
def test_a_bad_config_ends_the_process_and_names_the_cause(skyloom, config, complaint):
    skyloom.write("main.lua", HELLO)
    skyloom.run(skyloom.write("config.lua", config)).expect_refusal(complaint)


def test_a_typo_in_a_key_gets_a_warning_and_the_games_own_keys_get_none(skyloom):
    skyloom.write("main.lua", HELLO)
    node = skyloom.start("main", databse="a.db", handlerTimeout=5, mode="easy", cluster_size=3, log_level="info")
    node.wait_for_log("KILL snlua bootstrap")
    node.stop()
    warned = re.findall(r'does not read the config key "(\w+)" \(did you mean "(\w+)"', node.log())
    assert dict(warned) == {"databse": "database", "handlerTimeout": "handler_timeout"}


@pytest.mark.parametrize("words", [["game1"], ["reload", "test"], ["other.lua", "--", "test"], ["-d", "--zone=1"]])
def test_words_after_the_config_are_ignored_as_skynet_does(skyloom, words):
    skyloom.write("main.lua", HELLO)
    node = skyloom.run(skyloom.write("config.lua", ""), "--set", "name=Ada", *words)
    node.wait_for_log("hello Ada")
    assert re.findall('ignoring "(.*)"', node.log()) == [word for word in words if re.match("-+[a-z]", word)]


def test_a_setting_without_its_flag_is_named_and_the_long_form_takes_no_extra_word(skyloom):
    skyloom.write("main.lua", HELLO)
    config = skyloom.write("config.lua", "")
    skyloom.run(config, "name=Ada").wait_for_log('(?s)ignoring "name=Ada".*hello nil')
    skyloom.run("run", config, "game1").expect_refusal("game1")


def test_a_missing_config_is_named(skyloom):
    skyloom.run("absent.lua").expect_refusal("cannot read the config absent.lua")
    skyloom.run().expect_refusal("CONFIG")


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("local x = = 1", "main.lua:1: unexpected symbol"),
        ('require "absent"', "module 'absent' not found"),
        ('require "skynet".sleep(1)', "move it into skynet.start"),
        ('require "skynet".start(function() error "no map" end)', "main.lua:1: no map"),
    ],
)
def test_a_failing_start_service_is_reported_on_the_terminal_though_the_log_is_a_file(skyloom, source, complaint):
    skyloom.write("main.lua", source)
    node = skyloom.start("main", logger="node.log")
    node.expect_refusal(complaint)
    assert node.log().startswith("skyloom: snlua main failed to start: ")
    assert complaint in (skyloom.folder / "node.log").read_text()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_runs_the_shutdown_hooks_and_exits_with_zero(skyloom, number):
    skyloom.write("main.lua", HOOKS % 'skynet.error "players saved"')
    node = skyloom.start("main")
    node.wait_for_log("ready")
    node.signal(number)
    assert node.exit_status() == 0
    assert node.log().index("players saved") < node.log().index("storage stopped")


def test_a_hook_that_fails_gives_status_one_and_the_later_ones_still_run(skyloom):
    skyloom.write("main.lua", HOOKS % 'error "the disk is full"')
    node = skyloom.start("main")
    node.wait_for_log("ready")
    node.signal(signal.SIGTERM)
    node.expect_refusal("the disk is full")
    assert "storage stopped" in node.log()


def test_a_handler_that_is_stuck_outside_lua_does_not_keep_the_process(skyloom):
    os.mkfifo(skyloom.folder / "pipe")
    skyloom.write("main.lua", 'require "skynet".start(function() print "opening" io.open "pipe" end)')
    node = skyloom.start("main")
    node.wait_for_log("opening")
    node.stop()
    assert "stuck" in node.log()


def test_a_log_line_does_not_cut_a_line_that_a_service_is_printing(skyloom):
    source = """local skynet = require "skynet"
        skynet.start(function()
            io.write "first half, "
            skynet.error "logged"
            repeat skynet.sleep(1) until io.open "go"
            print "second half"
        end)"""
    skyloom.write("main.lua", source)
    node = skyloom.start("main")
    node.wait_for_log("logged\n")
    skyloom.write("go", "")
    assert node.wait_for_log("(.*)second half\n")[1] == "first half, "


def test_sighup_opens_the_log_file_again(skyloom):
    ticking = 'local s = require "skynet" s.start(function() while true do s.error "tick" s.sleep(1) end end)'
    skyloom.write("main.lua", ticking)
    log = skyloom.folder / "node.log"
    node = skyloom.start("main", logger=log)
    for _ in range(2):
        node.wait_until(lambda: log.exists() and "tick" in log.read_text(), "a line in the log file")
        log.rename(log.with_suffix(".old"))
        node.signal(signal.SIGHUP)


def test_a_daemon_returns_once_started_holds_its_pid_file_and_removes_it(skyloom):
    skyloom.write("main.lua", HELLO)
    pid_file = skyloom.folder / "node.pid"
    assert skyloom.start("main", daemon=pid_file, logger="node.log").exit_status() == 0
    pid = int(pid_file.read_text())
    try:
        assert Path(f"/proc/{pid}/exe").resolve() == skyloom.binary.resolve()
        skyloom.start("main", daemon=pid_file).expect_refusal("running already")
    finally:
        os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not pid_file.exists(), "the end of the daemon")


def test_a_daemon_that_cannot_start_says_so_where_it_was_typed(skyloom):
    skyloom.start("absent", daemon="node.pid", logger="node.log").expect_refusal('there is no service "absent"')

"""C services and C modules that were written for Skynet. SKYLOOM_PEER names the binary in a built Skynet checkout."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from bench.measure import skynet_paths
from harness.plugin import named_by

SUPPORT = Path(__file__).parent / "support"
SNIPPETS = {
    "borrower": """int puppet_secret(void);
        int luaopen_borrower(lua_State* L) { return lua_pushinteger(L, puppet_secret()), 1; }""",
    "greedy": "void* skynet_mq_create(uint32_t); int greedy_init(void) { return !skynet_mq_create(1); }",
    "skynet": """int luaopen_skynet_extra(lua_State* L) { return lua_pushstring(L, "extra"), 1; }
        #define PART(name) int luaopen_skynet_##name(lua_State* L) { return lua_pushstring(L, #name), 1; }
        PART(mongo_driver) PART(extra_core) PART(crypt) PART(netpack) PART(sharetable_core) PART(debugchannel)""",
}
PROGRAMS = ["c_services", "c_modules", "c_sockets"]
GREETER = """local skynet = require "skynet"
skynet.start(function() skynet.error("hello from", skynet.self()) end)"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with each module, as NAME.so."""
    folder = tmp_path_factory.mktemp("modules")
    for name, code in SNIPPETS.items():
        (folder / f"{name}.c").write_text(f'#include "api.h"\n{code}\n')
    for source in [*SUPPORT.glob("*.c"), *folder.glob("*.c")]:
        flags = ["-shared", "-fPIC", "-pthread", "-Wall", "-Wextra", "-Werror", f"-I{SUPPORT}"]
        subprocess.run(["cc", *flags, source, "-o", folder / f"{source.stem}.so"], check=True)
    shutil.copy(folder / "puppet.so", folder / "game.puppet.so")
    return folder


def paths(built):
    return {"cpath": f"{built}/?.so", "lua_cpath": f"{built}/?.so", "logpath": "."}


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_cases_pass(skyloom, built, program):
    node = skyloom.start(program, **paths(built))
    node.expect_cases_to_pass()
    assert "has no handler" not in node.log()


@pytest.mark.parametrize("program", PROGRAMS)
def test_skynet_gives_the_same_results(skyloom, built, program):
    skyloom.binary = Path(named_by("SKYLOOM_PEER"))
    keys = skynet_paths(skyloom.binary, skyloom.sources)
    keys |= {key: f"{keys[key]};{built}/?.so" for key in ("cpath", "lua_cpath")}
    skyloom.start(program, logpath=".", **keys).expect_cases_to_pass()


def test_what_is_refused_is_logged_with_its_cause(skyloom, built):
    node = skyloom.start("c_beyond", **paths(built))
    node.expect_cases_to_pass()
    lines = [
        'skynet_setenv: the key "colour" is set already',
        "skynet_callback: only a C service can set its callback",
        "skynet_sendname: the message is NULL, but its size is 10",
        "skynet_socket_listen: 70000 is no port",
        'skynet_command: there is no command "DANCE"',
        "mallctl_int64: Skyloom has no jemalloc",
        "undefined symbol: skynet_mq_create (docs/from-skynet.md",
        "it has neither the function direct_init nor",
        "long" * 500 + "|12",
        "] heap of ",
        " KiB\n",
    ]
    assert [line for line in lines if line not in node.log()] == []


@pytest.mark.parametrize(("logger", "shown"), [(None, "NULL"), ("game.log", "game.log")])
def test_a_c_service_can_be_the_log_service(skyloom, built, logger, shown):
    skyloom.write("greeter.lua", GREETER)
    node = skyloom.start("greeter", logservice="scribe", logger=logger, **paths(built))
    node.wait_for_log(r"^scribe (\d+): hello from \1$")
    node.signal(signal.SIGHUP)
    node.wait_for_log("^scribe reopens$")
    node.stop()
    assert f"scribe writes to {shown}\n" in node.log()


def test_a_log_service_that_fails_stops_the_start(skyloom, built):
    node = skyloom.start("main", logservice="puppet", logger="refuse", **paths(built))
    node.expect_refusal('cannot launch "puppet": its init function returned 7')


def test_the_command_abort_ends_the_node(skyloom, built):
    skyloom.write("quitter.lua", 'require("skynet").start(function() require("direct").command "ABORT" end)')
    assert skyloom.start("quitter", **paths(built)).exit_status() == 0


def test_a_c_service_runs_under_skyloom_test(skyloom, built):
    skyloom.write("config.lua", f'cpath = "{built}/?.so" lua_path = "{SUPPORT}/?.lua;{skyloom.sources[-1]}/?.lua"')
    skyloom.write("main.lua", 'require("skynet").start(function() end)')
    skyloom.write(
        "tests/timer_test.lua",
        """local skynet, test, observer = require "skynet", require "skyloom.test", require "observer"
        test.case("its timer is on the virtual clock", function()
            local before = skynet.now()
            observer.ask(skynet.launch "puppet", "command TIMEOUT 2000")
            assert(observer.take() == "message 1 1 0 NULL" and skynet.now() - before >= 2000)
        end)""",
    )
    node = skyloom.run("test")
    assert node.exit_status() == 0
    assert "ok    its timer" in node.log()


def expect_modules(skyloom, wanted, **keys):
    """`wanted` has the start of what `require "skynet.NAME"` gives or raises, by NAME."""
    skyloom.write(
        "asker.lua",
        f"""local skynet = require "skynet"
        for name in ("{" ".join(wanted)}"):gmatch "%S+" do
            skynet.error(name .. " gives", (select(2, pcall(require, "skynet." .. name))))
        end
        skynet.error "asked all" """,
    )
    node = skyloom.start("asker", **keys)
    node.wait_for_log("asked all")
    assert [name for name, start in wanted.items() if f"] {name} gives {start}" not in node.log()] == []
    return node


def test_a_skynet_so_gives_the_modules_that_work_here_and_that_we_lack(skyloom, built):
    theirs = {"mongo.driver": "mongo_driver", "extra": "extra", "extra.core": "extra_core"}
    ours = {"crypt": "table", "netpack": "table"}
    refused = dict.fromkeys(["sharetable.core", "debugchannel"], "Skyloom has no module")
    expect_modules(skyloom, theirs | ours | refused | {"typo": "module 'skynet.typo' not found"}, **paths(built))


def test_a_skynet_so_that_cannot_load_says_why(skyloom):
    skyloom.write("luaclib/skynet.so", "text")
    node = expect_modules(skyloom, {"mongo.driver": "Skyloom has no module"})
    assert "skynet.so: file too short" in node.log()


def test_the_parts_of_a_real_checkout_that_would_misbehave_are_refused(skyloom):
    parts = "cluster.core datasheet.core multicast.core sharedata.core sharedata.corelib sharetable.core remotedebug"
    wanted = dict.fromkeys(parts.split(), "Skyloom has no module") | {"db.mongo": "table", "core": "table"}
    expect_modules(skyloom, wanted, **skynet_paths(Path(named_by("SKYLOOM_PEER")), skyloom.sources))


def test_skynets_own_gate_runs_unchanged(skyloom):
    keys = skynet_paths(Path(named_by("SKYLOOM_PEER")), skyloom.sources)
    skyloom.start("c_gate", **keys).expect_cases_to_pass()


def test_skynets_own_logger_runs_unchanged_under_another_name(skyloom):
    skyloom.write("cservice/old.logger.so", (Path(named_by("SKYLOOM_PEER")).parent / "cservice/logger.so").read_bytes())
    skyloom.write("greeter.lua", GREETER)
    node = skyloom.start("greeter", logservice="old.logger")
    node.wait_for_log(r"^\[:\w{8}\] hello from")
    node.stop()

"""Which module a name gives, and what is said when there is none."""

from pathlib import Path

import pytest

PROBE = """
local skynet = require "skynet.manager"
skynet.start(function()
	skynet.error("RESULT", select(2, pcall(function() %s end)))
	skynet.abort()
end)
"""
OLD_NAMES = "cluster crypt datacenter dns memory mqueue multicast netpack profile sharedata socket socketchannel"


def result(skyloom, code, **keys):
    skyloom.write("probe.lua", PROBE % code)
    return skyloom.start("probe", **keys).wait_for_log("RESULT (.*)")[1]


def test_the_names_from_before_skynet_1_0_give_the_same_modules(skyloom):
    code = f"""for name in ("{OLD_NAMES} socketdriver sharemap stm"):gmatch "%S+" do
        assert(require(name) == require("skynet." .. name), name)
    end return "all" """
    assert result(skyloom, code) == "all"


def test_a_games_own_module_wins_over_an_old_name(skyloom):
    skyloom.write("socket.lua", 'return "mine"')
    assert result(skyloom, 'return (require "socket")') == "mine"


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("skynet.snax", "skynet.dispatch"),
        ("snax", "skynet.dispatch"),
        ("mongo", "skyloom.db, or build a Skynet checkout"),
        ("skynet.remotedebug", "inject"),
        ("snax.loginserver", "skyloom.gateway"),
        ("skynet.cluster.core", "own workings"),
        ("skynet.sockte", "module 'skynet.sockte' not found"),
    ],
)
def test_what_we_lack_says_what_to_use(skyloom, name, advice):
    assert advice in result(skyloom, f'require "{name}"')


@pytest.mark.parametrize("name", ["sproto", "sproto.core", "sprotoloader", "bson", "client.crypt"])
def test_a_module_that_comes_with_skynet_says_where_to_get_it(skyloom, name):
    assert "build a checkout" in result(skyloom, f'return (select(2, pcall(require, "{name}")):gsub("%s+", " "))')


def test_a_checkout_gives_only_what_we_lack(skyloom):
    for name in ("skynet", "skynet/queue", "skynet/snax", "compat10/crypt"):
        skyloom.write(f"skynet/lualib/{name}.lua", 'return "checkout"')
    skyloom.write("skynet/luaclib/skynet.so", "a library that cannot load")
    code = """return table.concat({ require "snax", type(require "skynet.queue"), type((require "crypt")),
        (select(2, pcall(require, "skynet.remotedebug"))) }, " ")"""
    paths = {"lua_path": "skynet/lualib/?.lua;skynet/lualib/compat10/?.lua", "lua_cpath": "skynet/luaclib/?.so"}
    assert result(skyloom, code, **paths).startswith("checkout function table Skyloom has no module 'skynet.remoted")


def test_a_stock_service_that_fails_to_start_names_the_checkouts_file_whose_copy_would_run(skyloom):
    edited = 'require("skynet").start(function() end)'
    skyloom.write("skynet/lualib/skynet.lua", "")
    skyloom.write("skynet/service/debug_console.lua", edited)
    code, path = 'skynet.newservice "debug_console" return "started"', "skynet/service/?.lua;./?.lua"
    assert "if you have edited skynet/service/debug_console.lua, copy it" in result(skyloom, code, luaservice=path)
    assert "edited" not in result(skyloom, code).partition("failed to start")[2]
    skyloom.write("debug_console.lua", edited)
    assert result(skyloom, code, luaservice=path) == "started"


@pytest.mark.parametrize(("config", "found"), [("harbor = 0", "./script/items.lua"), ("", "script/items.lua")])
def test_a_game_from_skynet_that_runs_in_its_checkout_has_skynets_default_paths(skyloom, config, found):
    skyloom.write("lualib/skynet.lua", 'error "checkout"')
    skyloom.write("script/items.lua", "")
    skyloom.write("service/main.lua", PROBE % 'return package.searchpath("items", package.path .. ";./script/?.lua")')
    skyloom.write("script/config", config)
    assert skyloom.run("script/config").wait_for_log("RESULT (.*)")[1] == found


def test_ours_win_also_over_a_checkouts_subfolder_on_the_path(skyloom):
    for name in ("skynet", "skynet/sharedata", "skynet/sharetable", "skynet/extra", "http/url"):
        skyloom.write(f"skynet/lualib/{name}.lua", 'return "checkout"')
    code = """return table.concat({ tostring(require "sharedata" == require "skynet.sharedata"),
        type(require("sharetable").query), type(require("url").parse), (require "extra") }, " ")"""
    path = "skynet/lualib/skynet/?.lua;skynet/lualib/http/?.lua"
    assert result(skyloom, code, lua_path=path) == "true function function checkout"


def test_debians_c_modules_load_from_lua_cpath(skyloom):
    (folder,) = Path("/usr/lib").glob("*/lua/5.4")
    for name in ("cjson", "lpeg", "lfs"):
        skyloom.write(f"native/{name}.so", (folder / f"{name}.so").read_bytes())
    code = """return table.concat({ require("cjson").encode { 1 }, require("lpeg").R "az":match "x",
        require("lfs").attributes("native", "mode"), package.searchpath("lfs", package.cpath) }, " ")"""
    assert result(skyloom, code, lua_cpath="native/?.so") == "[1] 2 directory native/lfs.so"


def test_each_unique_service_of_a_checkouts_snax_is_started_by_it_once(skyloom):
    skyloom.write("skynet/snax.lua", "return { rawnewservice = function(name, count) return #name + count end }")
    code = """local function ask(...) return skynet.call(".service", "lua", ...) end
        return table.concat({ ask("LAUNCH", "snaxd", "a", 10), ask("LAUNCH", "snaxd", "bb", 10),
            ask("LAUNCH", "snaxd", "a", 20), ask("GLAUNCH", "snaxd", "a", 30), ask("GQUERY", "snaxd", "a") }, " ")"""
    assert result(skyloom, code) == "11 12 11 31 31"


def test_a_service_with_its_own_socket_protocol_can_load_the_modules_that_need_no_socket(skyloom):
    names = "http.httpd http.internal http.url skynet.cluster skynet.multicast skynet.sharetable skynet.memory"
    code = f"""skynet.register_protocol {{ name = "socket", id = skynet.PTYPE_SOCKET }}
        for name in ("{names}"):gmatch "%S+" do require(name) end return "all" """
    assert result(skyloom, code) == "all"


LOADER = """
local name = (...):match "%S+"
local main = assert(loadfile(package.searchpath(name, LUA_SERVICE, "") or error("no service " .. name)))
package.path, package.cpath, STARTED_BY = "extra/?.lua;" .. LUA_PATH, LUA_CPATH, ...
main()
"""


def test_a_games_own_lualoader_starts_its_services_and_ours(skyloom):
    skyloom.write("boot/loader.lua", LOADER)
    skyloom.write("extra/hidden.lua", 'return "found"')
    code = 'skynet.newservice "gate" return STARTED_BY .. " " .. require "hidden"'
    assert result(skyloom, code, lualoader="boot/loader.lua") == "probe found"


def test_skylooms_modules_load_where_a_loader_has_set_no_service_name(skyloom):
    assert result(skyloom, 'SERVICE_NAME = nil return type(require("skyloom.gateway").push)') == "function"


def test_a_checkouts_lualoader_is_not_run(skyloom):
    for name in ("skynet", "loader"):
        skyloom.write(f"skynet/lualib/{name}.lua", 'error "checkout"')
    assert result(skyloom, "return SERVICE_NAME", lualoader="skynet/lualib/loader.lua") == "probe"


def test_init_all_runs_the_waiting_init_functions_once(skyloom):
    skyloom.write(
        "early.lua",
        """local skynet, runs = require "skynet", 0
        skynet.init(function() runs = runs + 1 end)
        require("skynet.require").init_all()
        local before_start = runs
        skynet.start(function() skynet.error("runs:", before_start, runs) end)""",
    )
    assert skyloom.start("early").wait_for_log("runs: (.*)\n")[1] == "1 1"


def test_the_code_cache_has_loadfile(skyloom):
    skyloom.write("seven.lua", "return 7")
    assert result(skyloom, 'return require("skynet.codecache").loadfile "seven.lua"()') == "7"


def test_a_cjson_that_is_not_there_is_named(skyloom):
    assert result(skyloom, 'package.cpath = "?.so" require "cjson"').startswith("module 'cjson' not found")

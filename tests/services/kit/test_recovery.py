"""What only the log and the exit status show: stop hooks, giving up, runaway handlers, and log lines."""

import re
import signal

import pytest

HEAD = """
local skynet = require "skynet.manager"
local log = require "skyloom.log"
local service = require "skyloom.service"
"""
MEMBER = """
local name, habit = ...
service.start {
    name = name,
    restart = (habit == "restart" or habit == "hang_supervised") and { delay = 0.001 },
    commands = { ping = function() end },
    on_stop = function()
        skynet.sleep(1)
        log.info("stopped", { name = name, again = pcall(service.call, name, "ping") })
        if habit == "raise" then error "cannot save" end
        if habit and habit:find "hang" then skynet.wait() end
    end,
}
"""


def start(skyloom, body, services=None, **keys):
    for name, text in (services or {}).items():
        skyloom.write(f"{name}.lua", HEAD + text)
    skyloom.write("main.lua", f'{HEAD}skynet.start(function() {body} skynet.error "ready" end)')
    node = skyloom.start("main", **keys)
    node.wait_for_log("ready")
    return node


def stops(node):
    return re.findall(r"stopped again=false name=\.(\w+)", node.log())


def test_stop_hooks_run_in_reverse_start_order_which_a_restart_keeps(skyloom):
    body = """
    skynet.newservice("member", ".a") skynet.newservice("member", ".b", "restart") skynet.newservice("member", ".c")
    skynet.kill ".b"
    repeat skynet.sleep(1) until skynet.localname ".b"
    """
    node = start(skyloom, body, {"member": MEMBER})
    node.stop()
    assert stops(node) == ["c", "b", "a"]


@pytest.mark.parametrize(
    ("habit", "complaint"),
    [("raise", "cannot save"), ("hang", "no answer in 1 s"), ("hang_supervised", "did not shut down cleanly")],
)
def test_a_bad_stop_hook_sets_the_status_and_the_others_still_run(skyloom, habit, complaint):
    body = f'skynet.newservice("member", ".a") skynet.newservice("member", ".b", "{habit}")'
    node = start(skyloom, body, {"member": MEMBER}, shutdown_timeout=1)
    node.signal(signal.SIGTERM)
    node.expect_refusal(complaint)
    assert stops(node) == ["b", "a"]


@pytest.mark.parametrize("fault", ["skynet.timeout(1, skynet.exit)", 'error "no luck"', "skynet.exit()"])
def test_restarts_back_off_and_end_loudly(skyloom, fault):
    frail = f"""
    service.start {{
        name = ".frail",
        restart = {{ limit = 4, delay = 0.01, max_delay = 0.05 }},
        on_start = function() if skynet.getenv "broken" then {fault} end end,
    }}"""
    node = start(
        skyloom, 'skynet.newservice "frail" skynet.setenv("broken", "1") skynet.kill ".frail"', {"frail": frail}
    )
    node.wait_for_log(r"ERROR GIVING UP.* name=\.frail restarts=4")
    assert re.findall(r"WARN .* delay=([\d.]+)", node.log()) == ["0.01", "0.02", "0.04", "0.05"]
    node.stop()


SPINS = {
    "plain": "while true do end",
    "under_pcall": "while true do pcall(function() while true do end end) end",
    "in_a_coroutine": "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
    "in_a_queue": "turn(function() while true do end end)",
    "in_our_library": 'while true do log.debug "unseen" end',
}


@pytest.mark.probes_busy_lua
@pytest.mark.parametrize("spin", SPINS.values(), ids=SPINS)
def test_a_runaway_handler_is_interrupted_and_its_service_lives(skyloom, spin):
    spinner = f"""local turn, forked = require "skynet.queue"(), false
    service.start {{ commands = {{
        spin = function() skynet.fork(coroutine.wrap(function() forked = true end)) {spin} end,
        ask = function() skynet.sleep(40) return turn(function() return forked end) end,
    }} }}"""
    body = """local spinner = skynet.newservice "spinner"
    skynet.error("outcome", pcall(service.call, spinner, "spin"))
    skynet.error("afterwards", service.call(spinner, "ask"))"""
    log = start(skyloom, body, {"spinner": spinner}, handler_timeout=0.3).log()
    assert re.search(r'spinner is interrupted: .*"handler_timeout"(.*\n)+.*traceback:\n.*spinner.lua:7', log)
    assert re.search("outcome false .*the handler was interrupted(.*\n)+.*afterwards true", log)


@pytest.mark.probes_busy_lua
def test_a_player_goes_on_after_a_runaway_command(skyloom):
    player = """require "skyloom.agent".start { commands = {
        spin = function() skynet.sleep(1) while true do pcall(function() while true do end end) end end,
        look = function() return "fine" end,
    } }"""
    body = 'require "skyloom.gateway".open { agent = "player", listen = "ws://127.0.0.1:" .. skynet.getenv "port" }'
    guest = start(skyloom, body, {"player": player}, handler_timeout=0.5).guest()
    for number, command in enumerate(["spin", "spin", "look"], 100):
        guest.send({"id": number, "cmd": command})
    assert [guest.reply()["error"]["code"] for _ in range(2)] == ["internal", "internal"]
    assert guest.reply()["result"] == "fine"


OPEN = """require "skyloom.gateway".open {
    agent = "player", agents = 1, listen = "ws://127.0.0.1:" .. skynet.getenv "port",
}"""
COMPUTE = """local function compute(seconds)
    local done_at = skynet.hpc() + seconds * 1e9
    repeat until skynet.hpc() > done_at
end
"""


def test_a_refusal_in_a_service_reaches_the_client_and_is_logged_only_if_nobody_hears_it(skyloom):
    shop = 'service.start { name = ".shop", commands = { take = function(c) require "skyloom.agent".refuse(c) end } }'
    player = """require "skyloom.agent".start { commands = {
        buy = function() service.call(".shop", "take", "sold_out") end,
        order = function() service.send(".shop", "take", "unheard") end,
    } }"""
    node = start(skyloom, f'skynet.newservice "shop" {OPEN}', {"shop": shop, "player": player})
    guest = node.guest()
    guest.expect_error("sold_out", "buy")
    guest.call("order")
    node.wait_for_log("refused with unheard")
    assert "sold_out" not in node.log()


@pytest.mark.probes_busy_lua
def test_by_default_an_agent_is_interrupted_but_not_its_start_or_another_service(skyloom):
    player = """require "skyloom.agent".start { commands = {
        spin = function() service.send(".slow", "work") while true do end end,
    } }
    compute(6.5)"""
    slow = 'service.start { name = ".slow", commands = { work = function() compute(6.5) log.info "worked" end } }'
    services = {"player": COMPUTE + player, "slow": COMPUTE + slow}
    node = start(skyloom, f'skynet.newservice "slow" {OPEN}', services, thread=3)
    node.guest().expect_error("internal", "spin")
    node.wait_for_log("worked")
    assert re.findall(r"snlua (\w+) is interrupted: it has been on one message for 5 s", node.log()) == ["player"]


@pytest.mark.probes_busy_lua
def test_handler_timeout_can_give_an_agent_longer(skyloom):
    player = 'require "skyloom.agent".start { commands = { work = function() compute(6.5) return "done" end } }'
    assert start(skyloom, OPEN, {"player": COMPUTE + player}, handler_timeout=600).guest().call("work") == "done"


@pytest.mark.parametrize("keys", [{"handler_timeout": "soon"}, {"handler_timeout": 0}, {"log_level": "loud"}])
def test_a_bad_key_is_named(skyloom, keys):
    skyloom.write("main.lua", HEAD)
    skyloom.start("main", **keys).expect_refusal(f'the config key "{next(iter(keys))}" must be')


def test_log_lines_have_levels_and_fields_that_text_cannot_forge(skyloom):
    body = r"""
    log.info "unseen"
    log.with { room = 7, who = "x" }.warn("two\nlines", { who = 'a b="c"\n', list = { 1, 2 }, none = "", ok = false })
    log.error("enabled", { info = log.enabled "info", warn = log.enabled "warn" })
    """
    log = start(skyloom, body, log_level="warn").log()
    assert re.findall(r"\] ((?:INFO|WARN|ERROR).*)", log) == [
        r'WARN two\nlines list=[1,2] none="" ok=false room=7 who="a b=\"c\"\n"',
        "ERROR enabled info=false warn=true",
    ]

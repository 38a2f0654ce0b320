"""/metrics, and skyloom.metrics."""

import subprocess

from harness import PATIENCE
from services.operations.clinic import Admin

SECONDS = "skyloom_command_duration_seconds"


def test_commands_and_the_games_figures_are_counted_in_a_form_that_promtool_accepts(skyloom):
    admin = Admin(skyloom).ready()
    ada, bob = admin.node.guest(), admin.node.guest()
    ada.call("dig", ore="gold", depth=1)
    bob.call("dig", ore="gold", depth=2)
    bob.call("dig", ore='a "b"\\', depth=30)
    ada.call("nap")
    ada.expect_error("no", "refuse")
    ada.expect_error("internal", "fail")
    ada.call("play")
    ada.call("room.wave")
    bob.logout()

    wanted = {
        f'{SECONDS}_count{{command="dig"}}': 3,
        f'{SECONDS}_count{{command="sys.guest"}}': 2,
        f'{SECONDS}_count{{command="room.wave"}}': 1,
        f'{SECONDS}_bucket{{command="nap",le="0.01"}}': 0,
        f'{SECONDS}_bucket{{command="nap",le="+Inf"}}': 1,
        'skyloom_command_refusals_total{command="refuse"}': 1,
        'skyloom_command_failures_total{command="refuse"}': 0,
        'skyloom_command_failures_total{command="fail"}': 1,
        'skyloom_services{service="patient"}': 2,
        'skyloom_log_lines_total{level="error"}': 1,
        "skyloom_players": 1,
        "skyloom_rooms": 1,
        'clinic_digs_total{ore="gold"}': 2,
        r'clinic_digs_total{ore="a \"b\"\\"}': 1,
        'clinic_depth_meters_bucket{le="1"}': 1,
        'clinic_depth_meters_bucket{le="2.5"}': 2,
        "clinic_depth_meters_count": 3,
        "clinic_depth_meters_sum": 33,
        "clinic_lamps": -1.5,
    }
    admin.node.wait_until(lambda: admin.metrics().get(f'{SECONDS}_count{{command="sys.logout"}}'), "the last count")
    figures = admin.metrics()
    assert {name: figures.get(name) for name in wanted} == wanted
    text = admin.get("/metrics")[1]
    check = subprocess.run(
        ["promtool", "check", "metrics"], input=text, capture_output=True, text=True, timeout=PATIENCE
    )
    assert (check.returncode, check.stdout + check.stderr) == (0, "")


def test_a_client_cannot_multiply_labels(skyloom):
    admin = Admin(skyloom).ready()
    player = admin.node.guest()
    player.call("play")

    def send_novelties(numbers):
        for number in numbers:
            for command in [f'x"{number}', f"room.x{number}", f"sys.x{number}"]:
                player.expect_error("unknown_command", command)
            player.call("dig", ore=f"ore{number}")
        counted = f'{SECONDS}_count{{command="dig"}}'
        admin.node.wait_until(lambda: admin.metrics().get(counted) == numbers.stop, "the last count")
        return admin.metrics()

    before, after = send_novelties(range(1)), send_novelties(range(1, 20))
    assert after.keys() == before.keys()
    assert after['clinic_digs_total{ore="other"}'] == 20


def test_a_game_that_answers_to_any_name_has_a_bounded_number_of_labels(skyloom):
    commands = "setmetatable({}, { __index = function() return function() end end })"
    skyloom.write("patient.lua", f'require("skyloom.agent").start {{ commands = {commands} }}')
    opening = (
        '{ agent = "patient", listen = "ws://127.0.0.1:" .. skynet.getenv "port", limits = { request_burst = 999 } }'
    )
    skyloom.write(
        "open.lua",
        f'local skynet = require "skynet" skynet.start(function() require("skyloom.gateway").open {opening} end)',
    )
    admin = Admin(skyloom, "open").ready()
    player = admin.node.guest()
    for number in range(520):
        player.call(f"c{number}")
    admin.node.wait_until(lambda: admin.metrics()[f'{SECONDS}_count{{command="(other)"}}'] == 20, "the overflow")


def test_a_reload_keeps_a_counter_and_can_add_one(skyloom):
    source = """local metrics = require "skyloom.metrics"
        local old = metrics.counter("old_total", { help = "Old." })
        --1
        local command = {}
        function command.count() old:add() --2
        end
        require("skyloom.agent").start { commands = command }"""
    skyloom.write("patient.lua", source)
    admin = Admin(skyloom).ready()
    player = admin.node.guest()
    player.call("count")
    new = 'local new = metrics.counter("new_total", { help = "New." })'
    skyloom.write("patient.lua", source.replace("--1", new).replace("--2", "new:add(5)"))
    outcome = admin.ask("reload")
    assert outcome["succeeded"], outcome
    player.call("count")
    assert [admin.metrics()[name] for name in ["old_total", "new_total"]] == [2, 5]


MAYFLY = """
local skynet = require "skynet"
skynet.start(function()
    skynet.dispatch("lua", function(_, _, is_last)
        for _ = 1, 100000 do end
        skynet.retpack()
        if is_last then skynet.exit() end
    end)
end)
"""
SWARM = """
local skynet = require "skynet"
skynet.start(function()
    for index = 1, 10 do
        local mayfly = skynet.newservice("mayfly", index)
        for call = 1, 20 do skynet.call(mayfly, "lua", call == 20) end
    end
end)
"""


def test_the_work_of_services_that_end_between_scrapes_is_counted(skyloom):
    skyloom.write("mayfly.lua", MAYFLY)
    skyloom.write("swarm.lua", SWARM)
    admin = Admin(skyloom, "swarm").ready()
    admin.node.wait_until(lambda: not admin.metrics().get('skyloom_services{service="mayfly"}'), "their end")
    metrics = admin.metrics()
    assert 200 <= metrics['skyloom_service_messages_total{service="mayfly"}'] < 300
    assert metrics['skyloom_service_cpu_seconds_total{service="mayfly"}'] > 0

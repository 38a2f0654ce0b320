"""Health checks, and whom the admin port answers."""

import http.client
import signal
import time
from contextlib import closing

import pytest

from harness import PATIENCE
from services.operations.clinic import TOKEN, Admin

SLOW = """
local skynet = require "skynet"
local function await(path)
    while not io.open(path) do skynet.sleep(1) end
end
require("skyloom.service").start {
    commands = {},
    on_start = function() await "started" end,
    on_stop = function() await "stopped" end,
}
"""


def test_a_node_is_healthy_throughout_and_ready_only_between_starting_and_draining(skyloom):
    skyloom.write("slow.lua", SLOW)
    admin = Admin(skyloom, "slow")
    assert [admin.get("/healthz"), admin.get("/readyz")] == [(200, "ok\n"), (503, "starting\n")]
    skyloom.write("started", "")
    assert admin.ready().metrics()["skyloom_ready"] == 1
    admin.node.signal(signal.SIGTERM)
    admin.node.wait_until(lambda: admin.get("/readyz") == (503, "draining\n"), "draining")
    assert admin.get("/healthz")[0] == 200
    skyloom.write("stopped", "")
    assert admin.node.exit_status() == 0


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"admin": "0.0.0.0:0"}, 'is not loopback, so it needs the config key "admin_token"'),
        ({"admin": "[::]:0"}, "is not loopback"),
        ({"admin": "127.0.0.1:0", "admin_token": "short"}, '"admin_token" must be 16 or more'),
        ({"admin": "127.0.0.1:0", "admin_token": ""}, '"admin_token" must be 16 or more'),
        ({"admin": "127.0.0.1:port"}, 'the config key "admin" must be an address'),
    ],
)
def test_a_bad_address_or_token_stops_the_start(skyloom, keys, complaint):
    node = skyloom.start("clinic", **keys)
    node.expect_refusal(complaint)
    assert "listening" not in node.log()


def test_a_port_in_use_names_the_key(skyloom):
    taken = Admin(skyloom).port
    skyloom.start("clinic", admin=f"127.0.0.1:{taken}").expect_refusal('in use (the config key "admin")')


def test_a_port_alone_means_loopback(skyloom):
    skyloom.start("clinic", admin=":0").wait_for_log(r"the dashboard is at http://127\.0\.0\.1:[1-9]")


def test_a_game_may_have_a_key_of_that_name_for_itself(skyloom):
    skyloom.serve("clinic", admin="root").wait_for_log("there is no dashboard")


def test_a_token_guards_all_but_the_health_checks_and_the_page(skyloom):
    admin = Admin(skyloom, admin_token=TOKEN).ready()
    for wrong in [{}, {"Authorization": f"Bearer {TOKEN}x"}, {"Authorization": TOKEN}, {"Cookie": f"token={TOKEN}"}]:
        assert [admin.get(f"/metrics?token={TOKEN}", wrong)[0], admin.post("reload", {}, wrong)[0]] == [401, 401]
    right = {"Authorization": f"Bearer {TOKEN}", "Host": "game.test"}
    assert [admin.get("/metrics", right)[0], admin.post("reload", {}, right)[0]] == [200, 200]
    assert [admin.get(path)[0] for path in ["/", "/healthz"]] == [200, 200]
    assert TOKEN not in admin.node.log()


def test_what_another_site_can_send_changes_nothing(skyloom):
    admin = Admin(skyloom).ready()
    player = admin.node.guest()
    kick = {"player": player.id}
    for headers, status in [
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": f"http://127.0.0.1:{admin.node.port}"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": f"other.test:{admin.port}", "Origin": f"http://other.test:{admin.port}"}, 403),
        ({"Host": "127.0.0.1.other.test"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
    ]:
        assert admin.post("kick", kick, headers)[0] == status, headers
    assert admin.get(f"/api/kick?player={player.id}")[0] == 405
    assert admin.get("/metrics", {"Host": "other.test"})[0] == 403
    status, _, headers = admin.request("OPTIONS", "/api/kick", None, {"Origin": "http://other.test"})
    assert status == 405 and "Access-Control-Allow-Origin" not in headers
    assert "frame-ancestors 'none'" in admin.request("GET", "/")[2]["Content-Security-Policy"]
    assert player.call("dig") == "dug"

    own = {"Host": f"localhost:{admin.port}", "Origin": f"http://localhost:{admin.port}"}
    assert admin.post("kick", kick, own)[0] == 200
    assert player.until_closed()[-1]["push"] == "sys.kicked"


def test_bad_requests_are_told_why(skyloom):
    admin = Admin(skyloom).ready()
    assert admin.request("POST", "/api/state", "{", {"Content-Type": "application/json"})[0] == 400
    assert [admin.get(path)[0] for path in ["/nothing", "/../main.lua"]] == [404, 404]
    for command, arguments, complaint in [
        ("kick", {"player": "7"}, '"player" must be'),
        ("ban", {"player": 99}, "no player has the id 99"),
        ("waiting", {"service": 12345}, "no such service"),
        ("profile", {"service": 1, "seconds": 61}, "up to 60 seconds"),
        ("services", {"order": "luck"}, '"order" is'),
    ]:
        assert complaint in admin.answer(command, **arguments)["error"]


def test_a_body_has_a_limit_and_a_connection_a_rate(skyloom):
    admin = Admin(skyloom).ready()
    assert admin.post("state", {"padding": "x" * 66_000})[0] == 413
    start = time.monotonic()
    with closing(http.client.HTTPConnection("127.0.0.1", admin.port, timeout=PATIENCE)) as link:
        for _ in range(25):
            link.request("GET", "/healthz", "x" * 60_000)
            assert link.getresponse().read() == b"ok\n"
    assert time.monotonic() - start > 0.3


def test_a_node_without_a_gateway_is_given_no_database(skyloom):
    skyloom.write("bare.lua", 'require("skynet").start(function() end)')
    admin = Admin(skyloom, "bare", database=None).ready()
    assert "no gateway" in admin.answer("players")["error"]
    assert admin.ask("rooms") == {"rows": [], "total": 0}
    assert list(skyloom.folder.glob("*.db")) == []


@pytest.mark.probes_busy_lua
def test_a_service_in_an_endless_loop_can_be_profiled_and_says_that_it_cannot_answer(skyloom):
    admin = Admin(skyloom).ready()
    mill = admin.node.guest().call("spin")

    def names():
        profile = admin.ask("profile", service=mill, seconds=0.2)
        stacks = sorted(profile["stacks"], key=lambda stack: stack["samples"])
        return [profile["functions"][index]["name"] for index in stacks[-1]["frames"]] if stacks else []

    stack = admin.node.wait_until(names, "a sample")
    assert "command.spin" in stack and stack[-1] == "count_grains"
    [row] = admin.ask("services", filter="mill")["rows"]
    assert row["address"] == mill and row["cpu"] > 0.1, "a turn that has not ended counts"
    assert "does not answer" in admin.answer("waiting", service=mill)["error"]
    admin.node.stop()


def test_players_are_found_on_postgresql_too(skyloom, postgres):
    admin = Admin(skyloom, database=postgres.new_database()).ready()
    for name in ["Ada_L", "AdaXL"]:
        player = admin.node.player()
        player.enter("sys.register", name=name, password="a long password")
    player.call("rename", name="saved")
    player.logout()
    assert [row["logins"][0]["name"] for row in admin.ask("players", query="a_l")] == ["Ada_L"]
    banned = admin.ask("ban", player=player.id, reason="cheat")
    assert (banned["ban"]["reason"], banned["state"], banned["status"]) == ("cheat", '{ name = "saved" }', "offline")

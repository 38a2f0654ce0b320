"""What RFC 9112, RFC 9110 and RFC 6455 ask of the gateway's and the admin port's HTTP."""

import email.utils
import json
import time

import pytest

from harness import WebSocket, websocket
from services.gateway.visitors import BEHIND_A_PROXY, answer, http, knock, on_start

ROUTES = """
gateway.route("GET", "/echo", function(request) return 200, request end)
gateway.route("GET", "/dated", function() return 200, "", { date = "Sun, 06 Nov 1994 08:49:37 GMT" } end)
"""


@pytest.fixture
def site(game):
    game.launcher.write("public/index.html", "a page")
    game.admin = game.launcher.free_port()
    return on_start(game, ROUTES).options('static = "public"').start(admin=f"127.0.0.1:{game.admin}")


def ask(game, *lines, port=None):
    return answer(game.node.connect(port).send("\r\n".join([*lines, "", ""]).encode()))


def test_a_request_needs_one_good_host(site):
    for port in site.node.port, site.admin:
        for hosts in [], ["a", "a"], [""], ["a b"], ["a/b"], ["me@a"], ["a:x"], ["a:1:2"], ["[::1"], ["[z]"], ["é"]:
            status, _, body = ask(site, "GET / HTTP/1.1", *[f"Host: {host}" for host in hosts], port=port)
            assert status == 400 and b"Host" in body, hosts
        for host in "a.example", "A_b:80", "a:", "127.0.0.1:1", "[::1]", "[::ffff:127.0.0.1]:80":
            assert ask(site, "GET / HTTP/1.1", f"Host: {host}", port=port)[0] == 200, host
        assert ask(site, "GET / HTTP/1.0", port=port)[0] == 200
        assert ask(site, "GET / HTTP/1.0", "Host: a", "Host: b", port=port)[0] == 400
    assert knock(site, {"host": "second"}).response()[0] == 400
    head = site.node.connect().send(b"HEAD / HTTP/1.1\r\n\r\n")
    assert head.response()[0] == 400
    head.expect_end()


def test_an_absolute_target_gives_the_path_and_replaces_the_host(site):
    request = json.loads(ask(site, "GET HTTP://game.example:81/echo?a=1 HTTP/1.1", "Host: other")[2])
    assert (request["target"], request["query"]) == ("/echo?a=1", {"a": "1"})
    assert request["headers"] == {"host": "game.example:81"}
    for target in "http://a", "https://a?v=1", "http://[::1]:1/index.html":
        assert ask(site, f"GET {target} HTTP/1.1", "Host: a")[2] == b"a page"
    for target in "index.html", "*", "ftp://a/", "http:///echo", "http://me@a/", "a:80":
        assert ask(site, f"GET {target} HTTP/1.1", "Host: a")[0] == 400, target
    assert ask(site, "GET http://a/ HTTP/1.1")[0] == 400
    WebSocket(site.node.port).send(websocket.request(line="GET http://a/play HTTP/1.1")).expect_upgrade()
    assert ask(site, "GET http://localhost/metrics HTTP/1.1", "Host: other", port=site.admin)[0] == 200
    assert ask(site, "GET http://other/metrics HTTP/1.1", "Host: localhost", port=site.admin)[0] == 403


def test_every_response_has_one_date(site):
    start = int(time.time())
    lines = ["GET /", "GET /echo", "GET /none", "PUT /echo", "GET /skyloom.js", "nonsense"]
    heads = [http(site, line).response()[1] for line in lines] + [knock(site, {}).response()[1]]
    heads += [ask(site, f"GET {path} HTTP/1.0", port=site.admin)[1] for path in ("/", "/healthz", "/none")]
    for headers in heads:
        date = email.utils.parsedate_to_datetime(headers["date"])
        assert email.utils.format_datetime(date, usegmt=True) == headers["date"]
        assert start - 1 <= date.timestamp() <= time.time() + 1
    own = http(site, "GET /dated", Connection="close").reader.read()
    assert own.lower().count(b"\r\ndate:") == 1 and b"1994" in own


def test_the_gateway_agrees_to_no_subprotocol(game):
    knock(game.start(), {"Sec-WebSocket-Protocol": "mqtt, chat"}).expect_upgrade(protocols=())


@pytest.mark.parametrize("first", ["websocket", "http"])
def test_a_proxy_that_is_not_trusted_is_warned_of_once(game, first):
    game.start().guest()
    for _ in range(3):
        if first == "websocket":
            knock(game, {"X-Forwarded-For": "192.0.2.1"}).expect_upgrade()
        else:
            answer(http(game, "GET /", X_Forwarded_For="192.0.2.1"))
    game.node.stop()
    assert game.node.log().count('has X-Forwarded-For, which is ignored: if that is your proxy, list it in "trust') == 1


@pytest.mark.parametrize("has_proxy", [False, True])
def test_there_is_no_such_warning_without_cause(game, has_proxy):
    (game.options(BEHIND_A_PROXY) if has_proxy else game).start()
    knock(game, {"X-Forwarded-For": "192.0.2.1" if has_proxy else None}).expect_upgrade()
    game.node.stop()
    assert "X-Forwarded-For" not in game.node.log()

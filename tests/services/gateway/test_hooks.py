"""Game code that the gateway calls: HTTP routes, and checks of outside identities."""

import http.server as http_server
import json
import ssl
import threading
import urllib.parse

import pytest

from harness import code_of
from harness.certificates import make_certificate
from services.game import dig, expect_state, lua
from services.gateway.visitors import BEHIND_A_PROXY, answer, http, limited, on_start

ROUTES = """
local function chat(...) return skynet.call(skynet.uniqueservice "chat", "lua", ...) end
gateway.route("POST", "/echo", function(request) return 201, request, { ["X-Count"] = 3 } end)
gateway.route("GET", "/cookies", function(request) return 200, request.headers.a, { C = { "a=1", "b=2" } } end)
gateway.route("GET", "/echo", function()
    return 200, "<p>", { ["content-type"] = "text/html", ["Content-Length"] = 9 }
end)
gateway.route("GET", "/slow", function() chat("signal", "slow") chat("await", "go") return 204 end)
gateway.route("GET", "/raise", function() error "a secret" end)
gateway.route("GET", "/nothing", function() end)
gateway.route("GET", "/split", function(request) return 200, "", { Location = request.query.to } end)
"""

PROVIDERS = """
gateway.identity("steam", function(proof)
    local status, body = require("http.httpc").post(skynet.getenv "provider", "/check", { ticket = proof })
    if status == 403 then return nil end
    assert(status == 200, "the provider is down")
    return require("skyloom.json").decode(body).id
end)
gateway.identity("club", function(proof, address)
    if proof == "late" then skynet.wait() end
    if proof == "young" then require("skyloom.agent").refuse("too_young", "come back later from " .. address) end
    return proof
end)
"""


class Provider(http_server.BaseHTTPRequestHandler):
    """The ticket "ok 7" is user 7's."""

    def do_POST(self):
        form = urllib.parse.parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        verdict, _, user = form["ticket"][0].partition(" ")
        self.send_response({"ok": 200, "down": 503}.get(verdict, 403))
        body = json.dumps({"id": int(user or 0)}).encode()
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def provider(tmp_path):
    """The config keys with which a game reaches a provider over HTTPS."""
    authority = make_certificate(tmp_path, "authority")
    certificate = make_certificate(tmp_path, "provider", "IP:127.0.0.1", authority)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate.file, certificate.key)
    with http_server.HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield {"provider": f"https://127.0.0.1:{server.server_port}", "tls_ca": authority.file}
        server.shutdown()


def test_a_route_gets_the_request_and_its_answer_goes_back(game):
    on_start(game, ROUTES).options(f'static = "web", {BEHIND_A_PROXY}').launcher.write("web/index.html", "page")
    target = "/echo?item=%E5%89%91&n=1&n=2"
    sent = http(game.start(), f"POST {target}", "付款".encode(), X_Signature="abc", X_Forwarded_For="192.0.2.1")
    status, headers, body = answer(sent)
    assert (status, headers["x-count"], headers["content-type"]) == (201, "3", "application/json")
    request = json.loads(body)
    assert request.pop("headers")["x-signature"] == "abc"
    assert request.pop("query") == {"item": "剑", "n": ["1", "2"]}
    assert request == {"method": "POST", "path": "/echo", "target": target, "body": "付款", "address": "192.0.2.1"}

    head = sent.send(b"HEAD /echo HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n").reader.read().lower()
    assert head.endswith(b"\r\n\r\n") and head.count(b"content-length") == 1 and b"content-length: 3" in head
    status, headers, body = answer(http(game, "GET /echo"))
    assert (status, headers["content-type"], body) == (200, "text/html", b"<p>")
    status, headers, _ = answer(http(game, "PUT /echo"))
    assert (status, headers["allow"]) == (405, "GET, POST")
    both = game.node.connect().send(b"GET /cookies HTTP/1.0\r\nA: x\r\nA: y\r\n\r\n").reader.read()
    assert b"\r\nC: a=1\r\nC: b=2\r\n" in both and both.endswith(b"x, y")
    assert answer(http(game, "GET /"))[2] == b"page"
    assert answer(http(game, "GET /echo/more"))[0] == 404


def test_a_route_that_fails_gives_500_and_only_the_log_says_why(game):
    limited(on_start(game, ROUTES), message_bytes=1000).start()
    for target in "/raise", "/nothing", "/split?to=a%0D%0ASet-Cookie:%20b":
        status, headers, body = answer(http(game, f"GET {target}"))
        assert status == 500 and b"secret" not in body and "set-cookie" not in headers
    game.node.wait_for_log(r"(?s)GET /raise failed: .*a secret.*GET /nothing failed: a route returns a status")
    assert answer(http(game, "POST /echo", b"x" * 1001))[0] == 413
    assert answer(http(game, "POST /echo", b"x" * 1000))[0] == 201


def test_requests_past_the_limit_get_503_while_one_waits(game):
    player = limited(on_start(game, ROUTES), http_requests=1).start().guest()
    waiting = http(game, "GET /slow")
    lua(player, 'chat("await", "slow")')
    assert answer(http(game, "GET /echo"))[0] == 503
    lua(player, 'chat("signal", "go")')
    assert [answer(waiting)[0], answer(http(game, "GET /echo"))[0]] == [204, 200]


def test_one_address_cannot_take_all_the_places_of_routes(game):
    limited(on_start(game, ROUTES), http_requests=2, http_requests_per_address=1).options(BEHIND_A_PROXY).start()
    player, waiting = game.guest(), http(game, "GET /slow", X_Forwarded_For="192.0.2.1")

    def status_for(address):
        return answer(http(game, "GET /echo", X_Forwarded_For=address))[0]

    lua(player, 'chat("await", "slow")')
    assert [status_for(f"192.0.2.{last}") for last in (1, 1, 2, 2)] == [429, 429, 200, 200]
    lua(player, 'chat("signal", "go")')
    assert [answer(waiting)[0], status_for("192.0.2.1")] == [204, 200]


def test_a_query_is_parsed_in_the_routes_service_and_not_where_logins_wait(game):
    on_start(game, ROUTES + 'require("http.url").parse_query = function() return { by = SERVICE_NAME } end').start()
    assert json.loads(answer(http(game, "POST /echo?a=1"))[2])["query"] == {"by": "main"}


def test_a_hook_that_never_returns_is_given_up(game):
    limited(on_start(game, ROUTES + PROVIDERS), hook_timeout=0.05, http_requests=1).start()
    assert [answer(http(game, "GET /slow"))[0] for _ in range(2)] == [504, 504]
    game.node.player().expect_error("unavailable", "sys.login_with", provider="club", proof="late")
    game.node.wait_for_log('"club" identity failed: .*hook_timeout')


def test_an_outside_identity_is_checked_over_https_and_keeps_its_player(game, provider):
    on_start(game, PROVIDERS).start(**provider)
    first = game.enter("sys.login_with", False, provider="steam", proof="ok 76561198000000001")
    dig(first, 2)
    first.logout()
    expect_state(game.enter("sys.login_with", True, provider="steam", proof="ok 76561198000000001"), 2)
    for name, proof in ("steam", "ok 76561198000000002"), ("club", "76561198000000001"):
        assert game.enter("sys.login_with", False, provider=name, proof=proof).id != first.id

    stranger = game.node.player()
    for proof, code in ("forged", "bad_credentials"), ("down", "unavailable"), (None, "bad_request"):
        stranger.expect_error(code, "sys.login_with", provider="steam", proof=proof)
    stranger.expect_error("bad_request", "sys.login_with", provider="nobody", proof="x")
    for no_identity in True, "", "x" * 257, {"id": 1}, 1.5:
        stranger.expect_error("unavailable", "sys.login_with", provider="club", proof=no_identity)
    assert game.sql("SELECT count(*) FROM skyloom_players") == [(3,)]


def test_a_provider_whose_certificate_is_not_trusted_lets_nobody_in(game, provider):
    stranger = on_start(game, PROVIDERS).start(provider=provider["provider"]).node.player()
    stranger.expect_error("unavailable", "sys.login_with", provider="steam", proof="ok 1")


def test_a_guest_links_an_identity_and_can_then_be_banned_from_it(game):
    guest, other = on_start(game, PROVIDERS).start().guest(), game.guest()
    guest.call("sys.link", provider="club", proof="ann")
    guest.expect_error("already_linked", "sys.link", provider="club", proof="bea")
    other.expect_error("name_taken", "sys.link", provider="club", proof="ann")
    assert game.enter("sys.login_with", False, provider="club", proof="ann").id == guest.id
    lua(other, 'gateway.ban(args.id, "cheat")', id=guest.id)
    game.node.player().expect_error("banned", "sys.login_with", provider="club", proof="ann")


def test_a_proof_that_the_game_refuses_counts_as_a_guess_and_an_outage_does_not(game):
    stranger = limited(on_start(game, PROVIDERS), guesses_per_address=2).start().node.player()
    replies = [stranger.ask("sys.login_with", provider="club", proof=proof) for proof in ("", "", False, "young", "a")]
    assert list(map(code_of, replies)) == ["unavailable", "unavailable", "bad_credentials", "too_young", "rate_limited"]
    assert replies[3]["error"]["message"] == "come back later from 127.0.0.1"

"""Config keys, credentials and TLS."""

import json
import socket

import pytest

from harness import PATIENCE, Nats
from harness.certificates import make_certificate
from services.cluster.credentials import make_credentials

SECRET = r's3cr,t@"pa\ss'
ESCAPED = "s3cr%2Ct%40%22pa%5Css"


def test_a_bad_config_is_refused_with_its_cause(start, skyloom):
    url = f"nats://ada:{ESCAPED}@127.0.0.1:{skyloom.free_port()}"
    for keys, text in [
        ({}, "cannot connect to NATS at 127.0.0.1:"),
        ({"cluster": url + "x"}, '"cluster" takes URLs such as'),
        ({"cluster": url.replace("nats", "http")}, '"cluster" takes URLs such as'),
        ({"cluster": url.removeprefix("nats://")}, '"cluster" takes URLs such as'),
        ({"cluster": "127.0.0.1"}, '"cluster" takes URLs such as'),
        ({"cluster": f"{url}, {url.replace('ada', 'bob')}"}, "have different logins"),
        ({"node": None}, 'set the config key "node"'),
        ({"node": "a b"}, '"node" takes names of 1 to 64 letters'),
        ({"database": "game.db"}, "postgresql:// URL"),
        ({"cluster_lease": "soon"}, '"cluster_lease" must be from 0.5 to 3600 seconds'),
        ({"cluster_unsent_bytes": 0}, '"cluster_unsent_bytes" must be'),
        ({"cluster_ca": "missing.pem"}, "missing.pem"),
    ]:
        node = start(url, **keys)
        node.expect_refusal(text)
        assert "s3cr" not in node.log()


def test_a_cluster_that_is_given_by_halves_or_misspelt_is_refused(start, skyloom):
    url = f"nats://ada:{ESCAPED}@127.0.0.1:{skyloom.free_port()}"
    skyloom.write("store/jetstream", "")
    for value, keys, text in [
        ("nats", {}, 'neither a nats:// URL nor a file, though "node" is set'),
        ("", {}, 'neither a nats:// URL nor a file, though "node" is set'),
        (True, {}, 'neither a nats:// URL nor a file, though "node" is set'),
        ("store", {}, 'neither a nats:// URL nor a file, though "node" is set'),
        ("nats", {"node": None, "singletons": "idle"}, 'though "singletons" is set'),
        (None, {"cluster_credentials": "user.creds"}, 'has "cluster_credentials", but no NATS'),
        (None, {"clutser": url, "node": None}, '"clutser" holds a URL of NATS'),
        (None, {"cluster_url": "tls://localhost"}, '"cluster_url" holds a URL of NATS'),
        (None, {"nats": url}, '"nats" holds a URL of NATS'),
        (url, {"singleton": "idle"}, 'no config key "singleton" (did you mean "singletons"?)'),
        (url, {"cluster_nane": "east"}, 'no config key "cluster_nane" (did you mean "cluster_name"?)'),
        (url, {"singletons": "idle, idel"}, '"singletons" names "idel"'),
    ]:
        node = start(value, **keys)
        node.expect_refusal(text)
        assert "s3cr" not in node.log()


def test_a_node_runs_alone_with_skynets_file_with_false_or_with_keys_of_its_own(start, skyloom):
    skyloom.write("nodes.lua", "")
    for value, keys, is_warned in [
        ("nodes.lua", {"cluster_key": "the game's own"}, False),
        (False, {"cluster_credentials": "user.creds"}, False),
        (None, {"cluster_lease": 10, "singletons": "idle", "listen": "tls://localhost:1"}, False),
        ("europe", {"node": None}, True),
    ]:
        node = start(value, **keys)
        node.wait_for_log("ready")
        assert ("neither a nats:// URL nor a file, so this node runs alone" in node.log()) == is_warned


def test_a_user_needs_only_the_documented_subjects_and_is_told_which_it_lacks(start):
    def user(name, *subjects):
        rights = f"publish: {json.dumps(subjects)}, subscribe: ['skyloom.default.>']"
        return f"{{ user: {name}, password: x, permissions: {{ {rights} }} }}"

    users = [user("ada", "skyloom.default.>", "$JS.API.STREAM.>"), user("bob", "skyloom.default.>")]
    with Nats(f"authorization {{ users: [{', '.join(users)}] }}") as nats:
        place = f"127.0.0.1:{nats.start().port}"
        start(f"nats://ada:x@{place}").wait_for_log("ready")
        start(f"nats://bob:x@{place}", cluster_lease=1).expect_refusal('Violation for Publish to "$JS.API.STREAM.INFO')


def test_a_server_without_jetstream_is_refused(start):
    with Nats(jetstream=False) as nats:
        start(nats.start().url).expect_refusal("start nats-server with --jetstream")


@pytest.mark.parametrize(
    ("rule", "login"),
    [(f"user: ada, password: '{SECRET}'", f"ada:{ESCAPED}"), (f"token: '{SECRET}'", ESCAPED)],
    ids=["password", "token"],
)
def test_a_login_is_checked_and_stays_out_of_the_log(start, skyloom, rule, login):
    with Nats(f"authorization {{ {rule} }}") as nats:
        place = f"127.0.0.1:{nats.start().port}"
        start(f"nats://127.0.0.1:{skyloom.free_port()}, nats://{login}@{place}").wait_for_log("ready")
        start(f"nats://{login}x@{place}").expect_refusal("Authorization Violation")
    assert not any("s3cr" in node.log() for node in skyloom.nodes)


def test_a_credentials_file_is_checked_and_stays_out_of_the_log(start, skyloom):
    config, seed = make_credentials(skyloom.folder / "ours")
    make_credentials(skyloom.folder / "theirs")
    with Nats(config) as nats:
        start(nats.start().url, cluster_credentials="ours/user.creds").wait_for_log("ready")
        start(nats.url, cluster_credentials="theirs/user.creds").expect_refusal("Authorization Violation")
    assert not any(seed in node.log() for node in skyloom.nodes)


def test_tls_checks_the_server_and_shows_the_nodes_certificate(start, skyloom):
    authority, stranger = make_certificate(skyloom.folder, "ca"), make_certificate(skyloom.folder, "stranger")
    server = make_certificate(skyloom.folder, "server", "DNS:localhost", authority)
    make_certificate(skyloom.folder, "node", "DNS:node", authority)
    files = f'cert_file: "{server.file}", key_file: "{server.key}", ca_file: "{authority.file}"'
    with Nats(f"tls {{ {files}, verify: true, timeout: 30 }}") as nats:
        url = f"tls://localhost:{nats.start().port}"
        own = {"cluster_certificate": "node.pem", "cluster_key": "node.key"}
        start(url, cluster_ca="ca.pem", **own).wait_for_log("ready")
        start(url, cluster_ca=stranger.file, **own).expect_refusal("SSL handshake error")
        start(url.replace("localhost", "127.0.0.1"), cluster_ca="ca.pem", **own).expect_refusal("SSL handshake error")
        start(url, cluster_ca="ca.pem").expect_refusal("cannot connect to NATS")


def test_a_tls_url_never_falls_back_to_plain_text(start, nats):
    start(nats.url.replace("nats:", "tls:")).expect_refusal("cannot connect to NATS")


def test_a_tls_handshake_that_hangs_is_given_up(start):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        node = start(f"tls://127.0.0.1:{listener.getsockname()[1]}")
        with listener.accept()[0] as connection:
            connection.sendall(b'INFO {"tls_required": true}\r\n')
            node.expect_refusal("no handshake has ended")

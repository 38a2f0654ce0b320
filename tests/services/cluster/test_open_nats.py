"""A NATS with neither a login nor TLS. 0.0.0.0 is no loopback address, yet a connection to it stays on loopback."""

import select
import socket

import pytest

from harness import Nats
from services.cluster.wire import Advertiser, operations


def test_one_off_loopback_is_refused_before_any_connection_is_made(start):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        far, near = f"0.0.0.0:{port}", f"127.0.0.1:{port}"
        for urls, keys in [
            (f"nats://{far}", {}),
            (f"nats://{far}", {"cluster_trusted_network": False}),
            (f"nats://{near}, nats://{far}", {}),
            (f"nats://0:{port}", {}),  # a name, which the system takes for 0.0.0.0
            (f"nats://@{far}", {}),
            (f"nats://:@{far}", {}),
        ]:
            start(urls, **keys).expect_refusal("has neither a login nor TLS, and 0.0.0.0 is not loopback")
        assert not select.select([listener], [], [], 0)[0]


def test_a_name_for_loopback_a_trusted_network_and_a_login_are_each_enough(start, nats):
    start(f"nats://localhost:{nats.port}").wait_for_log("ready")
    start(f"nats://0.0.0.0:{nats.port}", cluster_trusted_network=True).wait_for_log("ready")
    with Nats("authorization { token: secret }") as guarded:
        start(f"nats://secret@0.0.0.0:{guarded.start().port}").wait_for_log("ready")
    start(f"tls://0.0.0.0:{nats.port}").expect_refusal("cannot connect to NATS")


def test_a_login_that_nats_does_not_ask_for_is_not_enough(start, nats):
    node = start(f"nats://ada:secret@0.0.0.0:{nats.port}")
    node.wait_for_log("ready|asks for neither a login nor TLS")
    assert "ready" not in node.log()
    node.expect_refusal("asks for neither a login nor TLS, and 0.0.0.0 is not loopback")
    start(f"nats://ada:secret@localhost:{nats.port}").wait_for_log("ready")
    start(f"nats://ada:secret@0.0.0.0:{nats.port}", cluster_trusted_network=True).wait_for_log("ready")


def test_a_server_that_comes_back_without_its_login_is_left_alone(start):
    rule = "authorization { token: secret }"
    with Nats(rule) as nats:
        node = start(f"nats://secret@0.0.0.0:{nats.start().port}")
        node.wait_for_log("ready")
        nats.stop()
        config = nats.folder / "config"
        config.write_text(config.read_text().replace(rule, ""))
        nats.start()
        node.wait_for_log("asks for neither a login nor TLS")


def test_a_server_that_sends_no_greeting_is_passed_over(start):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        start(f"nats://secret@0.0.0.0:{silent.getsockname()[1]}").expect_refusal("it has sent no greeting")


def test_a_server_that_is_advertised_in_a_handshake_that_fails_is_left_alone(start):
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as advertised:
        node = start(f"nats://127.0.0.1:{first.getsockname()[1]}")
        node.wait_until(lambda: select.select([first], [], [], 0)[0], "a connection")
        with first.accept()[0] as link, link.makefile("rb") as reader:
            link.sendall(b'INFO {"proto": 1, "connect_urls": ["0.0.0.0:%d"]}\r\n' % advertised.getsockname()[1])
            next(operations(reader))
        node.expect_refusal("cannot connect to NATS")
        assert not select.select([advertised], [], [], 0)[0]


@pytest.mark.parametrize("is_trusted", [False, True])
def test_an_advertised_server_off_loopback_needs_a_trusted_network_too(start, skyloom, is_trusted):
    with socket.create_server(("127.0.0.1", 0)) as far, Nats() as nats:
        near = skyloom.free_port()
        with Advertiser(nats.start().port, f"0.0.0.0:{far.getsockname()[1]}", f"127.0.0.1:{near}") as advertiser:
            node = start(f"nats://127.0.0.1:{advertiser.port}", cluster_trusted_network=is_trusted)
            node.wait_for_log("ready")
        nats.stop()
        node.wait_for_log(f"cannot connect to NATS at .*127.0.0.1:{near}")
        assert bool(select.select([far], [], [], 0)[0]) == is_trusted

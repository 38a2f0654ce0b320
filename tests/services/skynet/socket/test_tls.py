"""Other people's clients and servers, in clear and over TLS."""

import asyncio
import ssl
import subprocess

import pytest
import websockets

from harness import PATIENCE, pattern
from harness.certificates import make_certificate


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("证书 folder"), "authority")


@pytest.fixture(scope="module")
def certificate(authority):
    return make_certificate(authority.file.parent, "server", "DNS:localhost,IP:127.0.0.1", authority)


def serve(skyloom, service, certificate, **keys):
    return skyloom.serve(service, certfile=certificate.file, keyfile=certificate.key, **keys)


def curl(*arguments):
    return subprocess.run(["curl", "-sS", "--noproxy", "*", *arguments], capture_output=True, timeout=PATIENCE)


def outcome(skyloom, url, **keys):
    return skyloom.start("ws_caller", url=url, **keys).wait_for_log("outcome: (.*)\n")[1]


@pytest.mark.parametrize("protocol", ["ws", "wss"])
def test_the_websockets_client_gets_its_echoes_pong_and_close(skyloom, authority, certificate, protocol):
    node = serve(skyloom, "ws_echo", certificate, protocol=protocol)
    trust = ssl.create_default_context(cafile=authority.file) if protocol == "wss" else None

    async def talk():
        async with websockets.connect(f"{protocol}://127.0.0.1:{node.port}", ssl=trust, subprotocols=["chat"]) as peer:
            for message in "héllo", b"\xff\x00", pattern(900000):
                await peer.send(message)
                assert await peer.recv() == message
            await (await peer.ping())
        return peer.close_code, peer.subprotocol

    assert asyncio.run(talk()) == (1000, "chat")


@pytest.mark.parametrize("protocol", ["ws", "wss"])
def test_our_client_talks_to_the_websockets_server(skyloom, authority, certificate, protocol):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate.file, certificate.key)

    async def echo(peer):
        async for message in peer:
            await (await peer.ping())
            await peer.send(message)

    async def talk():
        async with websockets.serve(echo, "127.0.0.1", 0, ssl=context if protocol == "wss" else None) as server:
            url = f"{protocol}://localhost:{server.sockets[0].getsockname()[1]}"
            return await asyncio.to_thread(outcome, skyloom, url, tls_ca=authority.file)

    assert asyncio.run(talk()) == "echoed"


def test_an_unknown_authority_is_refused_with_the_key_to_set(skyloom, authority, certificate):
    url = f"wss://127.0.0.1:{serve(skyloom, 'ws_echo', certificate, protocol='wss').port}"
    assert "tls_ca" in outcome(skyloom, url)
    assert outcome(skyloom, url, tls_ca=authority.file) == "echoed"


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_a_certificate_for_another_host_is_refused(skyloom, authority, host):
    other = make_certificate(skyloom.folder, "other", "DNS:other.example", authority)
    url = f"wss://{host}:{serve(skyloom, 'ws_echo', other, protocol='wss').port}"
    assert "mismatch" in outcome(skyloom, url, tls_ca=authority.file)


def test_a_wildcard_is_one_whole_label_and_a_name_may_end_in_a_dot(skyloom, authority):
    wild = make_certificate(skyloom.folder, "wild", "DNS:*.one.example,DNS:w*.two.example,DNS:a.b.example", authority)
    names = "a.one.example a.one.example. a.a.one.example www.two.example .b.example"
    keys = {"server_port": serve(skyloom, "tls_server", wild).port, "names": names, "tls_ca": authority.file}
    assert skyloom.start("tls_caller", **keys).wait_for_log("outcome: (.*)\n")[1] == "a.one.example a.one.example."


def test_the_systems_settings_may_ask_for_a_later_version(skyloom, authority, certificate, monkeypatch):
    settings = "openssl_conf = a\n[a]\nssl_conf = b\n[b]\nsystem_default = c\n[c]\nMinProtocol = TLSv1.3\n"
    with monkeypatch.context() as patch:
        patch.setenv("OPENSSL_CONF", str(skyloom.write("openssl.cnf", settings)))
        url = f"https://127.0.0.1:{serve(skyloom, 'tls_server', certificate).port}/"
    assert curl("--cacert", authority.file, url).returncode == 0
    assert b"protocol version" in curl("--cacert", authority.file, "--tls-max", "1.2", url).stderr


@pytest.mark.parametrize("version", ["1.2", "1.3"])
def test_curl_is_answered_through_tlshelper(skyloom, authority, certificate, version):
    node = serve(skyloom, "tls_server", certificate)
    done = curl("--cacert", authority.file, "--tls-max", version, f"https://127.0.0.1:{node.port}/page")
    assert (done.stdout, done.stderr) == (b"GET /page HTTP/1.1", b"")


def test_curl_is_told_that_a_websocket_port_needs_an_upgrade(skyloom):
    assert curl("-i", f"http://127.0.0.1:{skyloom.serve('ws_echo').port}/").stdout.startswith(b"HTTP/1.1 426")


def test_clear_text_on_a_tls_port_is_dropped_and_others_are_served(skyloom, authority, certificate):
    node = serve(skyloom, "tls_server", certificate)
    assert curl(f"http://127.0.0.1:{node.port}/").returncode != 0
    assert curl("--cacert", authority.file, f"https://127.0.0.1:{node.port}/").returncode == 0


def test_a_missing_certificate_or_a_wrong_key_is_named(skyloom, authority, certificate):
    skyloom.start("tls_server", certfile="lost.pem", keyfile=certificate.key).expect_refusal("lost.pem: No such file")
    skyloom.start("tls_server", certfile=certificate.file, keyfile=authority.key).expect_refusal("authority.key")

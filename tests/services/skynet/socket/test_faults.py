"""What the socket APIs must survive: clients that flood, stall, reset or talk nonsense, and a lack of descriptors."""

import os
import random
import resource
import select
import socket
import subprocess
import time

import pytest

from harness import MIB, PATIENCE, packet, pattern
from harness.websocket import BINARY, PING, frame

# More than the buffers of both systems and of the server can hold together.
ENDLESS = 256 * MIB


def block(number, size):
    return number.to_bytes(8) * (size // 8)


def blocks(count):
    return b"".join(block(number, 1024) for number in range(1, count + 1))


def noise(seed):
    generator = random.Random(seed)
    return generator.randbytes(generator.choice([1, 7, 300, 5000, 70000]))


def command(client, line):
    assert client.send(line.encode(), b"\n").read(3) == b"ok\n"
    return client


def echo(client):
    assert client.send(packet(b"hello")).read_packet() == b"hello"
    return client


def push(client, data, patience):
    """Repeats `data` and reads nothing, until the server hangs up or takes no more. Returns which."""
    client.socket.settimeout(patience)
    try:
        for _ in range(ENDLESS // len(data)):
            client.socket.sendall(data)
    except TimeoutError:
        return "held back"
    except ConnectionError:
        return "dropped"
    return "all taken"


def expect_no_leak(node, before):
    node.wait_until(lambda: node.descriptors() <= before, f"a return to {before} descriptors")


def test_a_client_that_never_reads_is_dropped_and_the_other_gets_every_byte(skyloom):
    node = skyloom.serve("line_server")
    stalled, reader = command(node.connect(), "subscribe"), command(node.connect(), "subscribe")
    for number in range(200):
        wanted = block(number, MIB // 2) + b"ok\n"
        assert reader.send(b"publish %d\n" % number).read(len(wanted)) == wanted
    node.wait_for_log("is not reading.*socket_unsent_bytes")
    with pytest.raises(ConnectionError):
        stalled.read(100 * MIB)


def test_clients_that_never_read_share_one_budget(skyloom):
    node = skyloom.serve("line_server", socket_total_bytes=16 * MIB)
    stalled = [command(node.connect(), "subscribe") for _ in range(8)]
    publisher = node.connect()
    for number in range(64):
        command(publisher, f"publish {number}")
    node.wait_for_log("is not reading.*socket_total_bytes")
    for client in stalled:
        with pytest.raises(ConnectionError):
            client.read(32 * MIB)


@pytest.mark.parametrize("gate", ["gate", "redirecting_gate"])
@pytest.mark.parametrize("body", [b"slow", b"hold", b"hold" + bytes(16000)], ids=["slow", "waiting", "large"])
def test_a_flood_through_a_gate_is_held_back_and_others_are_served(skyloom, gate, body):
    node = skyloom.serve("gate_echo", gate=gate)
    flooder = echo(node.connect())
    assert push(flooder, packet(body) * (MIB // len(body)), 0.5) == "held back"
    for _ in range(4):  # one of them shares the flooder's agent
        echo(node.connect())


def test_waiting_handlers_keep_their_credit_when_quick_packets_lie_between(skyloom):
    node = skyloom.serve("gate_echo", socket_window_bytes=10000)
    flooder = echo(node.connect())
    for _ in range(19):
        assert flooder.send(packet(b"hold"), packet(b"quick")).read_packet() == b"quick"
    flooder.send(packet(b"hold"), packet(b"quick"))
    for _ in range(4):  # the last shares the flooder's agent, which would have answered the flooder first
        echo(node.connect())
    assert not select.select([flooder.socket], [], [], 0)[0]


def test_a_flood_on_a_socket_that_nobody_reads_is_held_back(skyloom):
    node = skyloom.serve("line_server")
    assert push(command(node.connect(), "hold"), bytes(MIB), 0.5) == "held back"
    command(node.connect(), "ping")


def test_a_line_that_never_ends_closes_its_connection(skyloom):
    node = skyloom.serve("line_server", socket_read_bytes=MIB)
    node.connect().send(b"x" * 2 * MIB).expect_end()
    node.wait_for_log("socket_read_bytes")


def test_a_flood_on_a_waiting_websocket_handler_is_held_back(skyloom):
    node = skyloom.serve("ws_echo")
    assert push(node.websocket(), frame(BINARY, b"hold" + bytes(1000)) * 1000, 0.5) == "held back"
    node.websocket().echo()


def test_pings_whose_pongs_are_never_read_end_the_connection(skyloom):
    node = skyloom.serve("ws_echo", socket_unsent_bytes=MIB)
    assert push(node.websocket(), frame(PING, pattern(125)) * 8000, PATIENCE) == "dropped"
    node.websocket().echo()


def test_a_large_write_before_a_close_arrives(skyloom):
    client = skyloom.serve("line_server").connect().send(b"download 8192\n", b"unread\n" * 50000)
    assert client.read(8 * MIB) == blocks(8192)
    client.expect_end()


def test_a_large_write_before_the_process_ends_arrives(skyloom):
    node = skyloom.serve("line_server")
    assert node.connect().send(b"farewell 8192\n").read(8 * MIB) == blocks(8192)
    assert node.exit_status() == 0


def test_a_client_that_has_shut_its_sending_side_gets_the_whole_reply(skyloom):
    client, data = command(skyloom.serve("line_server").connect(), "reverse"), pattern(100000)
    client.send(data).socket.shutdown(socket.SHUT_WR)
    assert client.read(len(data)) == data[::-1]
    client.expect_end()


def test_resets_before_inside_and_after_a_packet_leak_no_descriptor(skyloom):
    node = skyloom.serve("gate_echo")
    bystander = echo(node.connect())
    before = node.descriptors()
    for cycle in range(500):
        node.connect().send(packet(b"hello")[: cycle % 8]).close(reset=True)
    echo(node.connect()).close()
    expect_no_leak(node, before)
    echo(bystander)


def test_a_reset_on_a_socket_that_nobody_reads_costs_no_cpu(skyloom):
    node = skyloom.serve("line_server")
    client = command(node.connect(), "hold")
    push(client, bytes(MIB), 0.2)
    client.close(reset=True)
    before = node.cpu_seconds()
    time.sleep(1)
    assert node.cpu_seconds() - before < 0.3


def test_with_no_descriptor_left_the_server_rests_says_so_once_and_recovers(skyloom):
    if b"__ubsan_handle_dynamic_type" in skyloom.binary.read_bytes():
        pytest.skip("UBSan opens a pipe to check an object's type, and reports a fault when it cannot")
    node = skyloom.serve("line_server")
    early = command(node.connect(), "ping")
    limit = node.descriptors() + 20
    resource.prlimit(node.process.pid, resource.RLIMIT_NOFILE, (limit, limit))
    crowd = [node.connect() for _ in range(100)]
    node.wait_for_log("cannot accept.*ulimit")
    before = node.cpu_seconds()
    time.sleep(1)
    assert node.cpu_seconds() - before < 0.3
    command(early, "ping")
    for client in crowd:
        client.close()
    command(node.connect(), "ping")
    assert node.log().count("cannot accept") == 1


def test_a_start_service_that_cannot_listen_ends_the_process_and_names_the_port(skyloom):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        skyloom.start("ws_echo", port=port).expect_refusal(f"127.0.0.1:{port}: address already in use")


def test_noise_on_a_gate_harms_nobody_else(skyloom):
    node = skyloom.serve("gate_echo", socket_thread=3)
    bystander = echo(node.connect())
    before = node.descriptors()
    for seed in range(200):
        node.connect().send(noise(seed)).close()
    echo(bystander)
    expect_no_leak(node, before)


def test_noise_in_or_after_a_websocket_handshake_harms_nobody_else(skyloom):
    node = skyloom.serve("ws_echo", socket_thread=3)
    bystander = node.websocket().echo()
    before = node.descriptors()
    for seed in range(100):
        node.connect().send(noise(seed), b"\r\n\r\n" * (seed % 2)).close()
        node.websocket().send(noise(seed)).close()
    bystander.echo()
    expect_no_leak(node, before)


@pytest.mark.parametrize("source", ["pipe", "file"])
def test_the_standard_input_is_read_as_a_socket(skyloom, source):
    lines = b"".join(b"%d\n" % number for number in range(100000))
    config = skyloom.write("config", f'start = "count_lines"\nluaservice = "{os.path.dirname(__file__)}/support/?.lua"')
    with skyloom.write("lines", lines).open("rb") as file:
        given = {"input": lines} if source == "pipe" else {"stdin": file}
        done = subprocess.run([skyloom.binary, config], capture_output=True, timeout=PATIENCE, check=True, **given)
    assert b"100000 lines" in done.stdout


def test_a_stream_that_ends_while_its_opener_is_held_up_loses_no_byte(skyloom):
    main = """
        local skynet, socket = require "skynet.manager", require "skynet.socket"
        skynet.start(function()
            debug.sethook(function()
                local began = skynet.hpc()
                repeat until skynet.hpc() - began > 5e6
            end, "r")
            local input = socket.stdin()
            debug.sethook()
            print(pcall(socket.readline, input))
            skynet.abort()
        end)"""
    skyloom.write("main.lua", main)
    command = [skyloom.binary, skyloom.write("config", "")]
    done = subprocess.run(command, input=b"short\n", capture_output=True, timeout=PATIENCE, check=True)
    assert b"true\tshort\n" in done.stdout
